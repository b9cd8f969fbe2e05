package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Login is a service that has to run before others.
type Login struct {
	Service string
	// Expired are patterns for the codes of faults that call for a new login.
	Expired []string
	// DeclaredAt is where the config names the service. It may be empty.
	DeclaredAt string
}

// session is what one login has given. It never changes.
type session struct {
	id string
	// outputs is a document node over a copy of the reply.
	outputs *xmltree.Node
	cookies *backend.Jar
}

// linkLogins makes each service a caller of its login, so that it loses its state when that changes.
func (l *loading) linkLogins() error {
	unknown := map[*Login]bool{}
	var problems []error
	for _, d := range l.sortedDrafts() {
		login := d.settings.Login
		if login == nil || login.Service == d.declared.Name || unknown[login] {
			continue
		}
		callee := l.drafts[login.Service]
		if callee == nil {
			unknown[login] = true
			if !l.mayBeBroken(login.Service) {
				problems = append(problems, fmt.Errorf("%s: login: unknown service %s%s",
					cmp.Or(login.DeclaredAt, d.declared.Name), login.Service, l.Hint(login.Service)))
			}
			continue
		}
		d.settings.loginService = callee
		d.calls(callee)
	}
	return errors.Join(problems...)
}

// outputNames returns those of the declared outputs, in the form of fixed inputs.
func (d *draft) outputNames() map[string]string {
	names := map[string]string{}
	for _, output := range d.declared.Outputs {
		names[output.Name] = ""
	}
	return names
}

// loggingIn is in the context of a login, and of all that it calls.
type loggingIn struct {
	service string
	// header is that of the service which needs the login.
	header http.Header
	outer  *loggingIn
}

type loggingInKey struct{}

// loginOf returns the login by that service which ctx is a part of, or nil.
func loginOf(ctx context.Context, service string) *loggingIn {
	l, _ := ctx.Value(loggingInKey{}).(*loggingIn)
	for l != nil && l.service != service {
		l = l.outer
	}
	return l
}

// withLogin is an attempt that is made in a session.
type withLogin struct {
	*attempt
	Login
	service *draft
}

// call takes no sink, since rows that have been streamed cannot be taken back.
func (w *withLogin) call(ctx context.Context, message service.Message, _ table.Sink) (service.Message, error) {
	// A script that logs in may well call an operation of the block that it logs in for.
	if loginOf(ctx, w.Service) != nil {
		return w.attempt.call(ctx, message, nil)
	}
	c, err := w.prepare(ctx, message)
	if err != nil {
		return service.Message{}, err
	}
	var current *session
	for isRepeat := false; ; isRepeat = true {
		current, err = c.account.Session(ctx, current, c.logIn)
		if err != nil {
			return service.Message{}, err
		}
		counted, writes := backend.CountWrites(ctx)
		reply, err := c.callIn(counted, current)
		if err == nil || !w.hasExpired(err) {
			return reply, err
		}
		// Starting again would repeat a write that the backend has taken.
		if isRepeat || writes.AnyAccepted() {
			c.account.Forget(current)
			return reply, err
		}
	}
}

func (w *withLogin) hasExpired(err error) bool {
	if refusal := backend.RefusalIn(err); refusal != nil && refusal.Reply().Status == http.StatusUnauthorized {
		return true
	}
	code := fault.From(err).Code
	return slices.ContainsFunc(w.Expired, func(pattern string) bool { return backend.MatchesCode(pattern, code) })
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
	c.header, err = headerFor(state, w.headers)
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
	ctx = backend.WithJar(backend.WithoutWrites(ctx), s.cookies)

	reply, err := c.service.Call(ctx, service.Message{Contents: c.credentials})
	if err != nil {
		return nil, err
	}
	s.outputs, err = xmltree.Fragment(reply.Contents).Detached(request.From(ctx).Budget)
	return s, err
}

// callIn makes the attempt with a session's outputs and cookies.
func (c *sessionCall) callIn(ctx context.Context, s *session) (service.Message, error) {
	message := c.message
	if !c.kind.Signature().Verbatim {
		state := request.From(ctx)
		filled, err := c.fill(state, s)
		if err != nil {
			return service.Message{}, err
		}
		message.Contents, err = filled.Contents(state.Budget)
		if err != nil {
			return service.Message{}, err
		}
	}
	for _, value := range s.cookies.Values() {
		backend.KeepHeaderSecret(request.From(ctx).Secrets, "Cookie", "="+value)
	}
	return c.callAs(ctx, &backend.Session{ID: s.id, Cookies: s.cookies.Clone()}, message, nil)
}

// fill returns the call's inputs, with the login's outputs in place of any of the same names.
func (c *sessionCall) fill(state request.State, s *session) (inputs.List, error) {
	signature := c.kind.Signature()
	replaced := c.service.outputNames()
	var outputs inputs.List
	for n := range xmltree.Elements(s.outputs) {
		field := jsonxml.FieldNamed(signature.Inputs, n.Data)
		if field == nil && !signature.Generic {
			continue
		}
		output := inputs.List{inputs.FromElement(n, field)}
		if err := output.KeepSecret(state, service.Field{Name: n.Data, Secret: true}); err != nil {
			return nil, err
		}
		outputs = append(outputs, output...)
		replaced[n.Data] = ""
	}
	return append(slices.Clone(c.given).Fix(replaced), outputs...), nil
}
