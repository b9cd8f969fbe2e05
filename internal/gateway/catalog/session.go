package catalog

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// session is what one login has given. It never changes.
type session struct {
	id string
	// outputs is a document node over a copy of the reply.
	outputs *xmltree.Node
	cookies *backend.Jar
}

// sessionCall is one call of a service that needs a login.
type sessionCall struct {
	*withLogin
	message service.Message
	given   inputs.List
	// These are what the login is given: the call's inputs that it declares, and the service's headers.
	credentials service.Contents
	header      http.Header
	account     *logins.Account[session]
}

// prepare finds the account. Calls share one only if their login would send just the same.
func (w *withLogin) prepare(ctx context.Context, message service.Message) (c *sessionCall, err error) {
	state := request.From(ctx)
	c = &sessionCall{withLogin: w, message: message}
	if !w.kind.Signature().Verbatim {
		c.given, err = guard.ReadInputs(w.kind, message.Contents, state.Budget)
		if err != nil {
			return nil, err
		}
	}
	var forLogin inputs.List
	for _, field := range w.service.Signature().Inputs {
		forLogin = append(forLogin, c.given.Named(field.Name)...)
		if err := forLogin.KeepSecret(state, field); err != nil {
			return nil, err
		}
	}
	c.credentials, err = forLogin.Contents(state.Budget)
	if err != nil {
		return nil, err
	}
	c.header, err = headerFor(ctx, w.headers)
	if err != nil {
		return nil, err
	}
	key := fmt.Appendf(nil, "%q %q", c.credentials, c.header)
	key = appendClient(key, state.Client, w.service.settings.varies)
	c.account = w.service.state.accounts().Find(key)
	return c, nil
}

func (c *sessionCall) logIn(ctx context.Context) (*session, error) {
	ctx, err := request.Descend(ctx)
	if err != nil {
		return nil, err
	}
	outer, _ := ctx.Value(loggingInKey{}).(*loggingIn)
	ctx = context.WithValue(ctx, loggingInKey{}, &loggingIn{service: c.Service, header: c.header, outer: outer})
	s := &session{id: rand.Text(), cookies: new(backend.Jar)}
	ctx = backend.WithJar(backend.WithoutTally(ctx), s.cookies)

	reply, err := c.service.Call(ctx, service.Message{Contents: c.credentials})
	if err != nil {
		return nil, err
	}
	s.outputs, err = xmltree.Fragment(reply.Contents).Detached(request.From(ctx).Budget)
	return s, err
}

// inSession does some work in the account's session. If that has expired, it does the work once
// more in a new one.
func (c *sessionCall) inSession(ctx context.Context, work func(context.Context, *session) error) (err error) {
	lease := c.account.Share()
	var current *session
	for isRepeat := false; ; isRepeat = true {
		current, err = lease.Session(ctx, current, c.logIn)
		if err != nil {
			return err
		}
		counted, tally := backend.WithTally(ctx)
		err = work(counted, current)
		if err == nil || !c.hasExpired(err, tally) {
			return err
		}
		// Starting again would repeat a write that the backend has taken.
		if isRepeat || tally.MayHaveWritten(backend.RefusalIn(err)) {
			lease.Forget(current)
			return err
		}
	}
}

func (c *sessionCall) hasExpired(err error, tally *backend.Tally) bool {
	if refusal := backend.RefusalIn(err); refusal != nil {
		// It may be that of another service's login.
		if !tally.Has(refusal) {
			return false
		}
		if refusal.Reply().Status == http.StatusUnauthorized {
			return true
		}
	}
	code := fault.From(err).Code
	return slices.ContainsFunc(c.Expired, func(pattern string) bool { return backend.MatchesCode(pattern, code) })
}

// callIn makes the attempt with a session's outputs and cookies.
func (c *sessionCall) callIn(ctx context.Context, s *session) (_ service.Message, err error) {
	message := c.message
	if !c.kind.Signature().Verbatim {
		message.Contents, err = c.fill(request.From(ctx), c.given, s)
		if err != nil {
			return service.Message{}, err
		}
	}
	return c.callAs(ctx, c.join(ctx, s), message, nil)
}

// join gives the call its own copy of a session.
func (c *sessionCall) join(ctx context.Context, s *session) *backend.Session {
	for _, value := range s.cookies.Values() {
		backend.KeepHeaderSecret(request.From(ctx).Secrets, "Cookie", "="+value)
	}
	joined := &backend.Session{ID: s.id, Cookies: s.cookies.Clone()}
	joined.Resume = func(ctx context.Context, work backend.SessionWork) error {
		return c.inSession(ctx, func(ctx context.Context, current *session) error {
			if current != s {
				ctx = backend.WithSession(ctx, c.join(ctx, current))
			}
			filled, err := c.fill(request.From(ctx), nil, current)
			if err != nil {
				return err
			}
			return work(ctx, filled)
		})
	}
	return joined
}

// fill returns the request that has some inputs, with the login's outputs in place of any of the
// same names. A service that declares no inputs gets the outputs that the login declares.
func (c *sessionCall) fill(state request.State, given inputs.List, s *session) (service.Contents, error) {
	signature := c.kind.Signature()
	replaced := c.service.outputNames()
	var outputs inputs.List
	for n := range xmltree.Elements(s.outputs) {
		field := jsonxml.FieldNamed(signature.Inputs, n.Data)
		_, isDeclared := replaced[n.Data]
		isWanted := field != nil || signature.Generic && isDeclared
		if !isWanted {
			continue
		}
		output := inputs.List{inputs.FromElement(n, field)}
		if err := output.KeepSecret(state, service.Field{Name: n.Data, Secret: true}); err != nil {
			return service.Contents{}, err
		}
		outputs = append(outputs, output...)
		replaced[n.Data] = ""
	}
	return append(slices.Clone(given).Fix(replaced), outputs...).Contents(state.Budget)
}
