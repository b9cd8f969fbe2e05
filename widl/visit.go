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
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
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
	first    *operation
	inputs   inputs.List
	safe     bool
	jar      *jar
	session  *session // that jar started from, if first has a LOGIN
	renewed  bool
	sent     bool // whether the site may have acted on a request, logins aside
	degraded []string
}

func (s *site) call(ctx context.Context, op *operation, inputs inputs.List) (service.Message, error) {
	v := &visit{site: s, first: op, inputs: inputs, safe: backend.MayRepeat(ctx, op.signature.Safe), jar: newJar(nil)}
	contents, err := v.run(ctx)
	if err != nil && v.sent {
		err = backend.AfterSending(err)
	}
	return service.Message{Contents: service.Contents(contents), Degraded: v.degraded}, err
}

func (v *visit) run(ctx context.Context) (xmltree.Fragment, error) {
	op, inputs := v.first, v.inputs
	for range maxChain {
		found, err := v.perform(ctx, op, inputs)
		if err != nil {
			return xmltree.Fragment{}, err
		}
		if op = found.chain; op == nil {
			return found.contents(v.first.signature.Outputs, request.From(ctx).Budget)
		}
		if inputs, err = found.feed(op, inputs, request.From(ctx).Budget); err != nil {
			return xmltree.Fragment{}, err
		}
	}
	return xmltree.Fragment{}, fault.Backend("the chain of services did not end within %d steps", maxChain)
}

// perform runs one service over all its pages.
func (v *visit) perform(ctx context.Context, op *operation, inputs inputs.List) (*harvest, error) {
	request.From(ctx).Secrets.Add(op.secrets(inputs)...)
	ctx, cancel := limits.Within(ctx, op.timeout, "the site")
	defer cancel()
	p, err := op.prepare(inputs)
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

func (op *operation) secrets(inputs inputs.List) []string {
	values := []string{op.password}
	for i := range op.inputs {
		if op.inputs[i].Secret {
			values = append(values, op.inputs[i].values(inputs)...)
		}
	}
	return values
}

// pageBackoff is the wait before a page is asked for again, unless a condition gives one.
var pageBackoff = retry.Backoff{First: 50 * time.Millisecond, Longest: 1600 * time.Millisecond}

// settle gets a page, the first if link is nil, until it is one that the binding
// takes or refuses: not a call to log in or to try again.
func (v *visit) settle(ctx context.Context, p *prepared, link *url.URL) (current *page.Page, read reading, err error) {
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
func (v *visit) attemptLoggedIn(ctx context.Context, p *prepared, link *url.URL) (_ *page.Page, _ reading, mayRetry bool, _ error) {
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

func (v *visit) attempt(ctx context.Context, p *prepared, link *url.URL) (*page.Page, reading, error) {
	submission := &p.submission
	if link != nil || p.form != nil {
		submission = &page.Submission{Method: http.MethodGet, URL: cmp.Or(link, p.submission.URL)}
	}
	current, reply, err := v.fetch(ctx, p, submission, nil)
	if err == nil && link == nil && p.form != nil && reply.Status != http.StatusUnauthorized {
		var again *condition
		if submission, again, err = p.fillForm(current, reply); again != nil || err != nil {
			return current, reading{again: again}, err
		}
		current, reply, err = v.fetch(ctx, p, submission, current.URL)
	}
	if err != nil {
		return nil, reading{}, err
	}
	if reply.Status == http.StatusUnauthorized && v.first.login != nil {
		return current, reading{again: unauthorized}, nil
	}
	read, err := p.output.read(current, reply.StatusFault(), link != nil, request.From(ctx).Budget)
	return current, read, err
}

// fillForm tests the Login conditions first, or the sign-in form could be taken
// for the one that was meant. The others describe the page after the form, so
// they only get to explain why there is no form.
func (p *prepared) fillForm(current *page.Page, reply *backend.Reply) (*page.Submission, *condition, error) {
	submission, err := current.Form(p.form, p.submission.Fields)
	if miss, is := errors.AsType[*page.Miss](err); is {
		err = fault.Backend("the page has no FORM (%s): %v", p.form, miss)
	}
	err = cmp.Or(reply.StatusFault(), err)
	for i := range p.output.conditions {
		cond := &p.output.conditions[i]
		if cond.kind == onSuccess || cond.kind != onLogin && err == nil {
			continue
		}
		if met, stopped := cond.met(current); stopped != nil {
			return nil, nil, stopped
		} else if met && cond.kind == onFailure {
			return nil, nil, fault.Backend("%s", cond.explain(current))
		} else if met {
			return nil, cond, nil
		}
	}
	return submission, nil, err
}

func (v *visit) fetch(ctx context.Context, p *prepared, s *page.Submission, referrer *url.URL) (*page.Page, *backend.Reply, error) {
	req, err := s.Request()
	if err != nil {
		return nil, nil, err
	}
	req.Jar, req.Operation = v.jar, p.signature.Name
	req.Header.Set("Accept", "text/html, application/xml;q=0.9, */*;q=0.8")
	if referrer != nil && backend.Origin(referrer) == backend.Origin(req.URL) {
		req.Header.Set("Referer", referrer.Scheme+"://"+referrer.Host+referrer.RequestURI())
	}
	if p.sameOrigin(req) {
		maps.Copy(req.Header, p.header)
	}
	reply, err := v.client.Do(ctx, req)
	if v.sent = v.sent || !errors.Is(err, backend.ErrNotSent); err != nil {
		return nil, nil, err
	}
	current, err := page.Parse(ctx, reply, p.charset)
	if err != nil {
		return nil, nil, cmp.Or(reply.StatusFault(), err)
	}
	return current, reply, nil
}
