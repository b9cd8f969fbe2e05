package catalog

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

func TestRetriesWaitAsLongAsAskedIfThereIsTime(t *testing.T) {
	for asked, wantAttempts := range map[string]int{"10": 3, "20": 2, "60": 1} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			busy := kindFunc{service.Signature{Safe: true}, func(context.Context, guard.Call) (service.Message, error) {
				attempts++
				f := fault.Transient(fault.Backend("busy"))
				f.HTTPHeader = &http.Header{"Retry-After": {asked}}
				return service.Message{}, f
			}}
			began := time.Now()
			_, err := decorated(busy, Settings{Retries: new(5)}).Call(begin(t), service.Message{})

			wait, _ := time.ParseDuration(asked + "s")
			f := fault.From(err)
			if attempts != wantAttempts || time.Since(began).Truncate(time.Second) != time.Duration(attempts-1)*wait || f.HTTPHeader.Get("Retry-After") != asked {
				t.Errorf("asked for %s: %d attempts in %s, and %v", asked, attempts, time.Since(began), f)
			}
		})
	}
}

func TestAReplyThatSetsACookieIsNotKept(t *testing.T) {
	for name, wantCalls := range map[string]int{"set-cookie": 2, "Location": 1} {
		calls := 0
		kind := kindFunc{service.Signature{Safe: true}, func(context.Context, guard.Call) (service.Message, error) {
			calls++
			return service.Message{Status: http.StatusCreated, HTTPHeader: http.Header{name: {"v"}}}, nil
		}}
		entry := decorated(kind, Settings{Cache: new(time.Hour)})
		for range 2 {
			if reply, err := entry.Call(begin(t), service.Message{}); err != nil || reply.Status != http.StatusCreated || reply.HTTPHeader[name] == nil {
				t.Errorf("got %v, %v", reply, err)
			}
		}
		if calls != wantCalls {
			t.Errorf("%s: %d calls", name, calls)
		}
	}
}
