package logins

import (
	"context"
	"errors"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
)

// refusalMemory is how long credentials that a backend has refused are not tried again.
// A stale password would otherwise lock its account within a few calls.
const refusalMemory = time.Minute

// Lease is one call's use of a login.
type Lease[S any] struct {
	account *Account[S]
	login   *login[S]
	// knownFailure is the account's from before the call. The call shares any later one.
	knownFailure *failure
}

// failure is a login that did not work.
type failure struct {
	err error
	// until is when the next may be tried.
	until time.Time
}

func (f *failure) fault() error {
	own := fault.From(f.err)
	own.Message = "the login failed: " + own.Message
	return own
}

// refusal is the error of [Refused].
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Refused marks the error of a login as the backend's verdict on the credentials.
func Refused(err error) error { return refusal{err} }

// Session returns the login's session, unless that is the stale one, which may be nil. Then it
// calls logIn. Calls that wait for a login share its failure too, since many attempts would lock the account.
func (l *Lease[S]) Session(ctx context.Context, stale *S, logIn func(context.Context) (*S, error)) (*S, error) {
	if session := l.login.session.Load(); session != nil && session != stale {
		return session, nil
	}
	select {
	case l.account.lock <- struct{}{}:
		defer func() { <-l.account.lock }()
	case <-ctx.Done():
		return nil, fault.Ended(ctx)
	}
	l.Forget(stale)
	if session := l.login.session.Load(); session != nil {
		return session, nil // another call logged in while this one waited
	}
	if f := l.account.failure.Load(); f != nil && (f != l.knownFailure || time.Now().Before(f.until)) {
		return nil, f.fault()
	}

	session, err := logIn(fanout.Hurry(ctx))
	if err != nil {
		return nil, l.fail(ctx, err)
	}
	l.account.failure.Store(nil)
	l.account.lastLogin.Store(new(time.Now()))
	l.login.isUntried.Store(true)
	l.login.session.Store(session)
	return session, nil
}

// fail keeps the error of a login for the calls that would try the same.
func (l *Lease[S]) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, limits.ErrPassed) {
		return err // this caller's trouble, not the account's
	}
	// Masked now, since the other callers that get it do not know this one's secrets.
	f := &failure{err: request.From(ctx).Secrets.Redact(err)}
	if _, isRefusal := errors.AsType[refusal](err); isRefusal {
		f.until = time.Now().Add(refusalMemory)
	}
	l.account.failure.Store(f)
	l.knownFailure = f
	return f.fault()
}

// Forget makes the next call log in, unless one has done so since the stale session.
func (l *Lease[S]) Forget(stale *S) { l.login.session.CompareAndSwap(stale, nil) }

// Prove says that the backend has accepted the session.
func (l *Lease[S]) Prove() {
	l.login.isUntried.Store(false)
	l.account.duds.Store(0)
}

// Reject says that the backend has turned a session away, and reports whether a new login may help.
// For a while it will not, after two logins that seemed to work and whose sessions never did.
func (l *Lease[S]) Reject(session *S) (mayLogIn bool) {
	if l.login.session.Load() == session && l.login.isUntried.Swap(false) {
		l.account.duds.Add(1)
	}
	return l.account.duds.Load() < 2 || time.Since(*l.account.lastLogin.Load()) >= refusalMemory
}

// Return ends a lease from [Account.Borrow]. The next borrower gets the session, or logs in if it is nil.
func (l *Lease[S]) Return(session *S) {
	l.login.session.Store(session)
	l.account.takeBack(l.login)
}
