package caddymodule

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request"
)

// server is Caddy as a [gateway.Server].
type server struct {
	// texts are the values of the header settings that depend on the client, each with its placeholders.
	texts map[string][]string
	// keepsHeader means that some upstream chooses its server by a header, a cookie or the query.
	keepsHeader bool
}

func newServer(blocks []catalog.ServiceBlock, upstreams caddy.ModuleMap) *server {
	s := &server{texts: map[string][]string{}}
	for _, block := range blocks {
		for _, h := range block.Headers {
			if h.Varies {
				s.texts[h.Value] = anyPlaceholder.FindAllString(h.Value, -1)
			}
		}
	}
	for _, config := range upstreams {
		s.keepsHeader = s.keepsHeader || choosesByHeader.Match(config)
	}
	return s
}

// ClientOf reads all that calls may need at once. They run in parallel and may outlast the
// request, and Caddy's placeholders allow for neither.
func (s *server) ClientOf(r *http.Request, given map[string]string) *request.Client {
	if r.Context().Value(caddy.ReplacerCtxKey) == nil { // it stands in for a client's, in a trial
		r = caddyhttp.PrepareRequest(r, caddy.NewReplacer(), nil, noServer)
	}
	replacer := replacerOf(r)
	for name, value := range given {
		replacer.Set(strings.Trim(withoutShorthands("{"+strings.Trim(name, "{}")+"}"), "{}"), value)
	}
	client := &request.Client{Path: originalOf(r).URL.Path, Peer: r.RemoteAddr}
	client.ID, _ = replacer.GetString("http.request.uuid")
	client.IP, _ = caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	if len(s.texts) > 0 {
		client.Values = make(map[string]string, len(s.texts))
	}
	for text, placeholders := range s.texts {
		client.Values[text] = fill(replacer, text, placeholders)
	}
	if s.keepsHeader {
		client.Header = r.Header.Clone()
		client.Query = r.URL.RawQuery
	}
	return client
}

func (*server) LogAccess(r *http.Request, summary gateway.Summary) {
	fields, found := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields)
	set := func(name, value string) {
		if found && value != "" {
			fields.Set(zap.String(name, value))
		}
	}
	set("weft_service", summary.Service)
	set("weft_operation", summary.Operation)
	set("weft_fault", summary.FaultCode)
}

func replacerOf(r *http.Request) *caddy.Replacer {
	return r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
}

// originalOf returns the request as it was before any rewrite.
func originalOf(r *http.Request) http.Request {
	return r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
}

// addressOf returns the URL that the client used, which may have been that of a trusted proxy.
func addressOf(r *http.Request) *url.URL {
	address := &url.URL{Scheme: "http", Host: r.Host, Path: originalOf(r).URL.Path}
	if r.TLS != nil {
		address.Scheme = "https"
	}
	if isTrusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool); !isTrusted {
		return address
	}
	// Each proxy may add to a list, and the first has faced the client.
	forwarded := func(name string) string {
		first, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.ToLower(strings.TrimSpace(first))
	}
	if scheme := forwarded("X-Forwarded-Proto"); scheme == "http" || scheme == "https" {
		address.Scheme = scheme
	}
	if host := forwarded("X-Forwarded-Host"); host != "" && httpguts.ValidHostHeader(host) {
		address.Host = host
	}
	return address
}
