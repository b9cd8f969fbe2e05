package caddymodule

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/request"
)

// choosesByHeader matches the config of an upstream whose policy, or its fallback, needs more than an address.
var choosesByHeader = regexp.MustCompile(`"policy"\s*:\s*"(header|cookie|query)"`)

// byClient lets a load balancer's policy see who the client is. The request itself stays as it
// is, so nothing of the client's reaches the backend.
type byClient struct{ policy reverseproxy.Selector }

func (b byClient) Select(pool reverseproxy.UpstreamPool, call *http.Request, w http.ResponseWriter) *reverseproxy.Upstream {
	state, _ := request.Lookup(call.Context())
	client := state.Client
	if client == nil {
		client = new(request.Client)
	}
	vars := map[string]any{caddyhttp.ClientIPVarKey: client.IP}
	seen := call.WithContext(context.WithValue(call.Context(), caddyhttp.VarsCtxKey, vars))
	seen.RemoteAddr = client.Peer
	seen.RequestURI = call.URL.RequestURI()
	if client.Header != nil {
		// What the call has itself comes first.
		seen.Header = client.Header.Clone()
		maps.Copy(seen.Header, call.Header)
		own := call.URL.Query()
		query, _ := url.ParseQuery(client.Query) // what cannot be read is left out
		maps.Copy(query, own)
		seen.URL = new(*call.URL)
		seen.URL.RawQuery = query.Encode()
	}
	return b.policy.Select(pool, seen, w)
}
