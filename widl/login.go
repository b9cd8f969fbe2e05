package widl

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/source"
)

// KeepLoginsOf makes the file's services share the logins of one that was bound earlier, from a
// file with the same text. The catalog calls it in a reload, before any call.
func (b bound) KeepLoginsOf(earlier guard.Kind) {
	if other, is := earlier.(bound); is {
		b.site.logins = other.site.logins
	}
}

// account finds the visit's account. Visits share one only if their login would send the
// same inputs with the same backend credentials and headers.
func (v *visit) account(ctx context.Context) *logins.Account[backend.Jar] {
	login := v.first.login
	credentials := fmt.Appendf(nil, "%q %q", login.signature.Name, backend.Identity(ctx))
	for _, name := range login.reads {
		credentials = fmt.Appendf(credentials, "%q", v.inputs.Values(name))
	}
	return v.logins.Find(credentials)
}

// sharedLogin is the operation's logins for LOGINS="shared".
const sharedLogin = 0

// logins reads the attribute LOGINS.
func (c *compiler) logins(v source.Value) int {
	text := strings.TrimSpace(v.Text)
	if !v.Given() {
		return 1
	}
	if strings.EqualFold(text, "shared") {
		return sharedLogin
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		c.ValueErrorf(v, 0, `LOGINS must be a number from 1 up, or "shared"`)
	}
	return count
}

// hasOwnLogin reports whether the visit has a login that no other call may use meanwhile.
func (v *visit) hasOwnLogin() bool { return v.lease != nil && v.first.login.logins != sharedLogin }

// takeLogin waits for a login, and logs in if that has no session.
func (v *visit) takeLogin(ctx context.Context) (err error) {
	account := v.account(ctx)
	if most := v.first.login.logins; most == sharedLogin {
		v.lease = account.Share()
	} else if v.lease, err = account.Borrow(ctx, most, 2*v.pace.usual()); err != nil {
		return err
	}
	v.loginTaken = time.Now()
	return v.logIn(ctx)
}

// returnLogin hands the visit's own login to the next call.
func (v *visit) returnLogin() {
	if !v.hasOwnLogin() {
		return
	}
	v.pace.note(time.Since(v.loginTaken))
	// What the site does late with an abandoned request must not show on the next caller's pages.
	if v.session == nil || v.inDoubt {
		v.lease.Return(nil)
		return
	}
	v.lease.Return(v.session.Renewed(v.jar))
}

// pace is how long the calls of one service hold a login. It rises at once, and falls slowly.
type pace struct{ nanoseconds atomic.Int64 }

func (p *pace) usual() time.Duration { return time.Duration(p.nanoseconds.Load()) }

// note may lose one of two calls that end together, which an estimate can bear.
func (p *pace) note(held time.Duration) {
	p.nanoseconds.Store(int64(max(held, (3*p.usual()+held)/4)))
}

// logIn takes up a session other than the one that the visit has. The visit gets its own copy of
// the cookies, so what the site sets later stays with that caller.
func (v *visit) logIn(ctx context.Context) (err error) {
	v.session, err = v.lease.Session(ctx, v.session, func(ctx context.Context) (*backend.Jar, error) {
		signIn := &visit{site: v.site, first: v.first.login, inputs: v.inputs, jar: new(backend.Jar)}
		_, err := signIn.run(ctx)
		// A STATUS such as 503 is how an author marks a page that is no verdict on the credentials.
		if err != nil && signIn.refused && !isOutage(fault.From(err).Status) {
			err = logins.Refused(err)
		}
		return signIn.jar, err
	})
	if err != nil {
		return err
	}
	v.jar = v.session.Clone()
	v.inDoubt = false
	return nil
}

func isOutage(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusBadGateway
}
