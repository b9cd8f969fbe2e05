package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/weft/weft/internal/signature/table"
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
func (w *withLogin) call(ctx context.Context, message service.Message, _ table.Sink) (reply service.Message, err error) {
	// A script that logs in may well call an operation of the block that it logs in for.
	if loginOf(ctx, w.Service) != nil {
		return w.attempt.call(ctx, message, nil)
	}
	c, err := w.prepare(ctx, message)
	if err != nil {
		return reply, err
	}
	err = c.inSession(ctx, func(ctx context.Context, s *session) (err error) {
		reply, err = c.callIn(ctx, s)
		return err
	})
	return reply, err
}
