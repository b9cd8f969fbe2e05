// Package logins keeps the logins to a backend, so that calls need not each make one.
//
// [Accounts] finds an [Account] by all that its login would send, so one caller never gets
// another's session. A call then takes a [Lease]: [Account.Share] gives it the login that all
// calls use at once, and [Account.Borrow] one that it has to itself. [Lease.Session] logs in
// only if it has to. Start reading there, in lease.go.
package logins

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
)

// maxAccounts bounds the sets of credentials whose logins are kept.
const maxAccounts = 4096

// Accounts keeps what logins give, which is an S. It is safe for concurrent use.
type Accounts[S any] struct {
	// The key is a hash, so that this does not hold passwords.
	byKey *otter.Cache[[sha256.Size]byte, *Account[S]]
}

// New returns accounts of which none has logged in.
func New[S any]() *Accounts[S] {
	return &Accounts[S]{otter.Must(&otter.Options[[sha256.Size]byte, *Account[S]]{MaximumSize: maxAccounts})}
}

// Find returns the account of some credentials, which may be any text that tells them from others.
func (all *Accounts[S]) Find(credentials []byte) *Account[S] {
	a, _ := all.byKey.SetIfAbsent(sha256.Sum256(credentials), &Account[S]{lock: make(chan struct{}, 1)})
	return a
}

// Account is one set of credentials, and its logins.
type Account[S any] struct {
	// lock is held during a login, so that a wrong password is tried once however many calls
	// have come. It is a channel, so that a cancelled call can stop waiting.
	lock chan struct{}
	// failure is that of the latest login, or nil.
	failure atomic.Pointer[failure]
	// duds counts the sessions in a row that the backend has turned away at their first use.
	duds      atomic.Int64
	lastLogin atomic.Pointer[time.Time]

	shared login[S]

	mu sync.Mutex
	// places has one for each login that may be borrowed. The first to wait is the first to go.
	places *semaphore.Weighted
	// idle is a stack, so that a second login is made only when calls overlap.
	idle []*login[S]
}

// login is one that the account has, or will have.
type login[S any] struct {
	session atomic.Pointer[S] // nil until it has logged in
	// isUntried means that the backend has neither accepted the session nor turned it away.
	isUntried atomic.Bool
}

// Share returns the login that all calls use at once.
func (a *Account[S]) Share() *Lease[S] {
	return &Lease[S]{account: a, login: &a.shared, knownFailure: a.failure.Load()}
}

// Borrow waits for a login that no other call is using. The account has up to most of them,
// which must be the same in every call. The caller must call [Lease.Return].
//
// It stops waiting when less time is left than the call needs, but never before half has gone.
// Otherwise a long queue would start every call just in time to be cut off after its write.
func (a *Account[S]) Borrow(ctx context.Context, most int, needed time.Duration) (*Lease[S], error) {
	lease := &Lease[S]{account: a, knownFailure: a.failure.Load()}
	a.mu.Lock()
	if a.places == nil {
		a.places = semaphore.NewWeighted(int64(most))
	}
	a.mu.Unlock()

	if !a.places.TryAcquire(1) {
		if err := a.waitForPlace(ctx, needed); err != nil {
			return nil, err
		}
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if last := len(a.idle) - 1; last >= 0 {
		lease.login = a.idle[last]
		a.idle = a.idle[:last]
	} else {
		lease.login = new(login[S])
	}
	return lease, nil
}

func (a *Account[S]) waitForPlace(ctx context.Context, needed time.Duration) (err error) {
	ctx, span := tracing.Start(ctx, "wait for login")
	defer func() { tracing.End(ctx, span, err) }()
	resume := fanout.Pause(ctx)
	defer resume()

	waiting := ctx
	if deadline, has := ctx.Deadline(); has {
		var cancel context.CancelFunc
		waiting, cancel = context.WithDeadline(ctx, deadline.Add(-min(needed, time.Until(deadline)/2)))
		defer cancel()
	}
	if a.places.Acquire(waiting, 1) == nil {
		return nil
	}
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return fault.Ended(ctx)
	}
	// Nothing was sent, and this says nothing of the backend's health.
	f := fault.New(http.StatusGatewayTimeout, "the call's time ran out while other calls were using its login, and nothing was sent")
	return fault.Because(backend.ErrThrottled, f)
}

func (a *Account[S]) takeBack(l *login[S]) {
	a.mu.Lock()
	a.idle = append(a.idle, l)
	a.mu.Unlock()
	a.places.Release(1)
}
