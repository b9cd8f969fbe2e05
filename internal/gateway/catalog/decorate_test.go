package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

// kindFunc is a kind of service that does no checking or masking of its own.
type kindFunc struct {
	signature service.Signature
	answer    func(context.Context, guard.Call) (service.Message, error)
}

func (k kindFunc) Signature() service.Signature { return k.signature }

func (k kindFunc) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	return k.answer(ctx, call)
}

func decorated(kind guard.Kind, settings Settings) *Entry {
	e := &Entry{state: newState(settings)}
	e.decorate(kind, settings, &Config{Metrics: NewMetrics(nil), routing: new(routing)}, nil)
	return e
}

func TestNobodyWhoWaitsOnACallIsShownItsCredential(t *testing.T) {
	kept := otter.Must(&otter.Options[cacheKey, keptReply]{})
	synctest.Test(t, func(t *testing.T) {
		answer := make(chan struct{})
		var calls atomic.Int64
		quoting := kindFunc{service.Signature{Name: "c", Verbatim: true}, func(context.Context, guard.Call) (service.Message, error) {
			calls.Add(1)
			<-answer
			f := fault.Because(errors.New("sent token-12345"), fault.Backend("bad token-12345"))
			f.Detail = service.Text("token-12345")
			return service.Message{}, f
		}}
		settings := Settings{Credentials: backend.NewCredentials(&auth.Bearer{Secret: "token-12345"}, "")}
		c := &cache{next: newAttempt(quoting, settings, nil).call, isVerbatim: true, replies: &replies{kept: kept}, count: func(string) {}}

		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				_, err := c.call(begin(t), service.Message{}, nil)
				f := fault.From(err)
				if got := fmt.Sprint(f.Message, ", ", f.Cause, ", ", f.Detail); got != "bad [redacted], sent [redacted], [redacted]" {
					t.Error(got)
				}
			})
		}
		synctest.Wait()
		close(answer)
		callers.Wait()
		if calls.Load() != 1 {
			t.Errorf("%d calls, so nobody has waited", calls.Load())
		}
	})
}

type noRows struct{ table.Sink }

func TestASinkIsWithheldFromACallThatIsKeptOrRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		settings Settings
		want     bool
	}{
		"plain":   {Settings{Timeout: new(time.Minute), Params: map[string]string{"a": "1"}, Breaker: &Breaker{Failures: 1}}, true},
		"cached":  {Settings{Cache: new(time.Minute)}, false},
		"retried": {Settings{Retries: new(1)}, false},
	} {
		var isOffered bool
		kind := kindFunc{service.Signature{Safe: true}, func(_ context.Context, call guard.Call) (service.Message, error) {
			isOffered = call.Rows != nil
			return service.Message{}, nil
		}}
		if _, err := decorated(kind, c.settings).Stream(begin(t), service.Message{}, noRows{}); err != nil || isOffered != c.want {
			t.Errorf("%s: offered is %t, %v", name, isOffered, err)
		}
	}
}

func TestRetriesAndTheBreaker(t *testing.T) {
	down := fault.Transient(fault.Backend("down"))
	for name, c := range map[string]struct {
		settings Settings
		isSafe   bool
		failure  error
		attempts int
		status   int
	}{
		"safe":        {Settings{Retries: new(2)}, true, down, 3, 502},
		"unsafe":      {Settings{Retries: new(2)}, false, down, 1, 502},
		"lasting":     {Settings{Retries: new(2)}, true, fault.Backend("no"), 1, 502},
		"breaker":     {Settings{Retries: new(5), Breaker: &Breaker{Failures: 2, OpenFor: time.Hour}}, true, down, 2, 503},
		"out of time": {Settings{Retries: new(100)}, true, down, -1, 504},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			kind := kindFunc{service.Signature{Name: "s", Safe: c.isSafe}, func(context.Context, guard.Call) (service.Message, error) {
				attempts++
				return service.Message{}, c.failure
			}}
			_, err := decorated(kind, c.settings).Call(begin(t), service.Message{})
			f := fault.From(err)
			if f.Status != c.status || f.Service != "s" || c.attempts > 0 && attempts != c.attempts {
				t.Errorf("%s: %d attempts, and %+v", name, attempts, f)
			}
		})
	}
}

func TestTheSignatureOfAServiceInGoIsChecked(t *testing.T) {
	tree := make([]service.Field, 2)
	tree[0] = service.Field{Name: "label", Type: service.String}
	tree[1] = service.Field{Name: "branch", Fields: tree}
	for want, signature := range map[string]service.Signature{
		"<nil>":                       {Outputs: tree},
		`field a has the type ""`:     {Inputs: []service.Field{{Name: "a"}}},
		`field b has the type "text"`: {Outputs: []service.Field{{Name: "a", Fields: []service.Field{{Name: "b", Type: "text"}}}}},
		"its type must be document":   {Inputs: tree},
		"each must be an element":     {Inputs: []service.Field{{Name: "a", Type: service.Document, Fields: []service.Field{{Name: "@b", Type: service.Int}}}}},
		"has no name":                 {Outputs: []service.Field{{Type: service.Int}}},
		"is not an XML name":          {Root: "a b"},
	} {
		signature.Name = "s"
		if got := fmt.Sprint(checkSignature(signature)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
