package widl

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
)

// maxAccounts bounds the sets of credentials whose logins one file keeps.
const maxAccounts = 4096

type accountKey [sha256.Size]byte

type logins = otter.Cache[accountKey, *account]

func newLogins() *logins {
	return otter.Must(&otter.Options[accountKey, *account]{MaximumSize: maxAccounts})
}

// account is one set of credentials.
type account struct {
	turn   chan struct{} // a lock that a cancelled call can stop waiting for
	latest atomic.Pointer[session]
}

// session is how one login ended. Each visit takes its own copy of the cookies,
// so what the site sets later stays with that caller.
type session struct {
	cookies []receipt
	err     error
}

func (v *visit) account(ctx context.Context) *account {
	login, hash := v.first.login, sha256.New()
	fmt.Fprintf(hash, "%q %p", login.signature.Name, backend.CredentialsOf(ctx))
	for _, name := range login.reads {
		fmt.Fprintf(hash, "%q", v.inputs.Values(name))
	}
	a, _ := v.logins.SetIfAbsent(accountKey(hash.Sum(nil)), &account{turn: make(chan struct{}, 1)})
	return a
}

func (v *visit) renewLogin(ctx context.Context) error {
	v.renewed = true
	return v.logIn(ctx)
}

// logIn takes up a session other than the one that the visit has. Calls that
// wait share one attempt, and its failure too: many would lock the account.
func (v *visit) logIn(ctx context.Context) error {
	a := v.account(ctx)
	before := a.latest.Load()
	latest := before
	if before == nil || before == v.session || before.err != nil {
		select {
		case a.turn <- struct{}{}:
			defer func() { <-a.turn }()
		case <-ctx.Done():
			return fault.Ended(ctx)
		}
		if latest = a.latest.Load(); latest == before {
			signIn := &visit{site: v.site, first: v.first.login, inputs: v.inputs, jar: newJar(nil)}
			_, err := signIn.run(ctx)
			if err != nil && (ctx.Err() != nil || errors.Is(err, limits.ErrPassed)) {
				return err // this caller's trouble, not the account's
			}
			latest = &session{cookies: signIn.jar.received}
			if err != nil {
				// Masked now, since the other callers that get it do not know this one's secrets.
				latest.err = request.From(ctx).Secrets.Redact(err)
			}
			a.latest.Store(latest)
		}
	}
	if latest.err != nil {
		f := fault.From(latest.err)
		f.Message = "the login failed: " + f.Message
		return f
	}
	v.session, v.jar = latest, newJar(latest.cookies)
	return nil
}
