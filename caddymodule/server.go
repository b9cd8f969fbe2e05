package caddymodule

import (
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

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
