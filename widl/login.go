package widl

import (
	"context"
	"fmt"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/signature/guard"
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

// renewLogin replaces a session that the site has stopped accepting. A visit does so only once.
func (v *visit) renewLogin(ctx context.Context) error {
	v.renewed = true
	return v.logIn(ctx)
}

// logIn takes up a session other than the one that the visit has. The visit gets its own copy of
// the cookies, so what the site sets later stays with that caller.
func (v *visit) logIn(ctx context.Context) error {
	session, err := v.account(ctx).Session(ctx, v.session, func(ctx context.Context) (*backend.Jar, error) {
		signIn := &visit{site: v.site, first: v.first.login, inputs: v.inputs, jar: new(backend.Jar)}
		_, err := signIn.run(ctx)
		return signIn.jar, err
	})
	if err != nil {
		return err
	}
	v.session = session
	v.jar = session.Clone()
	return nil
}
