package wsmed

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
)

var validName = regexp.MustCompile(`^[\pL\pN_-]{1,64}$`)

func (c *call) importWSDL(ctx context.Context) error {
	address := c.value("url")
	name := cmp.Or(c.value("name"), wsdl.NameFor(address))
	if !validName.MatchString(name) {
		return fault.Input("give the input name, of up to 64 letters, digits, - and _")
	}
	// Nothing is fetched for somebody who has no session.
	if _, err := c.sessions.services(c.value("session")); err != nil {
		return err
	}

	// A client's WSDL has no written origins, so all that it names must be under allow.
	client := backend.NewClient(c.env, nil)
	description, size, err := download(ctx, client, name, address)
	if err != nil {
		return err
	}
	for _, u := range description.Addresses() {
		if c.env.Allow == nil || !c.env.Allow(u) {
			return fault.Backend("the WSDL gives an address whose origin is not under allow")
		}
	}

	operations := description.Bind(client)
	for _, operation := range operations {
		if s := operation.Signature(); table.IsView(s) {
			c.reply.Leaf("view", s.Name)
		}
	}
	return c.sessions.add(c.value("session"), name, imported{operations: operations, size: size})
}

// download reads a WSDL with all that it imports, and also returns their size.
func download(ctx context.Context, client *backend.Client, name, address string) (_ *wsdl.Description, size int, _ error) {
	// The first failure is kept here, since the reader would turn it into a position in a file.
	var failure error
	fetch := func(base, reference string) (document source.Document, _ error) {
		if failure != nil {
			return document, failure
		}
		document, failure = wsdl.FromWeb(ctx, client)(base, reference)
		size += len(document.Data)
		if size > maxSessionSize {
			failure = errTooLarge()
		}
		return document, failure
	}
	main, err := fetch("", address)
	if err != nil {
		return nil, 0, err
	}
	description, err := wsdl.Read(name, main, fetch)
	if err != nil {
		return nil, 0, fault.Or(failure, fault.Backend("the WSDL cannot be used: %v", err))
	}
	return description, size, nil
}

func (c *call) authenticate(context.Context) error {
	name, _, _ := strings.Cut(c.value("name"), ".") // a view's whole name will do
	account := auth.Account{User: c.value("user"), Secret: c.value("password")}
	if len(account.User)+len(account.Secret) > 8<<10 || strings.ContainsAny(account.Secret, "\r\n") {
		return fault.Input("the user and password may have up to 8 KiB, and no line break")
	}
	credentials := backend.NewCredentials(authenticator(c.value("scheme"), account), c.value("scheme")+" "+account.User)

	c.reply.Leaf("done", "true")
	return c.sessions.use(c.value("session"), func(s *session) error {
		entry, found := s.imports[name]
		if !found {
			return fault.Input("this session has imported no WSDL named %.80s", name)
		}
		entry.credentials = credentials
		s.imports[name] = entry
		return nil
	})
}

// authenticator takes one of the options of schemeInput.
func authenticator(scheme string, account auth.Account) backend.Authenticator {
	switch scheme {
	case "bearer":
		return &auth.Bearer{Secret: account.Secret}
	case "ntlm":
		return &auth.NTLM{Account: account}
	case "wsse":
		return &auth.WSSE{Account: account}
	}
	return &auth.Basic{Account: account}
}

// sessionService is an imported operation with the session's credentials, and no others.
type sessionService struct {
	guard.Kind
	caller *backend.Caller
}

func (s sessionService) Call(ctx context.Context, message service.Message) (service.Message, error) {
	name := s.Signature().Name
	ctx, span := tracing.Start(ctx, name, trace.WithAttributes(tracing.Service.String(name)))
	reply, err := guard.Serve(backend.WithCaller(ctx, s.caller), s.Kind, message, nil)
	tracing.End(ctx, span, err)
	return reply, err
}
