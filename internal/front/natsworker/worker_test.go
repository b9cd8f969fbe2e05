package natsworker

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/weft/weft/internal/gateway/gatewaytest"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/service"
)

const order = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><old/></s:Body></s:Envelope>`

// take gives a worker one message, and returns what it has sent when it has ended.
func take(t *testing.T, s service.Service, packet nats.Packet, send func(nats.Packet) error) (sent []string) {
	g := gatewaytest.New(t, gatewaytest.Config{Services: map[string]service.Service{"s": s}})
	w := &Worker{Gateway: g, Subject: "orders", Service: "s", Spans: new(tracing.Background), Working: new(chain.Detached)}
	w.Take(packet, func(p nats.Packet) error {
		sent = append(sent, p.Header.Get(chain.StatusHeader)+string(p.Data))
		return send(p)
	})
	w.Working.Wait()
	return sent
}

func TestAnswers(t *testing.T) {
	delivered := func(nats.Packet) error { return nil }
	tooLarge := func(nats.Packet) error { return nats.ErrTooLarge }
	for name, c := range map[string]struct {
		header http.Header
		data   string
		send   func(nats.Packet) error
		want   []string // a pattern for each answer
	}{
		"handled":   {nil, order, delivered, []string{"<s:Body><new/></s:Body>"}},
		"not SOAP":  {nil, "<old>", delivered, []string{"(?s)^400.*soap:Client.*the message is not SOAP"}},
		"in a ring": {http.Header{chain.NestingHeader: {"16"}}, order, delivered, []string{"(?s)^422.*nesting limit of 16"}},
		"too large": {nil, order, tooLarge, []string{"<new/>", "^500"}},
	} {
		sent := take(t, gatewaytest.Rewrite("old", "new"), nats.Packet{Header: c.header, Data: []byte(c.data)}, c.send)
		if !slices.EqualFunc(sent, c.want, func(got, pattern string) bool { return regexp.MustCompile(pattern).MatchString(got) }) {
			t.Errorf("%s: got %q, want %q", name, sent, c.want)
		}
	}
}

func TestAOnewayMessageIsAnsweredOnceBeforeItIsHandled(t *testing.T) {
	isAnswered := false
	s := gatewaytest.Rewrite("", "")
	s.Answer = func(context.Context, service.Message) (service.Message, error) {
		if !isAnswered {
			t.Error("the sender is still waiting")
		}
		return service.Message{}, errors.New("too late to tell")
	}
	packet := nats.Packet{Header: http.Header{chain.OnewayHeader: {"true"}}, Data: []byte(order)}
	sent := take(t, s, packet, func(nats.Packet) error {
		isAnswered = true
		return nil
	})
	if !slices.Equal(sent, []string{""}) {
		t.Errorf("got %q", sent)
	}
}
