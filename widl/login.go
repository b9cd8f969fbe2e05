package widl

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/guard"
)

// maxAccounts bounds the sets of credentials whose logins one file keeps.
const maxAccounts = 4096

// accountKey is a hash, so that the cache does not hold passwords.
type accountKey [sha256.Size]byte

// logins are the accounts of one site.
type logins = otter.Cache[accountKey, *account]

func newLogins() *logins {
	return otter.Must(&otter.Options[accountKey, *account]{MaximumSize: maxAccounts})
}

// KeepLoginsOf makes the file's services share the logins of one that was bound earlier, from a
// file with the same text. The catalog calls it in a reload, before any call.
func (b bound) KeepLoginsOf(earlier guard.Kind) {
	if other, is := earlier.(bound); is {
		b.site.logins = other.site.logins
	}
}

// account is one set of credentials, and how its latest login ended.
type account struct {
	lock   chan struct{} // held during a login; a channel, so that a cancelled call can stop waiting
	latest atomic.Pointer[session]
}

// session is how one login ended. Each visit takes its own copy of the cookies,
// so what the site sets later stays with that caller.
type session struct {
	cookies []cookieUpdate
	err     error
}

// account finds the visit's account. Visits share one only if their login would send the
// same inputs with the same backend credentials.
func (v *visit) account(ctx context.Context) *account {
	login := v.first.login
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", login.signature.Name, backend.CredentialsOf(ctx).Version())
	for _, name := range login.reads {
		fmt.Fprintf(hash, "%q", v.inputs.Values(name))
	}
	a, _ := v.logins.SetIfAbsent(accountKey(hash.Sum(nil)), &account{lock: make(chan struct{}, 1)})
	return a
}

// renewLogin replaces a session that the site has stopped accepting. A visit does so only once.
func (v *visit) renewLogin(ctx context.Context) error {
	v.renewed = true
	return v.logIn(ctx)
}

// logIn takes up a session other than the one that the visit has.
func (v *visit) logIn(ctx context.Context) (err error) {
	a := v.account(ctx)
	latest := a.latest.Load()
	usable := latest != nil && latest != v.session && latest.err == nil
	if !usable {
		if latest, err = v.replaceSession(ctx, a, latest); err != nil {
			return err
		}
	}
	if latest.err != nil {
		f := fault.From(latest.err)
		f.Message = "the login failed: " + f.Message
		return f
	}
	v.session = latest
	v.jar = newJar(latest.cookies)
	return nil
}

// replaceSession returns the session that follows stale. Calls that wait here share one
// attempt, and its failure too, since many attempts would lock the account.
func (v *visit) replaceSession(ctx context.Context, a *account, stale *session) (*session, error) {
	select {
	case a.lock <- struct{}{}:
		defer func() { <-a.lock }()
	case <-ctx.Done():
		return nil, fault.Ended(ctx)
	}
	if latest := a.latest.Load(); latest != stale {
		return latest, nil // another call logged in while this one waited
	}

	signIn := &visit{site: v.site, first: v.first.login, inputs: v.inputs, jar: newJar(nil)}
	_, err := signIn.run(fanout.Hurry(ctx))
	if err != nil && (ctx.Err() != nil || errors.Is(err, limits.ErrPassed)) {
		return nil, err // this caller's trouble, not the account's
	}
	fresh := &session{cookies: signIn.jar.received}
	if err != nil {
		// Masked now, since the other callers that get it do not know this one's secrets.
		fresh.err = request.From(ctx).Secrets.Redact(err)
	}
	a.latest.Store(fresh)
	return fresh, nil
}
