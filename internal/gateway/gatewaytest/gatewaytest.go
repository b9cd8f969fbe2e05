// Package gatewaytest makes gateways without Caddy, for the tests of the core and its fronts.
package gatewaytest

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

// Service is one that a test writes in place.
type Service struct {
	// Declared is its signature.
	Declared service.Signature
	Answer   func(ctx context.Context, message service.Message) (service.Message, error)
}

func (s Service) Signature() service.Signature { return s.Declared }

func (s Service) Call(ctx context.Context, message service.Message) (service.Message, error) {
	return s.Answer(ctx, message)
}

// Echo returns a service that has the output "said", and says its input "text".
func Echo() Service {
	return Service{
		Declared: service.Signature{
			Safe:    true,
			Inputs:  []service.Field{{Name: "text", Type: service.String}},
			Outputs: []service.Field{{Name: "said", Type: service.String}},
		},
		Answer: func(_ context.Context, message service.Message) (service.Message, error) {
			said := strings.Join(message.Inputs()["text"], " ")
			return service.Message{Contents: service.Element("said", service.Text(said))}, nil
		},
	}
}

// Rewrite returns a verbatim service that replaces a text in the one element of a body.
func Rewrite(old, replacement string) Service {
	return Service{
		Declared: service.Signature{Verbatim: true, Generic: true},
		Answer: func(_ context.Context, message service.Message) (_ service.Message, err error) {
			text := strings.ReplaceAll(message.Contents.String(), old, replacement)
			message.Contents, err = service.ParseXML([]byte(text))
			return message, err
		},
	}
}

// Config is what a test's gateway has. All of it may be left out.
type Config struct {
	Services map[string]service.Service
	Limits   limits.Limits
	// Log is given the gateway's, at every level.
	Log io.Writer
}

// New returns a gateway with no events.
func New(t testing.TB, c Config) *gateway.Gateway {
	t.Helper()
	log := slog.New(slog.NewTextHandler(cmp.Or(c.Log, io.Discard), &slog.HandlerOptions{Level: slog.LevelDebug}))
	services, err := catalog.Open(catalog.Config{
		Provided: c.Services,
		Metrics:  catalog.NewMetrics(nil),
		Log:      log,
		Chains:   chain.Host{Detached: new(chain.Detached)},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	policy, _ := fanout.Parse(nil) // the default
	return &gateway.Gateway{Catalog: services, Limits: c.Limits.OrDefault(), Fanout: policy, Log: log, Serving: t.Context()}
}
