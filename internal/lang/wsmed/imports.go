package wsmed

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/service"
)

var validName = regexp.MustCompile(`^[\pL\pN_-]{1,64}$`)

func (r request) importWSDL(ctx context.Context) error {
	address := r.value("url")
	name := cmp.Or(r.value("name"), wsdl.NameFor(address))
	if !validName.MatchString(name) {
		return fault.Input("give the input name, of up to 64 letters, digits, - and _")
	}
	if _, err := r.sessions.services(r.value("session")); err != nil {
		return err
	}
	// A client's WSDL has no written origins, so all that it names must be under allow.
	client := backend.NewClient(r.env, nil)
	var (
		size    int
		failure error // the reader would turn it into a position in a file
	)
	fetch := func(base, reference string) (document wsdl.Document, _ error) {
		if failure == nil {
			document, failure = wsdl.FromWeb(ctx, client)(base, reference)
		}
		if size += len(document.Data); size > maxSessionSize {
			failure = errTooLarge()
		}
		return document, failure
	}
	main, err := fetch("", address)
	if err != nil {
		return err
	}
	description, err := wsdl.Read(name, main, fetch)
	if err != nil {
		return fault.Or(failure, fault.Backend("the WSDL cannot be used: %v", err))
	}
	for _, u := range description.Addresses() {
		if r.env.Allow == nil || !r.env.Allow(u) {
			return fault.Backend("the WSDL gives an address whose origin is not under allow")
		}
	}
	operations := description.Bind(client)
	for _, operation := range operations {
		if s := operation.Signature(); s.Safe && len(s.Outputs) > 0 {
			r.reply.Leaf("view", s.Name)
		}
	}
	return r.sessions.add(r.value("session"), name, imported{operations: operations, size: size})
}

func (r request) authenticate(context.Context) error {
	name, _, _ := strings.Cut(r.value("name"), ".") // a view's whole name will do
	credentials := &backend.Credentials{Scheme: backend.Scheme(r.value("scheme")), User: r.value("user"), Secret: r.value("password")}
	if len(credentials.User)+len(credentials.Secret) > 8<<10 || strings.ContainsAny(credentials.Secret, "\r\n") {
		return fault.Input("the user and password may have up to 8 KiB, and no line break")
	}
	return r.sessions.use(r.value("session"), func(s *session) error {
		wsdl, found := s.imports[name]
		if !found {
			return fault.Input("this session has imported no WSDL named %.80s", name)
		}
		wsdl.credentials = credentials
		s.imports[name] = wsdl
		r.reply.Leaf("done", "true")
		return nil
	})
}

// sessionCall is an imported operation with the session's credentials, and no others.
type sessionCall struct {
	service.Service
	credentials *backend.Credentials
}

func (c sessionCall) Call(ctx context.Context, request service.Message) (service.Message, error) {
	name := c.Signature().Name
	ctx, span := tracing.Start(ctx, name, trace.WithAttributes(tracing.Service.String(name)))
	reply, err := c.Service.Call(backend.WithSafety(backend.WithCredentials(ctx, c.credentials), true), request)
	tracing.End(ctx, span, err)
	return reply, err
}
