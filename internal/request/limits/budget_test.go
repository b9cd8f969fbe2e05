package limits

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

func TestEachLimitAllowsItsValueAndNamesItself(t *testing.T) {
	for want, use := range map[string]func(b *Budget, n int) error{
		"memory limit of 3 B": func(b *Budget, _ int) error { return b.Spend(1) },
		"calls limit of 3":    func(b *Budget, _ int) error { return b.CountBackendCall() },
		"the calls limit":     func(b *Budget, _ int) error { return b.CountServiceCall(1) },
		"nesting limit of 3":  func(b *Budget, n int) error { return b.CountServiceCall(n) },
	} {
		b := NewBudget(Limits{Memory: 3, Calls: 3, Nesting: 3})
		for n := 1; n <= 3; n++ {
			if err := use(b, n); err != nil {
				t.Errorf("%s: at %d: %v", want, n, err)
			}
		}
		err := use(b, 4)
		if !errors.Is(err, ErrPassed) || fault.From(err).Status != http.StatusUnprocessableEntity || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCallsOfServicesAndOfBackendsAreCountedApart(t *testing.T) {
	b := NewBudget(Limits{Calls: 1})
	if err := errors.Join(b.CountServiceCall(1), b.Scratch().CountBackendCall()); err != nil || b.BackendCalls() != 1 {
		t.Error(b.BackendCalls(), err)
	}
}

func TestNestedScratchBudgetsRefundEachByteOnce(t *testing.T) {
	b := NewBudget(Limits{Memory: 1000})
	outer := b.Scratch()
	inner := outer.Scratch()
	sibling := outer.Scratch()
	if err := errors.Join(b.Spend(1), outer.Spend(20), inner.Spend(300), sibling.Spend(400)); err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		refund func()
		left   int64
	}{{inner.RefundAll, 579}, {inner.RefundAll, 579}, {outer.RefundAll, 999}} {
		step.refund()
		if left := b.MemoryLeft(); left != step.left {
			t.Errorf("after refund %d, %d bytes are left and not %d", i, left, step.left)
		}
	}
}

func TestParallelSpendersNeverPassTheLimitTogether(t *testing.T) {
	b := NewBudget(Limits{Memory: 500})
	var allowed atomic.Int64
	var spenders sync.WaitGroup
	for range 100 {
		spenders.Go(func() {
			if b.Scratch().Spend(10) == nil {
				allowed.Add(1)
			}
		})
	}
	spenders.Wait()
	if allowed.Load() != 50 {
		t.Errorf("%d were allowed", allowed.Load())
	}
}

func TestLentTreesEndAtTheReleaseUnlessTheyOutliveIt(t *testing.T) {
	for name, c := range map[string]struct {
		through func(*Budget) *Budget
		want    error
	}{
		"lent":    {func(b *Budget) *Budget { return b }, xmltree.ErrReleased},
		"scratch": {(*Budget).Scratch, nil},
		"outlives": {func(b *Budget) *Budget {
			b.Scratch().Outlive()
			return b
		}, nil},
	} {
		b := NewBudget(Limits{})
		release := b.Lend()
		document, err := xmltree.ParseString("<a/>", c.through(b).ReplyXML())
		if err != nil {
			t.Fatal(err)
		}
		tree := document.Fragment()
		release()
		if _, err := tree.Nodes(xmltree.Unmetered); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestATimeoutNamesWhatWasSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer, cancel := Within(t.Context(), time.Minute, "the request")
		defer cancel()
		unbounded, _ := Within(outer, 0, "nothing")
		inner, cancel := Within(outer, time.Second, "the service")
		defer cancel()

		<-unbounded.Done()
		for ctx, want := range map[context.Context]string{inner: "the service passed its timeout of 1s", unbounded: "the request passed its timeout of 1m0s"} {
			if f := fault.Ended(ctx); f.Message != want || f.Status != http.StatusGatewayTimeout || !f.Transient {
				t.Errorf("got %+v, want %s", f, want)
			}
		}
	})
}
