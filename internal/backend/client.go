// Package backend makes the HTTP requests of every kind of service.
//
// Each definition file has a [Client], which knows the origins that the file may call.
// Start reading at [Client.Do]. A request goes down through these steps: Do follows
// redirects; paced checks the origin and waits for room in a fan-out; exchange counts it,
// waits at the [Throttle] and traces it; and send adds the credentials, headers and cookies of
// the [Caller], hands it to the transport and reads the whole reply within the request's
// limits. The transport is [Direct], or one of Caddy's upstreams.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/service"
)

const maxRedirects = 10

// ErrNotSent is among the causes of a fault if no connection was made. Even an unsafe call
// may then be made again.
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
	allow     func(*url.URL) bool // may be nil
	written   map[string]bool     // the origins that the file spells out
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

// Including returns a client for which one more origin counts as written.
func (c *Client) Including(u *url.URL) *Client {
	wider := *c
	wider.written = maps.Clone(c.written)
	wider.written[Origin(u)] = true
	return &wider
}

// Do sends a request and follows its redirects. A reply of any status is a
// success here; see [Reply.StatusFault].
func (c *Client) Do(ctx context.Context, r Request) (*Reply, error) {
	p := c.proofFor(ctx, r.URL)
	var firstRedirect *url.URL
	for hop := 0; ; hop++ {
		reply, err := c.paced(ctx, r, p)
		if err != nil && hop > 0 {
			return nil, AfterSending(err)
		}
		if err != nil {
			return nil, err
		}
		if !reply.redirects() || r.accepts(reply) {
			reply.FirstRedirect = firstRedirect
			reply.Redirects = hop
			return reply, nil
		}
		if hop == maxRedirects {
			return nil, reply.Fault("the backend redirected more than %d times", maxRedirects)
		}
		r, err = r.redirected(reply)
		if err != nil {
			return nil, err
		}
		firstRedirect = cmp.Or(firstRedirect, r.URL)
		// They stay dropped, even if a later redirect leads back.
		if Origin(r.URL) != Origin(reply.URL) {
			p = proof{}
		}
	}
}

func (c *Client) checkPermitted(u *url.URL, origin string) error {
	isListed := c.written[origin] || c.allow != nil && c.allow(u)
	if IsWeb(u) && isListed {
		return nil
	}
	cause := fmt.Errorf("%s: %w", origin, ErrNotSent)
	return fault.Because(cause, fault.Backend("the call would go to an origin that is neither in the definition nor under allow"))
}

var asClient = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindClient)}

// exchange is one request and its reply, under a client span.
func (c *Client) exchange(ctx context.Context, r Request, p proof) (*Reply, error) {
	if err := request.From(ctx).Budget.CountBackendCall(); err != nil {
		return nil, err
	}
	release, err := callerOf(ctx).Throttle.wait(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, span := tracing.Start(ctx, r.Method, asClient...)
	reply, err := c.send(ctx, r, p)
	outcome := err
	if span.IsRecording() {
		span.SetAttributes(attributesOf(r, reply)...)
		if err == nil && reply.Status >= http.StatusBadRequest && !r.accepts(reply) {
			outcome = reply.StatusFault()
		}
	}
	tracing.End(ctx, span, outcome)
	return reply, err
}

// attributesOf leaves out the path and the query, because inputs are written into them. The reply may be nil.
func attributesOf(r Request, reply *Reply) []attribute.KeyValue {
	port, _ := strconv.Atoi(portOf(r.URL))
	attributes := make([]attribute.KeyValue, 0, 5)
	attributes = append(attributes,
		attribute.String("http.request.method", r.Method),
		attribute.String("url.scheme", r.URL.Scheme),
		attribute.String("server.address", r.URL.Hostname()),
		attribute.Int("server.port", port),
	)
	if reply != nil {
		attributes = append(attributes, attribute.Int("http.response.status_code", reply.Status))
	}
	return attributes
}

// send makes one round trip, and reads the whole reply.
func (c *Client) send(ctx context.Context, r Request, p proof) (reply *Reply, err error) {
	state := request.From(ctx)
	req := r.prepare(ctx)
	p.addHeader(req.Header)
	jars := jarsOf(ctx, r)
	jars.send(req, r.URL)
	counted := count(ctx, r.Method)
	if state.Recorder != nil {
		defer func() { state.Recorder.Exchange(ctx, exchangeOf(req, r.Body, reply)) }()
	}

	response, err := p.credentials.roundTrip(req, c.transport)
	if err != nil {
		return nil, failure(ctx, r.URL, err)
	}
	defer response.Body.Close()
	state.Clock.Receive(response.Header)
	jars.receive(response, r.URL)

	body, err := readBody(response, state.Budget)
	if err != nil {
		return nil, failure(ctx, r.URL, err)
	}
	reply = &Reply{Status: response.StatusCode, Header: response.Header, Body: body, Method: r.Method, URL: r.URL, counted: counted}
	reply.IsSecure = response.TLS != nil
	reply.rules = callerOf(ctx).Faults
	reply.secrets = state.Secrets
	return reply, nil
}

// exchangeOf is what a recorder keeps of a request. The reply is nil if none came.
func exchangeOf(req *http.Request, body []byte, reply *Reply) *recorder.Exchange {
	x := &recorder.Exchange{Method: req.Method, URL: req.URL, Header: req.Header, Body: body}
	if reply != nil {
		x.Status = reply.Status
		x.ReplyHeader = reply.Header
		x.ReplyBody = reply.Body
	}
	return x
}

// failure returns the fault for a request that got no whole reply. Its message leaves out
// the address, which is for the log alone.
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
	fallback := fault.Transient(fault.Backend("%s", message))
	f := fault.From(fault.Or(err, fallback))
	if f.Cause == nil {
		f.Cause = fmt.Errorf("%s: %w", describe(u), err)
	}
	return f
}

// describe is a URL for the log, without the parts that usually hold secrets.
func describe(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
