package limits

import (
	"sync"
	"time"

	"github.com/weft/weft/internal/request/fault"
)

// Ledger bounds the memory of all requests together, and decides who gives way.
//
// A request may grow only while it leaves some of the limit free, and the larger it is, the
// more it must leave. So large requests are refused while there is still room for small ones.
// If that were all, large ones that grew side by side could all be refused half-way. So the
// largest of them is favoured: it may leave less, and may wait a moment for the others to go.
type Ledger struct {
	mu       sync.Mutex
	limit    int64
	used     int64
	favoured *Account
	// favouredSize is the most that it has asked for.
	favouredSize int64
	// changed, unless nil, is closed when the favoured account should look again.
	changed chan struct{}

	admission admission
	collector collector
}

const (
	// A request must leave free roomFactor times its own size, up to a share of the limit.
	roomFactor    = 16
	usualShare    = 4
	favouredShare = 8

	// maxWait is how long the favoured account may wait, in all.
	maxWait = 2 * time.Second
)

// NewLedger returns a ledger of which nothing is used.
func NewLedger(limit int64) *Ledger { return &Ledger{limit: limit} }

// SetLimit takes nothing from the requests that are running.
func (l *Ledger) SetLimit(limit int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = limit
}

// Usage returns the bytes that requests hold, and the limit. Both are zero for a nil Ledger.
func (l *Ledger) Usage() (used, limit int64) {
	if l == nil {
		return 0, 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.used, l.limit
}

// Open returns an account for memory that is in no request's budget. The caller must call its
// Close. A nil Ledger gives one that refuses nothing.
func (l *Ledger) Open() *Account { return &Account{ledger: l} }

// grant raises an account to a size, or refuses. The caller holds the account's lock.
func (l *Ledger) grant(a *Account, size int64) error {
	before := a.granted.Load()
	answer := l.ask(a, size)
	if answer.changed != nil && a.waited < maxWait {
		a.waits.Add(1)
		began := time.Now()
		answer = l.wait(a, size, answer)
		a.waited += time.Since(began)
	}
	if !answer.isGranted {
		return refusal(answer.limit)
	}
	l.collector.beforeGrowing(before, size, answer.limit)
	return nil
}

// Refusal returns the fault for a request that the ledger has no room for.
func (l *Ledger) Refusal() error {
	_, limit := l.Usage()
	return refusal(limit)
}

func refusal(limit int64) error {
	return fault.Because(ErrPassed, Busy("the gateway is at its total_memory limit of %s", Size(limit)))
}

// answer is what the ledger says to an account that wants to grow.
type answer struct {
	isGranted bool
	limit     int64
	// changed is nil unless the account may wait, and ask again.
	changed <-chan struct{}
}

func (l *Ledger) ask(a *Account, size int64) answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	granted := answer{isGranted: true, limit: l.limit}
	refused := answer{limit: l.limit}
	more := size - a.granted.Load()
	if more <= 0 {
		return granted // another branch of the request has asked meanwhile
	}
	becomesLarge := !a.isLarge && size >= max(l.limit/usualShare/roomFactor, largeAccount)
	couldEverFit := size <= l.limit-l.limit/favouredShare
	if !couldEverFit || becomesLarge && !l.admission.hasRoom() {
		return refused
	}

	if !l.leavesRoom(size, more, usualShare) {
		if !l.favour(a, size) {
			l.giveWay(a)
			return refused
		}
		if !l.leavesRoom(size, more, favouredShare) {
			l.wake()
			l.changed = make(chan struct{})
			refused.changed = l.changed
			return refused
		}
	}
	if becomesLarge {
		a.isLarge = true
		l.admission.count++
	}
	l.used += more
	a.granted.Add(more)
	return granted
}

// leavesRoom reports whether an account can grow by more, to a size, and leave free what it must.
func (l *Ledger) leavesRoom(size, more, share int64) bool {
	room := min(roomFactor*min(size, l.limit/roomFactor), l.limit/share)
	return l.used+more+room <= l.limit
}

func (l *Ledger) giveWay(a *Account) {
	if a.isLarge {
		a.isLarge = false
		l.admission.cut()
	}
}

// favour makes an account the favoured one, unless a larger one is.
func (l *Ledger) favour(a *Account, size int64) bool {
	if l.favoured != a && size <= l.favouredSize {
		return false
	}
	if l.favoured != a {
		l.wake()
	}
	l.favoured = a
	l.favouredSize = size
	return true
}

// wait asks again whenever something has changed, for as long as that may help.
func (l *Ledger) wait(a *Account, size int64, last answer) answer {
	timeout := time.NewTimer(maxWait - a.waited)
	defer timeout.Stop()
	for last.changed != nil {
		select {
		case <-last.changed:
			last = l.ask(a, size)
		case <-timeout.C:
			return last
		case <-a.ended:
			return last
		}
	}
	return last
}

func (l *Ledger) wake() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *Ledger) shrink(a *Account, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if granted := a.granted.Load(); granted != closed && granted > size {
		l.used -= granted - size
		a.granted.Store(size)
		l.wake()
	}
}

func (l *Ledger) close(a *Account) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if granted := a.granted.Swap(closed); granted != closed {
		l.used -= granted
	}
	if a.isLarge {
		a.isLarge = false
		l.admission.finished()
	}
	if l.favoured == a {
		l.favoured = nil
		l.favouredSize = 0
	}
	l.wake()
}
