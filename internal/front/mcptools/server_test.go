package mcptools

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

type services = map[string]service.Service

func routeOf(t *testing.T, config gatewaytest.Config, params map[string]string) http.Handler {
	route := New(gatewaytest.New(t, config), []string{"*"}, params)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { route.Serve(w, r, params, nil) })
}

func post(ctx context.Context, handler http.Handler, body string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func callOf(name, arguments string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "` + name + `", "arguments": ` + arguments + `}}`
}

// connect uses the SDK's client, which speaks the newest version of the protocol.
func connect(t *testing.T, handler http.Handler) *mcp.ClientSession {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func replying(signature service.Signature, reply service.Message, err error) service.Service {
	answer := func(context.Context, service.Message) (service.Message, error) { return reply, err }
	return gatewaytest.Service{Declared: signature, Answer: answer}
}

func TestResults(t *testing.T) {
	count := service.Signature{Outputs: []service.Field{{Name: "n", Type: service.Long, Repeated: true}}}
	big := service.Element("n", service.Text("9007199254740993"))
	refusal := service.NewFault(http.StatusConflict, "it is taken")
	refusal.Detail = service.Element("field", service.Text("name"))
	handler := routeOf(t, gatewaytest.Config{Services: services{
		"a.echo":   gatewaytest.Echo(),
		"big":      replying(count, service.Message{Contents: big}, nil),
		"empty":    replying(count, service.Message{Status: http.StatusNoContent}, nil),
		"degraded": replying(count, service.Message{Degraded: []string{"Stock"}}, nil),
		"refuses":  replying(count, service.Message{}, refusal),
		"misfit":   replying(count, service.Message{Contents: service.Element("n", service.Text("many"))}, nil),
		"panics":   gatewaytest.Service{},
	}}, nil)
	for _, c := range []struct{ name, arguments, want string }{
		{"a_echo", `{"text": "<&é"}`, `"structuredContent":{"said":"`},
		{"a_echo", `{"text": "hi"}`, `"content":[{"type":"text","text":"{\"said\":\"hi\"}"}],"structuredContent":{"said":"hi"}`},
		{"a_echo", `{}`, `"text":"the input text is missing"}],"isError":true`},
		{"a_echo", `{"text": "hi", "limit": 3}`, `a_echo has no input \"limit\"; its inputs are: text"}],"isError":true`},
		{"a_echo", `["hi"]`, `must be an object"}],"isError":true`},
		{"a_echo", `{"text": ` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`, `depth limit`},
		{"a_ecoh", `{}`, `"code":-32602,"message":"there is no tool \"a_ecoh\" here; did you mean a_echo?"`},
		{"big", `null`, `"structuredContent":{"n":[9007199254740993]}`},
		{"empty", `{}`, `{"weft/status":204},"content":[{"type":"text","text":"{\"n\":[]}"}],"structuredContent":{"n":[]}`},
		{"degraded", `{}`, `stood in for them: Stock"}],"structuredContent"`},
		{"refuses", `{}`, `"text":"it is taken"},{"type":"text","text":"{\"field\":\"name\"}"}],"isError":true`},
		{"misfit", `{}`, `is declared long but holds \"many\""}],"isError":true`},
		{"panics", `{}`, `"text":"internal error"}],"isError":true`},
	} {
		w := post(t.Context(), handler, callOf(c.name, c.arguments))
		if w.Code != http.StatusOK || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s %.40s: got %d %s\nwant %s", c.name, c.arguments, w.Code, w.Body, c.want)
		}
	}
}

func TestAResultIsAlwaysAnObject(t *testing.T) {
	result := resultOf(codec.Response{Status: http.StatusOK, Body: []byte("[1,2]\n")}, 0)
	if got := fmt.Sprintf("%s", result.StructuredContent); got != `{"result":[1,2]}` {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	config := gatewaytest.Config{Services: services{"echo": gatewaytest.Echo()}, Limits: limits.Limits{RequestBody: 100_000}}
	handler := routeOf(t, config, nil)
	call := callOf("echo", `{"text": "hi"}`)
	ping := func(value string) string {
		return `{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": {"a": ` + value + `}}}`
	}
	for _, c := range []struct {
		body   string
		header []string
		status int
	}{
		{"\uFEFF" + call, nil, http.StatusOK},
		{call, []string{"Origin", "http://example.com"}, http.StatusOK},
		{call, []string{"Origin", "http://elsewhere.test"}, http.StatusForbidden},
		{call, []string{"Origin", "null"}, http.StatusForbidden},
		{call, []string{"Content-Type", "text/plain"}, http.StatusUnsupportedMediaType},
		{" [" + call + "]", nil, http.StatusBadRequest},
		{"{", nil, http.StatusBadRequest},
		{ping(strings.Repeat("[", 40) + strings.Repeat("]", 40)), nil, http.StatusBadRequest},
		{ping(`"` + strings.Repeat("a", maxRest) + `"`), nil, http.StatusRequestEntityTooLarge},
		{ping("[[1]]"), nil, http.StatusOK},
		{callOf("echo", `{"text": "`+strings.Repeat("a", maxRest)+`"}`), nil, http.StatusOK},
		{callOf("echo", strings.Repeat(`{"a":`, 15_000)), nil, http.StatusBadRequest},
		{callOf("echo", `{"text": "`+strings.Repeat("a", 100_000)+`"}`), nil, http.StatusRequestEntityTooLarge},
	} {
		if w := post(t.Context(), handler, c.body, c.header...); w.Code != c.status {
			t.Errorf("%.40s %v: got %d %s, want %d", c.body, c.header, w.Code, w.Body, c.status)
		}
	}
}

func TestANamePointedAtLoopbackIsRefusedOnlyToBrowsers(t *testing.T) {
	handler := routeOf(t, gatewaytest.Config{Services: services{"echo": gatewaytest.Echo()}}, nil)
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 80})
	call := callOf("echo", `{"text": "hi"}`)
	ofBrowser := post(ctx, handler, call, "Origin", "http://example.com")
	ofProxy := post(ctx, handler, call)
	if ofBrowser.Code != http.StatusForbidden || ofProxy.Code != http.StatusOK {
		t.Errorf("got %d and %d", ofBrowser.Code, ofProxy.Code)
	}
}

func TestAParamIsHiddenAndHolds(t *testing.T) {
	session := connect(t, routeOf(t, gatewaytest.Config{Services: services{"echo": gatewaytest.Echo()}}, map[string]string{"text": "fixed"}))
	list, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if schema := fmt.Sprint(list.Tools[0].InputSchema); strings.Contains(schema, "text") {
		t.Error(schema)
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"text": "own"}})
	if err != nil || fmt.Sprint(result.StructuredContent) != "map[said:fixed]" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestALongListHasPages(t *testing.T) {
	all := services{}
	wordy := service.Signature{Description: strings.Repeat("a", pageSize/2)}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		all[name] = replying(wordy, service.Message{}, nil)
	}
	session := connect(t, routeOf(t, gatewaytest.Config{Services: all}, nil))
	first, err := session.ListTools(t.Context(), nil)
	if err != nil || len(first.Tools) != 2 {
		t.Fatalf("the first page is wrong: %v", err)
	}
	names := ""
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names += tool.Name
	}
	if names != "abcde" {
		t.Error(names)
	}
}

func TestNamesAreValidAndNeverShared(t *testing.T) {
	long := strings.Repeat("x", 200)
	all := services{}
	for _, name := range []string{"a.b", "a_b", "crm.get", "größe 2", long + "1", long + "2"} {
		all[name] = gatewaytest.Echo()
	}
	var names []string
	for _, tool := range New(gatewaytest.New(t, gatewaytest.Config{Services: all}), []string{"*"}, nil).tools() {
		names = append(names, tool.name)
	}
	want := regexp.MustCompile(`^a_b_\w{8} a_b_\w{8} crm_get gr__e_2 x{119}_\w{8} x{119}_\w{8}$`)
	if !want.MatchString(strings.Join(names, " ")) || len(slices.Compact(names)) != len(all) {
		t.Error(names)
	}
}

func TestACallEndsWithItsClientAndBeforeItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hasEnded := false
		slow := gatewaytest.Service{Answer: func(ctx context.Context, _ service.Message) (service.Message, error) {
			<-ctx.Done()
			time.Sleep(time.Second)
			hasEnded = true
			return service.Message{}, ctx.Err()
		}}
		handler := routeOf(t, gatewaytest.Config{Services: services{"slow": slow}, Limits: limits.Limits{Timeout: time.Minute}}, nil)
		ctx, leave := context.WithTimeout(t.Context(), time.Second)
		defer leave()
		start := time.Now()
		post(ctx, handler, callOf("slow", "{}"))
		if took := time.Since(start); !hasEnded || took != 2*time.Second {
			t.Errorf("ended: %v, after %v", hasEnded, took)
		}

		w := post(t.Context(), handler, callOf("slow", "{}"))
		if !strings.Contains(w.Body.String(), `"status":504`) {
			t.Error(w.Body)
		}
	})
}

func FuzzServe(f *testing.F) {
	f.Add(callOf("echo", `{"text": "hi"}`))
	f.Add(`{"params": {"arguments": "\u0041", "arguments": [1, "name": "echo"}}`)
	route := New(gatewaytest.New(f, gatewaytest.Config{Services: services{"echo": gatewaytest.Echo()}}), []string{"*"}, nil)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { route.Serve(w, r, nil, nil) })
	f.Fuzz(func(t *testing.T, body string) {
		if w := post(t.Context(), handler, body); w.Code >= http.StatusInternalServerError {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
	})
}
