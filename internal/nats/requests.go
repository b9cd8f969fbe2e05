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
	p := Packet{http.Header{}, m.Data}
	for name, values := range m.Header { // whose names NATS leaves in any letter case
		p.Header[http.CanonicalHeaderKey(name)] = values
	}
	return p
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
	l, err := b.connected(ctx)
	if err != nil {
		return Packet{}, err
	}
	reply, err := l.conn.RequestMsgWithContext(ctx, &natsio.Msg{Subject: subject, Header: natsio.Header(p.Header), Data: p.Data})
	if err != nil {
		return Packet{}, err
	}
	return packetOf(reply), nil
}

const queueGroup = "weft"

// Serve makes this gateway one of the workers on a subject, even if NATS is down just now.
// Take gets requests one at a time. Leave returns once it has had the last.
func (b *Broker) Serve(subject string, take func(request Packet, reply func(Packet) error)) (leave func(), err error) {
	l := b.link.Load()
	if l == nil {
		return nil, ErrUnavailable
	}
	subscription, err := l.conn.QueueSubscribe(subject, queueGroup, func(m *natsio.Msg) {
		take(packetOf(m), func(p Packet) error { return m.RespondMsg(&natsio.Msg{Header: natsio.Header(p.Header), Data: p.Data}) })
	})
	if err != nil {
		return nil, err
	}
	if l.conn.IsConnected() {
		_ = l.conn.FlushTimeout(patience) // it only makes sure that the server knows by now
	}
	return func() {
		closed := subscription.StatusChanged(natsio.SubscriptionClosed)
		if l.conn.IsConnected() && subscription.Drain() == nil {
			select {
			case <-closed:
			case <-time.After(patience):
			}
		}
		_ = subscription.Unsubscribe() // a drained one is gone already
	}, nil
}
