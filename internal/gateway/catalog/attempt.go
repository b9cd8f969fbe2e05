package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/service"
)

// attempt is one try, with the service's own timeout, credentials and headers. Its inputs are
// checked and its fault is masked here, so no decorator further out ever sees a credential.
type attempt struct {
	kind    guard.Kind
	name    string
	timeout time.Duration
	headers []Header
	// caller has what is the same for every call.
	caller backend.Caller
}

func newAttempt(kind guard.Kind, settings Settings, visited *backend.Visited) *attempt {
	return &attempt{
		kind:    kind,
		name:    kind.Signature().Name,
		timeout: valueOr(settings.Timeout, 0),
		headers: settings.Headers,
		caller: backend.Caller{
			Credentials: settings.Credentials,
			Safe:        valueOr(settings.Safe, kind.Signature().Safe),
			WritesByGet: !valueOr(settings.Safe, true),
			MTOM:        settings.MTOM,
			WSS:         valueOr(settings.WSS, wss.Policy{}),
			Faults:      settings.Faults,
			Throttle:    settings.Throttle,
			Visited:     visited,

			HasAccountInHeader: slices.ContainsFunc(settings.Headers, Header.isAccount),
		},
	}
}

func (a *attempt) call(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error) {
	return a.callAs(ctx, nil, message, rows)
}

// callAs takes a nil session if the service has no login.
func (a *attempt) callAs(ctx context.Context, s *backend.Session, message service.Message, rows table.Sink) (service.Message, error) {
	caller, err := a.callerFor(ctx, s)
	if err != nil {
		return service.Message{}, err
	}
	ctx, cancel := fanout.Within(ctx, a.timeout, "the service")
	defer cancel()
	reply, err := guard.Serve(backend.WithCaller(ctx, caller), a.kind, message, rows)
	// Again, for a refusal that has come through a service which this one calls.
	return reply, caller.Faults.Apply(err)
}

func (a *attempt) callerFor(ctx context.Context, s *backend.Session) (*backend.Caller, error) {
	login := loginOf(ctx, a.name)
	if s == nil && login == nil && len(a.headers) == 0 {
		return &a.caller, nil
	}
	own, err := headerFor(ctx, a.headers)
	if err != nil {
		return nil, err
	}
	caller := a.caller
	caller.Session = s
	caller.Header = own
	if login != nil && login.header != nil {
		caller.Header = maps.Clone(login.header)
		maps.Copy(caller.Header, own)
	}
	return &caller, nil
}
