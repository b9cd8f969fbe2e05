package backend

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/tracing"
)

// MessageIDHeader carries the id that a message keeps through all its handlers and retries.
const MessageIDHeader = "Weft-Message-Id"

// connectionHeaders say how one connection carries a message.
var connectionHeaders = []string{
	"Connection", "Content-Length", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// IsConnectionHeader reports whether a canonical name is Content-Length or hop-by-hop.
func IsConnectionHeader(name string) bool { return slices.Contains(connectionHeaders, name) }

// Request is an HTTP request whose body can be sent again.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Jar, unless nil, has the cookies to send in place of those of [WithJar].
	Jar *Jar
	// Accepted are the statuses that the caller takes as answers. They are not followed or tried again.
	Accepted []int
	// Operation is the same for requests that should take about as long. A fan-out
	// compares their latencies.
	Operation string
	// KeepsMethod makes a fault of a redirect that would drop the body.
	KeepsMethod bool
	// PostsAgain follows a 301 or a 302 with the same method and body, where a browser would make a GET.
	PostsAgain bool
}

func (r Request) accepts(reply *Reply) bool { return slices.Contains(r.Accepted, reply.Status) }

// redirected returns the request that follows a redirect.
func (r Request) redirected(reply *Reply) (Request, error) {
	target, err := locate(r.URL, reply.Header.Get("Location"))
	if err != nil {
		return r, reply.Fault("the backend redirected to an address that is not a URL")
	}
	r.Header = r.Header.Clone()
	// A 303 says that the request has been acted on.
	isRepeated := r.PostsAgain && reply.Status != http.StatusSeeOther
	if becomesGet(r.Method, reply.Status) && !isRepeated {
		if r.KeepsMethod {
			return r, reply.StatusFault()
		}
		r.Method = http.MethodGet
		r.Body = nil
		r.Header.Del("Content-Type")
	}
	if Origin(target) != Origin(r.URL) {
		// Any header, and the body, may hold a key or a password.
		if len(r.Body) > 0 {
			return r, reply.Fault("the backend's redirect (%d) asks for the request's body to go to another origin, which allow cannot permit", reply.Status)
		}
		r.Header = http.Header{"Accept": r.Header["Accept"]}
	}
	r.URL = target
	return r, nil
}

// becomesGet follows browsers. A 301 or 302 changes only a POST, because a DELETE that
// was turned into a GET would succeed and delete nothing.
func becomesGet(method string, status int) bool {
	switch status {
	case http.StatusSeeOther:
		return method != http.MethodHead
	case http.StatusMovedPermanently, http.StatusFound:
		return method == http.MethodPost
	}
	return false
}

// prepare returns the request for a transport. It does not use http.NewRequest, which
// would need the URL written out only to parse it again.
func (r Request) prepare(ctx context.Context) *http.Request {
	target := *r.URL
	target.Host = strings.TrimSuffix(target.Host, ":")
	target.RawQuery = EscapeStrays(target.RawQuery)

	req := &http.Request{
		Method:        r.Method,
		URL:           &target,
		Host:          target.Host,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        http.Header{"User-Agent": {"Weft"}, "Accept-Encoding": {"gzip"}},
		ContentLength: int64(len(r.Body)),
		GetBody:       bodyGetter(r.Body),
	}
	req.Body, _ = req.GetBody() // reads from memory

	if user := r.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(req.Header, r.Header)
	AddContext(ctx, req.Header)
	return req.WithContext(ctx)
}

func bodyGetter(body []byte) func() (io.ReadCloser, error) {
	if len(body) == 0 {
		return func() (io.ReadCloser, error) { return http.NoBody, nil }
	}
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
}

// AddContext sets the headers that tie a request to what has led to it.
func AddContext(ctx context.Context, header http.Header) {
	tracing.Inject(ctx, header)
	state := request.From(ctx)
	state.Clock.Send(header)
	if state.MessageID != "" {
		header.Set(MessageIDHeader, state.MessageID)
	}
}
