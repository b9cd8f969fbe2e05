// Package backend makes the HTTP requests of every kind of service. It decides
// where they may go, follows redirects, adds credentials and bounds replies.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/service"
)

const maxRedirects = 10

// ErrNotSent is among the causes of a fault if no connection was made.
var ErrNotSent = errors.New("no connection was made")

// AfterSending returns err without ErrNotSent, for a call in which an earlier
// request did reach the backend.
func AfterSending(err error) error {
	f := fault.From(err)
	if errors.Is(f.Cause, ErrNotSent) {
		f.Cause = errors.New(f.Cause.Error())
	}
	return f
}

// Client makes the requests of one definition file.
type Client struct {
	transport http.RoundTripper
	allow     func(*url.URL) bool
	written   map[string]bool
}

// NewClient returns a client that may reach the origins written in the file,
// and those that env allows.
func NewClient(env service.Environment, written []*url.URL) *Client {
	c := &Client{transport: env.Transport, allow: env.Allow, written: map[string]bool{}}
	if c.transport == nil {
		c.transport = Direct
	}
	for _, u := range written {
		c.written[Origin(u)] = true
	}
	return c
}

// Do sends a request and follows its redirects. A reply of any status is a
// success here; see [Reply.StatusFault].
func (c *Client) Do(ctx context.Context, request Request) (*Reply, error) {
	credentials := c.Credentials(ctx, request.URL)
	for hop := 0; ; hop++ {
		reply, err := c.paced(ctx, request, credentials)
		if err != nil && hop > 0 {
			return nil, AfterSending(err)
		}
		if err != nil || !reply.redirects() {
			return reply, err
		}
		if hop == maxRedirects {
			return nil, fault.Because(reply.cause(), fault.Backend("the backend redirected more than %d times", maxRedirects))
		}
		if request, err = request.redirected(reply); err != nil {
			return nil, err
		}
		if Origin(request.URL) != Origin(reply.URL) {
			credentials = nil
		}
	}
}

func (c *Client) permits(u *url.URL, origin string) error {
	if IsWeb(u) && (c.written[origin] || c.allow != nil && c.allow(u)) {
		return nil
	}
	return fault.Because(fmt.Errorf("%s: %w", origin, ErrNotSent),
		fault.Backend("the call would go to an origin that is neither in the definition nor under allow"))
}

var asClient = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindClient)}

// exchange is one request and its reply, under a client span.
func (c *Client) exchange(ctx context.Context, r Request, credentials *Credentials) (*Reply, error) {
	if err := limits.From(ctx).CountBackendCall(); err != nil {
		return nil, err
	}
	ctx, span := tracing.Start(ctx, r.Method, asClient...)
	if span.IsRecording() {
		// The path and query are left out, because inputs are written into them.
		port, _ := strconv.Atoi(portOf(r.URL))
		span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("url.scheme", r.URL.Scheme),
			attribute.String("server.address", r.URL.Hostname()), attribute.Int("server.port", port))
	}
	reply, err := c.send(ctx, r, credentials)
	outcome := err
	if err == nil && span.IsRecording() {
		span.SetAttributes(attribute.Int("http.response.status_code", reply.Status))
		if reply.Status >= http.StatusBadRequest {
			outcome = reply.StatusFault()
		}
	}
	tracing.End(ctx, span, outcome)
	return reply, err
}

func (c *Client) send(ctx context.Context, r Request, credentials *Credentials) (reply *Reply, err error) {
	request := r.prepare(ctx)
	if watching := recorder.From(ctx); watching != nil {
		defer func() {
			x := &recorder.Exchange{Method: r.Method, URL: request.URL, Header: request.Header, Body: r.Body}
			if reply != nil {
				x.Status, x.ReplyHeader, x.ReplyBody = reply.Status, reply.Header, reply.Body
			}
			watching.Exchange(ctx, x)
		}()
	}
	response, err := credentials.roundTrip(c, request)
	if err != nil {
		return nil, failure(ctx, r.URL, err)
	}
	defer response.Body.Close()
	vclock.CarrierOf(ctx).Receive(response.Header)
	if r.Jar != nil {
		r.Jar.SetCookies(r.URL, response.Cookies())
	}
	body, err := readBody(response, limits.From(ctx))
	if err != nil {
		return nil, failure(ctx, r.URL, err)
	}
	return &Reply{Status: response.StatusCode, Header: response.Header, Body: body, URL: r.URL}, nil
}

// failure says what went wrong without saying where: that is for the log.
func failure(ctx context.Context, u *url.URL, err error) error {
	if ctx.Err() != nil {
		return fault.Ended(ctx)
	}
	message := "the connection to the backend failed"
	if op, is := errors.AsType[*net.OpError](err); is && op.Op == "dial" {
		err = fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if errors.Is(err, ErrNotSent) {
		message = "the backend could not be reached"
	}
	f := fault.From(fault.Or(err, fault.Transient(fault.Backend("%s", message))))
	if f.Cause == nil {
		f.Cause = fmt.Errorf("%s: %w", describe(u), err)
	}
	return f
}

// describe is a URL for the log, without the parts that usually hold secrets.
func describe(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
