// Package logins lets calls share a login to a backend, and renew it once for all of them.
//
// [Accounts] finds an [Account] by all that its login would send, so one caller never gets
// another's session. [Account.Session] then logs in only if it has to.
package logins

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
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

// Account is one set of credentials, and how its latest login ended.
type Account[S any] struct {
	lock   chan struct{} // held during a login; a channel, so that a cancelled call can stop waiting
	latest atomic.Pointer[outcome[S]]
}

type outcome[S any] struct {
	session *S
	err     error
}

// Session returns the latest session, unless that is the stale one, which may be nil. Then it
// calls logIn. Calls that wait for a login share its failure too, since many attempts would lock the account.
func (a *Account[S]) Session(ctx context.Context, stale *S, logIn func(context.Context) (*S, error)) (*S, error) {
	latest := a.latest.Load()
	if latest != nil && latest.err == nil && latest.session != stale {
		return latest.session, nil
	}
	latest, err := a.replace(ctx, latest, logIn)
	if err != nil {
		return nil, err
	}
	if latest.err != nil {
		f := fault.From(latest.err)
		f.Message = "the login failed: " + f.Message
		return nil, f
	}
	return latest.session, nil
}

// Forget makes the next call log in, unless one has done so since the stale session.
func (a *Account[S]) Forget(stale *S) {
	if latest := a.latest.Load(); latest != nil && latest.session == stale {
		a.latest.CompareAndSwap(latest, nil)
	}
}

// replace returns the outcome that follows an earlier one.
func (a *Account[S]) replace(ctx context.Context, earlier *outcome[S], logIn func(context.Context) (*S, error)) (*outcome[S], error) {
	select {
	case a.lock <- struct{}{}:
		defer func() { <-a.lock }()
	case <-ctx.Done():
		return nil, fault.Ended(ctx)
	}
	if latest := a.latest.Load(); latest != earlier && latest != nil {
		return latest, nil // another call logged in while this one waited
	}
	session, err := logIn(fanout.Hurry(ctx))
	if err != nil && (ctx.Err() != nil || errors.Is(err, limits.ErrPassed)) {
		return nil, err // this caller's trouble, not the account's
	}
	fresh := &outcome[S]{session: session}
	if err != nil {
		// Masked now, since the other callers that get it do not know this one's secrets.
		fresh.err = request.From(ctx).Secrets.Redact(err)
	}
	a.latest.Store(fresh)
	return fresh, nil
}
