package limits

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request/fault"
)

const (
	mebibyte   = 1 << 20
	testLedger = 256 * mebibyte
)

func spend(t *testing.T, ledger *Ledger, bytes int) *Account {
	t.Helper()
	a := ledger.Open()
	if err := a.Spend(bytes); err != nil {
		t.Fatalf("%d bytes: %v", bytes, err)
	}
	return a
}

func used(ledger *Ledger) int64 {
	bytes, _ := ledger.Usage()
	return bytes
}

// fill opens accounts of one size until one is refused.
func fill(ledger *Ledger, size int) (accounts []*Account, refusal error) {
	for {
		a := ledger.Open()
		if err := a.Spend(size); err != nil {
			a.Close()
			return accounts, err
		}
		accounts = append(accounts, a)
	}
}

func TestSmallRequestsGoOnWhenLargeOnesAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ledger := NewLedger(testLedger)
		start := time.Now()
		large, err := fill(ledger, 5*mebibyte)
		f := fault.From(err)
		isNamed := f.Message == "the gateway is at its total_memory limit of 256 MiB"
		if !isNamed || f.Status != http.StatusServiceUnavailable || f.HTTPHeader.Get("Retry-After") == "" || !errors.Is(err, ErrPassed) {
			t.Errorf("the refusal is %+v", f)
		}
		if waited := time.Since(start); waited > 0 {
			t.Errorf("the refusal took %s", waited)
		}
		small, _ := fill(ledger, 2<<10)
		if len(large) < 30 || len(small) < 1000 || used(ledger) > testLedger {
			t.Errorf("%d large and %d small ones hold %d", len(large), len(small), used(ledger))
		}
		for _, a := range slices.Concat(large, small) {
			a.Close()
		}
		if used(ledger) != 0 {
			t.Errorf("%d bytes were not given back", used(ledger))
		}
	})
}

func TestOfManyThatGrowSideBySideSomeFinish(t *testing.T) {
	for _, size := range []int{20, 70, 220} {
		synctest.Test(t, func(t *testing.T) {
			ledger := NewLedger(testLedger)
			var finished atomic.Int64
			var requests sync.WaitGroup
			for range 60 {
				requests.Go(func() {
					a := ledger.Open()
					defer a.Close()
					defer time.Sleep(10 * time.Millisecond) // a refused request takes a moment to let go
					for range size {
						if a.Spend(mebibyte) != nil {
							return
						}
						if used(ledger) > testLedger {
							t.Error("the limit was passed")
						}
						time.Sleep(time.Millisecond)
					}
					finished.Add(1)
				})
			}
			requests.Wait()
			if finished.Load() == 0 || used(ledger) != 0 || ledger.admission.count != 0 {
				t.Errorf("of %d MiB, %d finished, and %d bytes in %d are left", size, finished.Load(), used(ledger), ledger.admission.count)
			}
		})
	}
}

func TestTheLargestWaitsOnlyBrieflyAndOnlyIfItCouldFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ledger := NewLedger(testLedger)
		spend(t, ledger, 100*mebibyte)
		for size, want := range map[int]time.Duration{200 * mebibyte: maxWait, 250 * mebibyte: 0} {
			a := ledger.Open()
			start := time.Now()
			first := a.Spend(size)
			second := a.Spend(1)
			if first == nil || second == nil || time.Since(start) != want {
				t.Errorf("%d: %v and %v after %s", size, first, second, time.Since(start))
			}
			a.Close()
		}
	})
}

func TestFewerLargeOnesAreLetInWhileTheyCrowdEachOtherOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ledger := NewLedger(testLedger)
		spend(t, ledger, 5*mebibyte)
		loser := spend(t, ledger, 5*mebibyte)
		winner := spend(t, ledger, 200*mebibyte)
		if loser.Spend(10*mebibyte) == nil {
			t.Fatal("both have grown")
		}
		loser.Close()
		winner.Close()

		crowded, _ := fill(ledger, 5*mebibyte)
		spend(t, ledger, 2*mebibyte)
		time.Sleep(crowdingLasts)
		later, _ := fill(ledger, 5*mebibyte)
		if len(crowded) != 1 || len(later) < 30 {
			t.Errorf("%d were let in at once, and %d later", len(crowded), len(later))
		}
	})
}

func TestABudgetGivesBackWhatItRefundsAndTheRestAtItsEnd(t *testing.T) {
	ledger := NewLedger(testLedger)
	budget := NewBudget(Limits{TotalMemory: ledger})
	scratch := budget.Scratch()
	if err := errors.Join(budget.Spend(mebibyte), scratch.Spend(50*mebibyte)); err != nil || used(ledger) < 51*mebibyte {
		t.Fatal(err, used(ledger))
	}
	scratch.RefundAll()
	if held := used(ledger); held < mebibyte || held > 2*mebibyte {
		t.Errorf("%d held after the refund", held)
	}

	release := budget.Retain()
	budget.Close()
	if used(ledger) < mebibyte {
		t.Error("what is retained has been given back")
	}
	release()
	if err := budget.Spend(10 * mebibyte); err != nil || used(ledger) != 0 {
		t.Errorf("after its end: %v, and %d held", err, used(ledger))
	}
}
