package backend

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
)

// Request is an HTTP request whose body can be sent again.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	Jar    http.CookieJar // may be nil
	// Operation is the same for requests that should take about as long.
	Operation string
	// KeepsMethod makes a fault of a redirect that would drop the body.
	KeepsMethod bool
}

func (r Request) redirected(reply *Reply) (Request, error) {
	target, err := r.URL.Parse(reply.Header.Get("Location"))
	if err != nil {
		return r, fault.Because(reply.cause(), fault.Backend("the backend redirected to an address that is not a URL"))
	}
	r.Header = r.Header.Clone()
	// As in browsers. A DELETE turned into a GET would succeed and delete nothing.
	if reply.Status == http.StatusSeeOther && r.Method != http.MethodHead || reply.Status < http.StatusSeeOther && r.Method == http.MethodPost {
		if r.KeepsMethod {
			return r, reply.StatusFault()
		}
		r.Method, r.Body = http.MethodGet, nil
		r.Header.Del("Content-Type")
	}
	if Origin(target) != Origin(r.URL) {
		// Any header, and the body, may hold a key or a password.
		if len(r.Body) > 0 {
			return r, fault.Because(reply.cause(), fault.Backend("the backend asked for the request's body to go to another origin, which allow cannot permit"))
		}
		r.Header = http.Header{"Accept": r.Header["Accept"]}
	}
	r.URL = target
	return r, nil
}

func (r Request) prepare(ctx context.Context) *http.Request {
	target := *r.URL
	target.Host, target.RawQuery = strings.TrimSuffix(target.Host, ":"), EscapeStrays(target.RawQuery)
	// Not NewRequest, which would need the URL written out to parse it again.
	request := (&http.Request{
		Method: r.Method, URL: &target, Host: target.Host, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"User-Agent": {"Weft"}, "Accept-Encoding": {"gzip"}}, ContentLength: int64(len(r.Body)),
	}).WithContext(ctx)
	request.GetBody = func() (io.ReadCloser, error) { return http.NoBody, nil }
	if body := r.Body; len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	}
	request.Body, _ = request.GetBody() // reads from memory
	if user := r.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, values := range r.Header {
		request.Header[name] = values
	}
	if r.Jar != nil {
		for _, cookie := range r.Jar.Cookies(r.URL) {
			request.AddCookie(cookie)
		}
	}
	AddContext(ctx, request.Header)
	return request
}

// AddContext sets the headers that tie a request to what has led to it.
func AddContext(ctx context.Context, header http.Header) {
	tracing.Inject(ctx, header)
	vclock.CarrierOf(ctx).Send(header)
	if id := MessageID(ctx); id != "" {
		header.Set(MessageIDHeader, id)
	}
}

// EscapeStrays encodes what browsers do in a query, and net/url leaves as it is.
func EscapeStrays(query string) string {
	var out strings.Builder
	for _, c := range []byte(query) {
		if c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
