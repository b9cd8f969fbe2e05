package widl

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	"github.com/weft/weft/internal/request/fault"
)

// These follow a new login. What had been reached meant something only to the old session.
var (
	errRestartChain = errors.New("logged in again, after the first service")
	errRestartPages = errors.New("logged in again, after the first page")
)

// logInAgain answers a page that asks for a login. A visit does so only once. If it returns
// nil, the service may ask for its first page again.
func (v *visit) logInAgain(ctx context.Context, p *prepared, got loaded) error {
	const preamble = "the site asks for a login: "
	if v.lease == nil {
		v.refused = got.request != nil // a login's own form has come back
		return got.again.fault(got.page, preamble)
	}
	if v.renewed {
		return got.again.fault(got.page, preamble)
	}
	if mayLogIn := v.lease.Reject(v.session); !mayLogIn {
		return got.again.fault(got.page, preamble)
	}
	// A step cannot go on from the old session's page, and starting again could write twice.
	if p.isStep() && v.wrote {
		return v.abandonLogin(fault.Backend("the login ended before %s, and the forms before it are not sent twice", p.signature.Name))
	}
	if got.isFirst && v.mayHaveWritten(p, got) {
		return v.abandonLogin(fault.Backend("the login ended after the site may have carried out %s, so that is not sent twice", p.signature.Name))
	}

	v.renewed = true
	if err := v.logIn(ctx); err != nil {
		return err
	}
	if p.previous != nil && !v.wrote {
		return errRestartChain
	}
	return nil
}

// abandonLogin leaves the new login to the next call, and returns why.
func (v *visit) abandonLogin(why error) error {
	v.lease.Forget(v.session)
	v.session = nil
	return why
}

// signInAddress matches the usual addresses of a sign-in page.
var signInAddress = regexp.MustCompile(`(?i)log[-_]?[io]n|sign[-_]?[io]n|\bsso\b|auth(\b|n|ent|oriz)|expired|timeout`)

// mayHaveWritten reports whether a sign-in page may have come after a write, and not in place of one.
// A site answers both with a redirect, so this goes by where that leads.
func (v *visit) mayHaveWritten(p *prepared, got loaded) bool {
	reply := got.page.Reply
	if v.safe || !p.mayWrite() || reply.FirstRedirect == nil {
		return false
	}
	signIn, err := v.first.login.fillAddress(v.inputs)
	isLoginsOwn := err == nil && signIn.Path == reply.FirstRedirect.Path && signIn.Path != got.request.URL.Path
	if isLoginsOwn || signInAddress.MatchString(reply.FirstRedirect.RequestURI()) {
		return false
	}
	// With no form fetched just before, the session has most likely been dead for some time.
	return p.form != nil || reply.Redirects > 1 || reply.Status == http.StatusUnauthorized
}
