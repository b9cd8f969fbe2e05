package caddymodule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/backend"
)

// reverse_proxy adds half to the cost of a small call, much of it for placeholders and a logger that
// it makes each time. These are the two kinds of upstream that need only some of its parts.

// alias is an upstream that says only where its host is. It uses nothing but the transport.
type alias struct {
	address   string
	transport http.RoundTripper
}

// soleAddress returns the host and port in a config that has nothing else.
func soleAddress(config json.RawMessage) (string, bool) {
	var only struct{ Upstreams []struct{ Dial string } }
	if caddy.StrictUnmarshalJSON(config, &only) != nil || len(only.Upstreams) != 1 {
		return "", false
	}
	address := only.Upstreams[0].Dial
	return address, isHostAndPort(address)
}

// isHostAndPort is false of a socket, a range of ports, and an address with placeholders.
func isHostAndPort(address string) bool {
	parsed, err := url.Parse("http://" + address)
	return err == nil && parsed.Host == address && parsed.Hostname() != "" && parsed.Port() != ""
}

func (a alias) RoundTrip(request *http.Request) (*http.Response, error) {
	// The transport may write to the client's variables, a plain map, and calls run in parallel.
	outbound := request.WithContext(context.WithValue(request.Context(), caddyhttp.VarsCtxKey, nil))
	outbound.Host = cmp.Or(request.Host, request.URL.Host)
	outbound.URL = new(*request.URL)
	outbound.URL.Scheme = "http"
	outbound.URL.Host = a.address
	outbound.URL.User = nil
	response, err := send(a.transport, outbound)
	if _, unreached := errors.AsType[reverseproxy.DialError](err); unreached {
		err = fmt.Errorf("%w: %w", backend.ErrNotSent, err)
	}
	return response, err
}

// picker is an upstream that only has to pick a server. reverse_proxy's own policy does that,
// among the servers that its active health checks have left.
type picker struct {
	pool      reverseproxy.UpstreamPool
	policy    reverseproxy.Selector
	transport http.RoundTripper
	// whole takes the calls that are not plain.
	whole http.RoundTripper
}

// blindPolicies need to know nothing of the client, or of the calls that are under way.
var blindPolicies = []string{"", "random", "round_robin", "weighted_round_robin", "first"}

// onlyPicks reports whether a config has nothing that reverse_proxy would have to do for each call.
func onlyPicks(config json.RawMessage) bool {
	var only struct {
		Upstreams     []struct{ Dial string }
		LoadBalancing struct {
			SelectionPolicy struct {
				Policy  string
				Weights []int
			} `json:"selection_policy"`
		} `json:"load_balancing"`
		HealthChecks struct{ Active json.RawMessage } `json:"health_checks"`
	}
	if caddy.StrictUnmarshalJSON(config, &only) != nil {
		return false
	}
	for _, server := range only.Upstreams {
		if !isHostAndPort(server.Dial) {
			return false
		}
	}
	return slices.Contains(blindPolicies, only.LoadBalancing.SelectionPolicy.Policy)
}

// via is what reverse_proxy adds to a request and to its reply.
const via = "1.1 Caddy"

func (p picker) RoundTrip(request *http.Request) (*http.Response, error) {
	for name := range request.Header {
		if isHopByHop(name) {
			return p.whole.RoundTrip(request)
		}
	}
	server := p.policy.Select(p.pool, request, nil)
	if server == nil {
		return p.whole.RoundTrip(request)
	}
	marked := *request
	marked.Header = maps.Clone(request.Header)
	marked.Header["Via"] = append(slices.Clip(request.Header["Via"]), via)
	response, err := alias{address: server.Dial, transport: p.transport}.RoundTrip(&marked)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(response.Header, func(name string, _ []string) bool { return isHopByHop(name) })
	response.Header["Via"] = append(response.Header["Via"], via)
	return response, nil
}

func isHopByHop(name string) bool {
	return name == "Alt-Svc" || name != "Content-Length" && backend.IsConnectionHeader(name)
}
