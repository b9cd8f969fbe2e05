// Package mcptools is weft.mcp: a Model Context Protocol server whose tools are a route's views.
//
// The official SDK speaks the protocol, over Streamable HTTP. It keeps no session here, so any
// gateway can answer any request. Start reading at [Route.Serve], which runs the SDK inside one
// request of the gateway, and takes over its two methods for tools: list.go describes them, and
// call.go calls one. names.go names them, and message.go reads what the client has sent.
package mcptools

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/fault"
)

// Name is the one that a route binds it by.
const Name = "weft.mcp"

// Route serves some services as tools.
type Route struct {
	gateway *gateway.Gateway
	binding *gateway.Binding
	latest  atomic.Pointer[toolList]
}

// toolList is the tools of one snapshot of the catalog.
type toolList struct {
	of    *gateway.Operations
	tools []tool
}

// New returns the route of some views. The keys of params are the inputs that it fixes.
func New(g *gateway.Gateway, views []string, params map[string]string) *Route {
	route := &Route{gateway: g, binding: g.Bind(views, catalog.Views{Patterns: views, Fixed: params})}
	// Or a route that is seldom used would keep an old snapshot in memory.
	g.Catalog.OnReload(func() { route.latest.Store(nil) })
	return route
}

func (route *Route) tools() []tool {
	operations := route.binding.Operations()
	latest := route.latest.Load()
	if latest == nil || latest.of != operations {
		latest = &toolList{of: operations, tools: toolsOf(operations)}
		route.latest.Store(latest)
	}
	return latest.tools
}

// exchange is one message of the protocol, and its answer.
type exchange struct {
	request *gateway.Request
	// params are the route's, for this request.
	params map[string]string
	tools  []tool
	// arguments are those of a tool's call, which the SDK is not shown.
	arguments string
}

// Serve answers a request. Params replace a tool's inputs of the same names, and secrets are those
// of their values that the client must not see.
func (route *Route) Serve(w http.ResponseWriter, r *http.Request, params map[string]string, secrets []string) {
	req := route.gateway.Receive(r.Context(), gateway.Arrival{Header: r.Header, HTTP: r, Params: params, Secrets: secrets})
	defer req.End()
	sender := &codec.Sender{ResponseWriter: w, Asked: r, Request: req}
	x := &exchange{request: req, params: params, tools: route.tools()}
	if f := req.Run(func(ctx context.Context) error { return x.answer(ctx, sender, r) }); f != nil {
		c := codec.Codec{Format: codec.JSON}
		c.Fault(f, req.TraceID()).Send(sender, req.Clock())
	}
}

// sdkCopies is about how often the SDK holds a message that it writes.
const sdkCopies = 4

func (x *exchange) answer(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	if codec.IsCrossOrigin(r) {
		return fault.New(http.StatusForbidden, "the request comes from a page of another site")
	}
	m, err := readMessage(ctx, w, r)
	if err != nil {
		return err
	}
	x.arguments = m.arguments
	read := *r
	read.Body = io.NopCloser(strings.NewReader(m.rest))

	server := x.newServer(ctx, w.Header())
	options := &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: -1, // the gateway's limit has been applied
		// That is against a page whose host name has been pointed at loopback, which takes a browser
		// and plain HTTP. It would also refuse every client that comes through a proxy on this machine.
		DisableLocalhostProtection: r.Header.Get("Origin") == "" || r.TLS != nil,
	}
	// This returns only when a tool's call has, even if the client has left.
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, &read)
	return nil
}

// newServer returns one for a single message. Its tools run under the request's context, and not
// the SDK's, which would outlast the client. The header is that of the reply.
func (x *exchange) newServer(ctx context.Context, header http.Header) *mcp.Server {
	// With no session there is nobody to tell of a changed list.
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: false}}
	server := mcp.NewServer(&mcp.Implementation{Name: "weft", Version: "1"}, &mcp.ServerOptions{Capabilities: capabilities})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(sdkCtx context.Context, method string, asked mcp.Request) (_ mcp.Result, err error) {
			defer fault.Recover(&err) // this is a goroutine of the SDK's
			defer x.request.Clock().Send(header)
			switch asked := asked.(type) {
			case *mcp.ListToolsRequest:
				return x.listTools(ctx, asked.Params)
			case *mcp.CallToolRequest:
				return x.callTool(ctx, asked.Params.Name)
			}
			return next(sdkCtx, method, asked)
		}
	})
	return server
}
