package httpapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

const soap11 = `xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"`

func TestRequestsAndRepliesOfEveryForm(t *testing.T) {
	g := gatewaytest.New(t, gatewaytest.Config{
		Services: map[string]service.Service{"echo": gatewaytest.Echo(), "rewrite": gatewaytest.Rewrite("old", "new")},
		Limits:   limits.Limits{RequestBody: 300},
	})
	patterns := []string{"*"}
	route := &Route{Gateway: g, Patterns: patterns, Binding: g.Bind(patterns, catalog.Views{}), Namespace: codec.DefaultNamespace}

	for _, c := range []struct {
		request, contentType, body, accept string
		status                             int
		want                               string
	}{
		{"GET /echo?text=a%26b", "", "", "", 200, "<result><said>a&amp;b</said></result>"},
		{"GET /echo?text=a", "", "", "text/xml;q=0.5, application/json", 200, `{"said":"a"}`},
		{"GET /echo?text==1", "", "", "text/csv", 200, "said\n'=1\n"},
		{"GET /echo?text=a", "", "", "application/x-ndjson", 200, `{"said":"a"}`},
		{"POST /echo?text=query", "application/json", `{"text": "body"}`, "", 200, "<said>query body</said>"},
		{"POST /echo", "application/x-www-form-urlencoded; charset=ISO-8859-1", "text=%E9", "", 200, "<said>é</said>"},
		{"POST /", "text/xml", `<s:Envelope ` + soap11 + `><s:Body><echo><text>a</text></echo></s:Body></s:Envelope>`, "", 200,
			`<weft:echoResponse xmlns:weft="urn:weft"><said>a</said></weft:echoResponse>`},
		{"POST /rewrite", "text/xml", `<s:Envelope ` + soap11 + `><s:Body id="b"><old/></s:Body></s:Envelope>`, "", 200,
			`<s:Body id="b"><new/></s:Body>`},
		{"GET /echo?wsdl", "", "", "", 200, `location="http://gateway.test/echo"`},
		{"GET /echo?openapi", "", "", "", 200, `"/rewrite"`},

		{"GET /echo", "", "", "application/json", 400, `"detail":"the input text is missing"`},
		{"POST /", "text/xml", `<s:Envelope ` + soap11 + `><s:Body><echo/></s:Body></s:Envelope>`, "", 500, "<faultcode>soap:Client</faultcode>"},
		{"GET /ecko", "", "", "", 404, "did you mean echo?"},
		{"OPTIONS /echo?text=a", "", "", "", 405, "the method must be one of GET"},
		{"GET /rewrite", "", "", "text/csv", 406, "declares no outputs"},
		{"POST /echo", "text/xml", strings.Repeat(" ", 301), "", 413, "request_body limit of 300 B"},
		{"POST /echo", "text/plain", "a", "", 415, "not text/plain"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		r := httptest.NewRequest(method, target, strings.NewReader(c.body))
		r.Header.Set("Content-Type", c.contentType)
		r.Header.Set("Accept", c.accept)
		w := httptest.NewRecorder()
		_ = route.Serve(w, r, RouteRequest{Address: &url.URL{Scheme: "http", Host: "gateway.test", Path: r.URL.Path}})

		if w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: got %d %s\nwant %d with %s", c.request, w.Code, w.Body, c.status, c.want)
		}
		if hasAllow := w.Header().Get("Allow") != ""; hasAllow != (c.status == http.StatusMethodNotAllowed) {
			t.Errorf("%s: the headers are %v", c.request, w.Header())
		}
	}
}

func TestAReplyWithNoContentHasNoBody(t *testing.T) {
	deleting := gatewaytest.Echo()
	deleting.Answer = func(context.Context, service.Message) (service.Message, error) {
		return service.Message{Status: http.StatusNoContent, HTTPHeader: http.Header{"Etag": {"1\r\nX-Added: 2"}}}, nil
	}
	g := gatewaytest.New(t, gatewaytest.Config{Services: map[string]service.Service{"delete": deleting}})
	route := &Route{Gateway: g, Patterns: []string{"delete"}, Binding: g.Bind([]string{"delete"}, catalog.Views{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = route.Serve(w, r, RouteRequest{}) }))
	defer server.Close()

	response, err := http.Get(server.URL + "?text=a")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent || response.Header.Get("Content-Length") != "" {
		t.Error(response.Status, response.Header)
	}
	if response.Header.Get("Etag") == "" || response.Header.Get("X-Added") != "" {
		t.Error("a header is lost, or its value has become a line of its own:", response.Header)
	}
}
