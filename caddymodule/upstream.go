package caddymodule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/weft/weft/internal/backend"
)

// upstreams is a transport that sends requests for some hosts to their upstream,
// and the rest straight to the host that they name.
type upstreams map[string]http.RoundTripper

func (u upstreams) RoundTrip(request *http.Request) (*http.Response, error) {
	withPort := u[strings.ToLower(request.URL.Host)]
	withoutPort := u[strings.ToLower(request.URL.Hostname())]
	return cmp.Or(withPort, withoutPort, backend.Direct).RoundTrip(request)
}

// upstreamConfigs returns what gives the config of an origin's upstream, chosen as in RoundTrip.
func upstreamConfigs(configs caddy.ModuleMap) func(origin *url.URL) string {
	texts := map[string]string{}
	for host, config := range configs {
		texts[strings.ToLower(host)] = configText(config)
	}
	return func(origin *url.URL) string {
		return cmp.Or(texts[strings.ToLower(origin.Host)], texts[strings.ToLower(origin.Hostname())])
	}
}

func loadUpstreams(ctx caddy.Context, configs caddy.ModuleMap) (upstreams, error) {
	all := upstreams{}
	for host, config := range configs {
		if strings.ContainsAny(host, "/*") {
			return nil, fmt.Errorf("upstream %s: the name must be a host, such as company.com", host)
		}
		loaded, err := ctx.LoadModuleByID("http.handlers.reverse_proxy", withIdleConnections(config))
		if err != nil {
			return nil, fmt.Errorf("upstream %s: %w", host, err)
		}
		proxy := loaded.(*reverseproxy.Handler)
		if len(proxy.HandleResponse) > 0 {
			return nil, fmt.Errorf("upstream %s: %w", host, errHandleResponse)
		}
		all[strings.ToLower(host)] = transportOf(proxy, config)
	}
	return all, nil
}

// transportOf returns the cheapest that does all that the proxy's config asks for.
func transportOf(proxy *reverseproxy.Handler, config json.RawMessage) http.RoundTripper {
	if address, is := soleAddress(config); is {
		return alias{address: address, transport: proxy.Transport}
	}
	whole := newBalanced(*proxy)
	if onlyPicks(config) {
		return picker{pool: proxy.Upstreams, policy: proxy.LoadBalancing.SelectionPolicy, transport: proxy.Transport, whole: whole}
	}
	return whole
}

// withIdleConnections raises the default of keepalive_idle_conns_per_host. With Caddy's 32,
// a gateway that fans out closes and opens connections all the time. What cannot be read is
// left for reverse_proxy to refuse.
func withIdleConnections(config json.RawMessage) json.RawMessage {
	var handler map[string]json.RawMessage
	transport := struct {
		Protocol string `json:"protocol"`
		reverseproxy.HTTPTransport
	}{Protocol: "http"}
	if err := json.Unmarshal(config, &handler); err != nil || handler == nil {
		return config
	}
	if given := handler["transport"]; given != nil {
		if err := caddy.StrictUnmarshalJSON(given, &transport); err != nil || transport.Protocol != "http" {
			return config
		}
	}
	if transport.KeepAlive == nil {
		transport.KeepAlive = new(reverseproxy.KeepAlive)
	}
	transport.KeepAlive.MaxIdleConnsPerHost = cmp.Or(transport.KeepAlive.MaxIdleConnsPerHost, backend.IdleConnections)
	handler["transport"] = caddyconfig.JSON(transport, nil)
	return caddyconfig.JSON(handler, nil)
}

var errHandleResponse = errors.New("handle_response and replace_status need a client to answer, and cannot stand in an upstream")

// send uses one of reverse_proxy's transports, once the server is chosen.
func send(over http.RoundTripper, request *http.Request) (*http.Response, error) {
	transport, isHTTP := over.(*reverseproxy.HTTPTransport)
	if !isHTTP {
		return over.RoundTrip(request)
	}
	transport.SetScheme(request)
	if isSentToProxy(transport.Transport, request) {
		request = request.WithContext(request.Context())
		request.Host = request.URL.Host
	}
	return backend.RoundTrip(request, transport.Transport, func(pool *http.Transport) http.RoundTripper {
		if pool == transport.Transport {
			return transport
		}
		own := *transport
		own.Transport = pool
		return &own
	})
}

// isSentToProxy reports whether a proxy will read the request. That goes by its Host, and not by
// the address that the upstream has chosen.
func isSentToProxy(pool *http.Transport, request *http.Request) bool {
	dial, _ := reverseproxy.GetDialInfo(request.Context())
	if pool == nil || pool.Proxy == nil || request.URL.Scheme != "http" || strings.HasPrefix(dial.Network, "unix") {
		return false
	}
	proxy, err := pool.Proxy(request)
	return err == nil && proxy != nil && !strings.HasPrefix(proxy.Scheme, "socks")
}

// warnOfHeaderUp points out the placeholders that would be of the client's request in a
// reverse_proxy, and are not in an upstream.
func warnOfHeaderUp(configs caddy.ModuleMap, log *slog.Logger) {
	for _, host := range slices.Sorted(maps.Keys(configs)) {
		var config struct {
			Headers struct{ Request json.RawMessage }
		}
		_ = json.Unmarshal(configs[host], &config) // reverse_proxy reports what is wrong with it
		for _, p := range anyPlaceholder.FindAllString(string(config.Headers.Request), -1) {
			if needsRequest(p) && !strings.HasPrefix(p, "{http.reverse_proxy.") && !strings.HasPrefix(p, "{time.") {
				log.Warn(fmt.Sprintf("upstream %s: header_up cannot see the client's request, so %s will not be its value; "+
					"use header in a service block", host, p))
			}
		}
	}
}
