package limits

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Account is one request's part of a Ledger. It draws a little more than it needs, so that
// most charges do not touch what all requests share. It is safe for concurrent use.
type Account struct {
	ledger *Ledger // nil if there is no total_memory limit
	used   atomic.Int64
	// granted is what the ledger has counted. It changes under the ledger's lock.
	granted atomic.Int64
	// others counts those who must call Close too, beside the opener.
	others atomic.Int32

	// drawing is held while the account asks the ledger for more, or waits for it.
	drawing sync.Mutex
	waited  time.Duration
	waits   atomic.Int32
	// ended, unless nil, is closed when there is no more reason to wait.
	ended <-chan struct{}

	// isLarge means that the ledger's admission counts it. The ledger's lock guards it.
	isLarge bool
}

// closed is what a closed account has been granted, so that it never draws again.
const closed = math.MaxInt64

// withSlack returns how much to draw for what is used. The least also stands for the
// goroutine and the buffers that every request has.
func withSlack(used int64) int64 { return used + 32<<10 + min(used/8, 1<<20) }

// Spend charges memory that is about to be taken. The charge stands even if it is refused.
func (a *Account) Spend(bytes int) error { return a.cover(a.used.Add(int64(bytes))) }

// Refund takes back a charge for memory that has been let go.
func (a *Account) Refund(bytes int) { a.trim(a.used.Add(-int64(bytes))) }

// cover makes sure that the ledger has counted what is used.
func (a *Account) cover(used int64) error {
	if a.ledger == nil || used <= a.granted.Load() {
		return nil
	}
	a.drawing.Lock()
	defer a.drawing.Unlock()
	return a.ledger.grant(a, withSlack(used))
}

// trim gives back what the account has drawn and is far from needing.
func (a *Account) trim(used int64) {
	wanted := withSlack(max(used, 0))
	if a.ledger != nil && a.granted.Load() > withSlack(wanted) {
		a.ledger.shrink(a, wanted)
	}
}

// Close gives everything back. What is spent afterwards is not counted.
func (a *Account) Close() {
	if a.ledger != nil && a.others.Add(-1) < 0 {
		a.ledger.close(a)
	}
}
