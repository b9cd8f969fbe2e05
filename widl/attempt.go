package widl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
)

// move is a request that follows from a page, or that starts a service.
type move struct {
	*page.Submission
	from *page.Page // nil at the start
}

// loaded is a page, and what came of it.
type loaded struct {
	page *page.Page
	reading
	// request is the one that got it, before any redirect.
	request *page.Submission
	// isFirst means that the request is the service's own, and not one for a later page.
	isFirst bool
}

// pageBackoff is the wait before a page is asked for again, unless a condition gives one.
var pageBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 1600 * time.Millisecond}

// loadWithRetries gets a page, the first if next is nil, until it is one that the binding
// takes or refuses: not a call to log in or to try again.
func (v *visit) loadWithRetries(ctx context.Context, p *prepared, next *move) (got loaded, err error) {
	ended := pageBackoff.Do(ctx, func(retries int) retry.Decision {
		var mayRetry bool
		got, mayRetry, err = v.attemptLoggedIn(ctx, p, next)
		if err != nil {
			asked, hasTime := backend.RetryAfter(ctx, err)
			return retry.Decision{Retry: mayRetry && hasTime && retries < p.retries, Wait: asked}
		}
		if got.again == nil {
			return retry.Decision{}
		}
		err = got.again.fault(got.page, fmt.Sprintf("after %d retries: ", retries))
		allowed := got.again.retries
		if allowed < 0 {
			allowed = cmp.Or(p.retries, defaultRetries)
		}
		return retry.Decision{Retry: retries < allowed, Wait: got.again.wait}
	})
	return got, cmp.Or(ended, err)
}

// attemptLoggedIn is attempt, made again after a new login if the site asks for one.
// With an error, mayRetry says whether asking for the page again is safe and may help.
func (v *visit) attemptLoggedIn(ctx context.Context, p *prepared, next *move) (_ loaded, mayRetry bool, _ error) {
	for {
		got, err := v.attempt(ctx, p, next)
		if err != nil {
			mayRetry = fault.From(err).Transient && (v.safe || errors.Is(err, backend.ErrNotSent))
			return got, mayRetry, err
		}
		if got.again == nil || got.again.kind != onLogin {
			return got, false, nil
		}
		if err := v.logInAgain(ctx, p, got); err != nil {
			return got, false, err
		}
		if next != nil {
			return got, false, errRestartPages
		}
	}
}

// unauthorized stands for a Login condition when the status is 401.
var unauthorized = &condition{kind: onLogin, reasonText: "it answered 401 Unauthorized"}

// attempt fetches a page once and has the binding read it.
func (v *visit) attempt(ctx context.Context, p *prepared, next *move) (got loaded, err error) {
	v.refused = false
	isFirst := next == nil
	if isFirst {
		next, got, err = v.opening(ctx, p)
		if next == nil {
			return got, err
		}
		next.Submission = p.output.paging.numbered(next.Submission, 0)
	}

	got.request = next.Submission
	got.isFirst = isFirst
	if got.page, err = v.fetch(ctx, p, *next); err != nil {
		return got, err
	}
	reply := got.page.Reply
	if reply.Status == http.StatusUnauthorized && v.first.login != nil {
		got.again = unauthorized
		return got, nil
	}
	got.reading, err = p.output.read(got.page, reply.StatusFault(), !isFirst, request.From(ctx).Budget)
	v.refused = err != nil && !fault.IsTransient(reply.StatusFault())
	return got, err
}

// opening returns the request for a service's first page. With a FORM, that is the form's
// submission. If the page that should have the form calls for another attempt, it is nil.
func (v *visit) opening(ctx context.Context, p *prepared) (*move, loaded, error) {
	switch {
	case p.follow != nil:
		from := p.previous.page.Under(ctx)
		target, err := from.Target(p.follow)
		if err != nil {
			return nil, loaded{}, lacks(from, "link to FOLLOW", p.follow, err)
		}
		return &move{Submission: p.submissionTo(target), from: from}, loaded{}, nil
	case p.form == nil:
		return &move{Submission: p.submissionTo(p.url)}, loaded{}, nil
	case p.isStep():
		next, err := v.fillForm(ctx, p, p.previous.page.Under(ctx))
		return next, loaded{}, err
	}

	current, err := v.fetch(ctx, p, move{Submission: page.Get(p.url)})
	if err != nil {
		return nil, loaded{}, err
	}
	if current.Reply.Status == http.StatusUnauthorized && v.first.login != nil {
		return nil, loaded{page: current, reading: reading{again: unauthorized}}, nil
	}
	return v.formOn(ctx, p, current)
}

// formOn is the rest of opening, for a page that has been fetched for its form.
//
// It tests the Login conditions first, or the sign-in form could be taken for the one that
// was meant. The others describe the page after the form, so they only get to explain why
// there is no form.
func (v *visit) formOn(ctx context.Context, p *prepared, current *page.Page) (*move, loaded, error) {
	cond, err := p.output.firstMet(current, onLogin)
	if cond != nil || err != nil {
		return nil, loaded{page: current, reading: reading{again: cond}}, err
	}

	formErr := current.Reply.StatusFault()
	if formErr == nil {
		var next *move
		if next, formErr = v.fillForm(ctx, p, current); formErr == nil {
			return next, loaded{}, nil
		}
	}

	cond, err = p.output.firstMet(current, onFailure, onRetry)
	switch {
	case cond == nil:
		return nil, loaded{}, cmp.Or(err, formErr)
	case cond.kind == onFailure:
		return nil, loaded{}, cond.fault(current, "")
	}
	return nil, loaded{page: current, reading: reading{again: cond}}, nil
}

// maxListedFields keeps the fault about a huge form short.
const maxListedFields = 60

// fillForm returns the submission of the service's FORM on a page.
func (v *visit) fillForm(ctx context.Context, p *prepared, current *page.Page) (*move, error) {
	filled, err := current.Form(p.form, page.Filling{Entries: p.entries, Button: p.button, PressesNone: p.pressesNone})
	if err != nil {
		return nil, lacks(current, "FORM", p.form, err)
	}
	if len(filled.Lacking) > 0 {
		names := filled.Names
		if len(names) > maxListedFields {
			names = append(slices.Clip(names[:maxListedFields]), "…")
		}
		why := fmt.Sprintf(`the form has no field %s; it has %s. To send one all the same, write ADD="true"`,
			strings.Join(filled.Lacking, " or "), cmp.Or(strings.Join(names, ", "), "none"))
		if p.asBrowser {
			return nil, fault.Backend("%s", why)
		}
		v.degrade(ctx, p, why)
	}
	return &move{Submission: filled.Submission, from: current}, nil
}

// lacks makes a fault of a miss, and leaves any other error as it is.
func lacks(p *page.Page, what string, q page.Query, err error) error {
	if miss, is := errors.AsType[*page.Miss](err); is {
		return fault.Backend("the page has no %s (%s): %v", what, q, p.Explain(miss))
	}
	return err
}
