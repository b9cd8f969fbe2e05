package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/service"
)

// reporter answers with its name and the values of its input id.
func reporter(name string, isSafe bool) service.Service {
	return gatewaytest.Service{
		Declared: service.Signature{Safe: isSafe, Inputs: []service.Field{{Name: "id", Type: service.String, Optional: true}}},
		Answer: func(_ context.Context, m service.Message) (service.Message, error) {
			return service.Message{Contents: service.Element(name, service.Text(strings.Join(m.Inputs()["id"], ",")))}, nil
		},
	}
}

func routeOf(t *testing.T, services map[string]service.Service, lines ...string) *Route {
	t.Helper()
	g := gatewaytest.New(t, gatewaytest.Config{Services: services})
	route := &Route{Gateway: g, Patterns: []string{"*"}, Binding: g.Bind([]string{"*"}, catalog.Views{})}
	for _, line := range lines {
		words := strings.Fields(line)
		r, err := NewResource(words[0], words[1], words[2])
		if err != nil {
			t.Fatal(err)
		}
		route.Resources = append(route.Resources, r)
	}
	return route
}

// ask takes "METHOD TARGET [BODY]".
func ask(route *Route, line, contentType string) *httptest.ResponseRecorder {
	words := append(strings.SplitN(line, " ", 3), "")
	r := httptest.NewRequest(words[0], words[1], strings.NewReader(words[2]))
	r.Header.Set("Content-Type", contentType)
	r.Header.Set("Accept", "*/*")
	w := httptest.NewRecorder()
	_ = route.Serve(w, r, RouteRequest{Address: &url.URL{Scheme: "http", Host: "gateway.test", Path: "/v1" + r.URL.Path}})
	return w
}

func summary(w *httptest.ResponseRecorder) string {
	return fmt.Sprint(w.Code, " ", w.Header().Get("Allow"), w.Body)
}

var readsAndWrites = map[string]service.Service{"read": reporter("read", true), "blank": reporter("blank", true), "write": reporter("write", false)}

func TestPathsAndMethods(t *testing.T) {
	route := routeOf(t, readsAndWrites, "GET /a/:id read", "put /a/:id write", "GET /a/new blank", "GET /a/:id/cancel write", "POST / write")
	for line, want := range map[string]string{
		"GET /a/7":                `200 {"read":"7"}`,
		"GET /a/x%2Fy%20%7B?id=8": `200 {"read":"x/y {"}`,
		`PUT /a/7 {"id":8}`:       `200 {"write":"7"}`,
		"PUT /a/new":              `200 {"write":"new"}`,
		"GET /a/new":              `200 {"blank":""}`,
		`POST / {"id":8}`:         `200 {"write":"8"}`,
		"HEAD /a/7":               `200 `,
		"GET /a/7/cancel":         `200 {"write":"7"}`,
		"HEAD /a/7/cancel":        `405 GET{`,
		"DELETE /a/7":             `405 GET, HEAD, PUT{`,
		"OPTIONS /":               `405 POST{`,
		"GET /a/":                 `404 {`,
		"GET /a/7/":               `404 {`,
		"GET /A/7":                `404 {`,
		"GET /a/..%2Fb":           `404 {`,
		"GET /write":              `404 {`,
		"GET /a/7?wsdl":           `404 {`,
		"HEAD /?singleWSDL":       `200 <?xml`,
	} {
		if got := summary(ask(route, line, "application/json")); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
	const other = `<s:Envelope ` + soap11 + `><s:Body><blank><id>9</id></blank></s:Body></s:Envelope>`
	if got := summary(ask(route, "PUT /a/7 "+other, "text/xml")); !strings.Contains(got, "<write>7</write>") {
		t.Errorf("a SOAP body has chosen the service: %s", got)
	}
	if got := summary(ask(route, "GET /a/7?openapi", "")); !strings.Contains(got, `"/v1/a/{id}/cancel"`) {
		t.Errorf("the paths lack the prefix that was stripped: %s", got)
	}
}

func TestLookingRunsOnlyWhatIsSafe(t *testing.T) {
	route := routeOf(t, readsAndWrites)
	for _, c := range []struct {
		safeGet    bool
		line, want string
	}{
		{false, "GET /write", "200 "}, {false, "HEAD /read", "200 "}, {false, "HEAD /write", "405 GET, POST, PUT, PATCH, DELETE<"},
		{true, "GET /read", "200 "}, {true, "POST /write", "200 "}, {true, "GET /write", "405 POST, PUT, PATCH, DELETE<"},
	} {
		route.SafeGet = c.safeGet
		if got := summary(ask(route, c.line, "")); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestBodiesOfTheWrongShapeAreRefused(t *testing.T) {
	id := service.Field{Name: "id", Type: service.String}
	taking := func(input service.Field) service.Service {
		input.Type = service.Document
		input.Optional = true
		return gatewaytest.Service{
			Declared: service.Signature{Inputs: []service.Field{id, input}},
			Answer: func(_ context.Context, m service.Message) (service.Message, error) {
				return service.Message{Contents: service.Join(m.Documents("v")...)}, nil
			},
		}
	}
	route := routeOf(t, map[string]service.Service{
		"record": taking(service.Field{Name: "v", Fields: []service.Field{id, {Name: "name", Type: service.String}}}),
		"list":   taking(service.Field{Name: "v", Fields: []service.Field{{Name: "tag", Type: service.String, Repeated: true}}}),
		"any":    taking(service.Field{Name: "v"}),
	}, "PUT /record/:id record", "PUT /list/:id list", "PUT /any/:id any")
	for _, c := range []struct {
		unwraps    bool
		line, want string
	}{
		{true, `PUT /record/7 {"id":7,"name":"a"}`, `{"id":"7","name":"a"}`},
		{true, `PUT /record/7 {"id":8,"name":"a"}`, "the body's id differs from the one in the path"},
		{true, `PUT /record/7 []`, "the body must be an object"},
		{true, `PUT /list/7 ["a"]`, `{"tag":"a"}`},
		{true, `PUT /list/7 {"v":["a"]}`, `{"tag":"a"}`},
		{true, `PUT /list/7 {"x":1}`, "the body must be an array"},
		{true, `PUT /any/7 {"x":1}`, `{"x":"1"}`},
		{true, `PUT /any/7 {"v":{"x":1}}`, `{"x":"1"}`},
		{false, `PUT /any/7 [1]`, `{"item":"1"}`},
		{false, `PUT /record/7 {"name":"a"}`, "the body has none of the inputs, which are v"},
	} {
		route.Unwrap = c.unwraps
		if got := summary(ask(route, c.line, "application/json")); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestFilesInAndOut(t *testing.T) {
	file := []service.Field{{Name: "namevaluepair", Type: service.Binary}}
	echo := gatewaytest.Service{
		Declared: service.Signature{
			Inputs:  []service.Field{{Name: "f", Type: service.Binary, Optional: true}},
			Outputs: []service.Field{{Name: "data", Type: service.Document, Fields: file}},
		},
		Answer: func(_ context.Context, m service.Message) (service.Message, error) {
			return service.Message{Contents: m.Contents}, nil
		},
	}
	route := routeOf(t, map[string]service.Service{"echo": echo}, "POST / echo")
	route.Format = codec.Raw
	part := func(filename, contentType, content string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"" + filename + "\"\r\nContent-Type: " + contentType + "\r\n\r\n" + content + "\r\n--b--"
	}
	const form, json = "multipart/form-data; boundary=b", "application/json"
	for _, c := range []struct{ contentType, body, want string }{
		{form, part(`C:\\tmp\\Zoë.pdf`, "application/pdf", "\x00\xff\r\n"), "200 application/pdf|attachment; filename*=utf-8''Zo%C3%AB.pdf|\x00\xff\r\n"},
		{form, part("empty.txt", "text/plain", ""), "200 text/plain|attachment; filename=empty.txt|"},
		{form, part("", "application/octet-stream", ""), "502 application/problem+json||"},
		{json, `{"f":"aG\nk="}`, "200 application/octet-stream|attachment|hi"},
		{json, `{"f":{"#text":"aGk=","@filename":"../a\r\nb: c","@content-type":"x\r\ny: z"}}`, `200 application/octet-stream|attachment; filename="a__b: c"|hi`},
		{json, `{"f":"aGk=aGk="}`, "400 application/problem+json||"},
		{json, `{"f":{"data":"aGk="}}`, "400 application/problem+json||"},
		{json, `{"f":["aGk=","aGk="]}`, "502 application/problem+json||"},
	} {
		w := ask(route, "POST / "+c.body, c.contentType)
		got := fmt.Sprint(w.Code, " ", w.Header().Get("Content-Type"), "|", w.Header().Get("Content-Disposition"), "|", w.Body)
		if w.Code == http.StatusOK && got != c.want || !strings.HasPrefix(got, c.want) || w.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%q: got %q, want %q", c.body, got, c.want)
		}
	}
}

func FuzzResource(f *testing.F) {
	f.Add("/a/:id/b%20c", "/a/7%2F/b c")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		r, err := NewResource(http.MethodGet, pattern, "s")
		u, urlErr := url.ParseRequestURI(path)
		if err != nil || urlErr != nil {
			return
		}
		m := matchPath([]Resource{r}, u)
		if found := m.resourceFor(http.MethodGet); found != nil && len(m.withPathInputs(found, nil)) != len(r.Inputs()) {
			t.Errorf("%s does not give all the inputs of %s", path, pattern)
		}
	})
}
