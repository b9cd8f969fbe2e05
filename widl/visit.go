package widl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/retry"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// maxChain bounds services that chain in a loop.
const maxChain = 16

// visit is one call: a browser that is opened for it and then thrown away.
type visit struct {
	*site
	first    *operation // the service that was called, which may chain to others
	inputs   inputs.List
	safe     bool // a request that may have reached the site can be sent again
	jar      *backend.Jar
	session  *backend.Jar // that jar started from, if first has a LOGIN
	renewed  bool         // whether it has logged in again already
	sent     bool         // whether the site may have acted on a request, logins aside
	degraded []string     // the services whose pages MAXPAGES cut short
}

// call answers one call of a service, in a visit of its own.
func (s *site) call(ctx context.Context, op *operation, given inputs.List) (service.Message, error) {
	v := &visit{site: s, first: op, inputs: given, safe: backend.MayRepeat(ctx, op.signature.Safe), jar: new(backend.Jar)}
	contents, err := v.run(ctx)
	if err != nil && v.sent {
		err = backend.AfterSending(err) // an earlier page was sent, even if the last was not
	}
	return service.Message{Contents: service.Contents(contents), Degraded: v.degraded}, err
}

// run performs the first service and those that it chains to, and returns the outputs of the last.
func (v *visit) run(ctx context.Context) (xmltree.Fragment, error) {
	budget := request.From(ctx).Budget
	op := v.first
	given := v.inputs
	for range maxChain {
		found, err := v.perform(ctx, op, given)
		if err != nil {
			return xmltree.Fragment{}, err
		}
		if found.chain == nil {
			return found.contents(v.first.signature.Outputs, budget)
		}
		op = found.chain
		if given, err = found.inputsFor(op, given, budget); err != nil {
			return xmltree.Fragment{}, err
		}
	}
	return xmltree.Fragment{}, fault.Backend("the chain of services did not end within %d steps", maxChain)
}

// perform runs one service over all its pages.
func (v *visit) perform(ctx context.Context, op *operation, given inputs.List) (*results, error) {
	request.From(ctx).Secrets.Add(op.secrets(given)...)
	ctx, cancel := fanout.Within(ctx, op.timeout, "the site")
	defer cancel()
	p, err := op.prepare(given)
	if err != nil {
		return nil, err
	}
	if v.first.login != nil && v.session == nil {
		if err := v.logIn(ctx); err != nil {
			return nil, err
		}
	}
	found, err := v.pages(ctx, p)
	if errors.Is(err, errStartOver) {
		found, err = v.pages(ctx, p)
	}
	return found, err
}

// secrets returns the values that must not appear in a fault.
func (op *operation) secrets(given inputs.List) []string {
	values := []string{op.password}
	for i := range op.inputs {
		if op.inputs[i].Secret {
			values = append(values, op.inputs[i].values(given)...)
		}
	}
	return values
}

// pageBackoff is the wait before a page is asked for again, unless a condition gives one.
var pageBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 1600 * time.Millisecond}

// loadWithRetries gets a page, the first if link is nil, until it is one that the binding
// takes or refuses: not a call to log in or to try again.
func (v *visit) loadWithRetries(ctx context.Context, p *prepared, link *url.URL) (current *page.Page, read reading, err error) {
	ended := pageBackoff.Do(ctx, func(retries int) retry.Decision {
		var mayRetry bool
		current, read, mayRetry, err = v.attemptLoggedIn(ctx, p, link)
		if err != nil {
			return retry.Decision{Retry: mayRetry && retries < p.retries}
		}
		if read.again == nil {
			return retry.Decision{}
		}
		err = fault.Backend("after %d retries: %s", retries, read.again.explain(current))
		allowed := read.again.retries
		if allowed < 0 {
			allowed = cmp.Or(p.retries, defaultRetries)
		}
		return retry.Decision{Retry: retries < allowed, Wait: read.again.wait}
	})
	if err := cmp.Or(ended, err); err != nil {
		return nil, read, err
	}
	return current, read, nil
}

// attemptLoggedIn is attempt, made again after a new login if the site asks for one.
// With an error, mayRetry says whether asking for the page again is safe and may help.
func (v *visit) attemptLoggedIn(
	ctx context.Context, p *prepared, link *url.URL,
) (_ *page.Page, _ reading, mayRetry bool, _ error) {
	for {
		current, read, err := v.attempt(ctx, p, link)
		if err != nil {
			mayRetry = fault.From(err).Transient && (v.safe || errors.Is(err, backend.ErrNotSent))
			return nil, read, mayRetry, err
		}
		if read.again == nil || read.again.kind != onLogin {
			return current, read, false, nil
		}
		if v.first.login == nil || v.renewed {
			return nil, read, false, fault.Backend("the site asks for a login: %s", read.again.explain(current))
		}
		if err := v.renewLogin(ctx); err != nil {
			return nil, read, false, err
		}
		if link != nil {
			return nil, read, false, errStartOver
		}
	}
}

// unauthorized stands for a Login condition when the status is 401.
var unauthorized = &condition{kind: onLogin, reasonText: "it answered 401 Unauthorized"}

// attempt fetches a page once and has the binding read it. For a service with a FORM, the
// first page is the one that comes back from submitting that form.
func (v *visit) attempt(ctx context.Context, p *prepared, link *url.URL) (*page.Page, reading, error) {
	submission := &p.submission
	if link != nil || p.form != nil {
		submission = &page.Submission{Method: http.MethodGet, URL: cmp.Or(link, p.submission.URL)}
	}
	current, reply, err := v.fetch(ctx, p, submission, nil)
	if err != nil {
		return nil, reading{}, err
	}

	if link == nil && p.form != nil && reply.Status != http.StatusUnauthorized {
		filled, again, err := p.fillForm(current, reply)
		if again != nil || err != nil {
			return current, reading{again: again}, err
		}
		if current, reply, err = v.fetch(ctx, p, filled, current.URL); err != nil {
			return nil, reading{}, err
		}
	}

	if reply.Status == http.StatusUnauthorized && v.first.login != nil {
		return current, reading{again: unauthorized}, nil
	}
	read, err := p.output.read(current, reply.StatusFault(), link != nil, request.From(ctx).Budget)
	return current, read, err
}

// fillForm returns the form to submit, or else a condition that calls for another attempt.
//
// It tests the Login conditions first, or the sign-in form could be taken for the one that
// was meant. The others describe the page after the form, so they only get to explain why
// there is no form.
func (p *prepared) fillForm(current *page.Page, reply *backend.Reply) (*page.Submission, *condition, error) {
	submission, formErr := current.Form(p.form, p.submission.Fields)
	if miss, is := errors.AsType[*page.Miss](formErr); is {
		formErr = fault.Backend("the page has no FORM (%s): %v", p.form, miss)
	}
	formErr = cmp.Or(reply.StatusFault(), formErr)

	for i := range p.output.conditions {
		cond := &p.output.conditions[i]
		applies := cond.kind == onLogin || cond.kind != onSuccess && formErr != nil
		if !applies {
			continue
		}
		met, err := cond.met(current)
		switch {
		case err != nil:
			return nil, nil, err
		case met && cond.kind == onFailure:
			return nil, nil, fault.Backend("%s", cond.explain(current))
		case met:
			return nil, cond, nil
		}
	}
	return submission, nil, formErr
}

// fetch makes one request with the visit's cookies, and parses the reply whatever its status.
func (v *visit) fetch(ctx context.Context, p *prepared, s *page.Submission, referrer *url.URL) (*page.Page, *backend.Reply, error) {
	req, err := s.Request()
	if err != nil {
		return nil, nil, err
	}
	req.Jar = v.jar
	req.Operation = p.signature.Name
	req.Header.Set("Accept", "text/html, application/xml;q=0.9, */*;q=0.8")
	if referrer != nil && backend.Origin(referrer) == backend.Origin(req.URL) {
		req.Header.Set("Referer", referrer.Scheme+"://"+referrer.Host+referrer.RequestURI())
	}
	if p.sameOrigin(req) {
		maps.Copy(req.Header, p.header)
	}

	reply, err := v.client.Do(ctx, req)
	if !errors.Is(err, backend.ErrNotSent) {
		v.sent = true
	}
	if err != nil {
		return nil, nil, err
	}
	current, err := page.Parse(ctx, reply, p.charset)
	if err != nil {
		return nil, nil, cmp.Or(reply.StatusFault(), err)
	}
	return current, reply, nil
}
