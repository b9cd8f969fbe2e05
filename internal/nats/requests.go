package nats

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	natsio "github.com/nats-io/nats.go"
)

// Packet is a request to a worker, or its reply.
type Packet struct {
	Header http.Header
	Data   []byte
}

func packetOf(m *natsio.Msg) Packet {
	p := Packet{Header: http.Header{}, Data: m.Data}
	for name, values := range m.Header { // whose names NATS leaves in any letter case
		p.Header[http.CanonicalHeaderKey(name)] = values
	}
	return p
}

// message leaves the subject empty for a reply, which NATS addresses itself.
func (p Packet) message(subject string) *natsio.Msg {
	return &natsio.Msg{Subject: subject, Header: natsio.Header(p.Header), Data: p.Data}
}

// Errors of a request.
var (
	ErrNoWorker = natsio.ErrNoResponders
	ErrTooLarge = natsio.ErrMaxPayload
)

var validSubject = regexp.MustCompile(`^[\w-]{1,64}(\.[\w-]{1,64}){0,15}$`)

// CheckSubject refuses wildcards, and the subjects of NATS itself.
func CheckSubject(subject string) error {
	if !validSubject.MatchString(subject) || subject[0] == '_' {
		return errors.New("a subject is words of letters, digits, _ and -, joined by dots")
	}
	return nil
}

// Request gives a packet to one of the workers on a subject, and waits for its reply.
func (b *Broker) Request(ctx context.Context, subject string, p Packet) (Packet, error) {
	c, err := b.connected(ctx)
	if err != nil {
		return Packet{}, err
	}
	reply, err := c.conn.RequestMsgWithContext(ctx, p.message(subject))
	if err != nil {
		return Packet{}, err
	}
	return packetOf(reply), nil
}

// queueGroup is the same for all workers, so that NATS gives each request to just one.
const queueGroup = "weft"

// Serve makes this gateway one of the workers on a subject, even if NATS is down just now.
// It calls take with one request at a time. The function leave returns once take has had the last.
func (b *Broker) Serve(subject string, take func(request Packet, reply func(Packet) error)) (leave func(), err error) {
	c := b.client.Load()
	if c == nil {
		return nil, errUnavailable
	}
	subscription, err := c.conn.QueueSubscribe(subject, queueGroup, func(request *natsio.Msg) {
		reply := func(p Packet) error {
			return request.RespondMsg(p.message(""))
		}
		take(packetOf(request), reply)
	})
	if err != nil {
		return nil, err
	}
	if c.conn.IsConnected() {
		_ = c.conn.FlushTimeout(requestTimeout) // it only makes sure that the server knows by now
	}
	return func() { c.unsubscribe(subscription) }, nil
}

// unsubscribe first waits, for a bounded time, for the requests that are on their way.
func (c *client) unsubscribe(subscription *natsio.Subscription) {
	closed := subscription.StatusChanged(natsio.SubscriptionClosed)
	if c.conn.IsConnected() {
		if err := subscription.Drain(); err == nil {
			select {
			case <-closed:
			case <-time.After(requestTimeout):
			}
		}
	}
	_ = subscription.Unsubscribe() // a drained one is gone already
}
