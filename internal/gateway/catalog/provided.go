package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// provided is a service that another module has written in Go. Unlike Weft's own kinds, it is
// not trusted to keep to the rules, so this checks what it declares and what it returns.
type provided struct {
	service   service.Service
	signature service.Signature
	secrets   []string
}

func (l *loading) addProvided(name string) error {
	s := l.config.Provided[name]
	p := &provided{service: s, signature: s.Signature()}
	p.signature.Name = name
	if holder, is := s.(backend.SecretHolder); is {
		p.secrets = holder.Secrets()
	}
	if err := checkSignature(p.signature); err != nil {
		return fmt.Errorf("provide %s: %w", name, err)
	}
	config := fmt.Appendf(nil, "%q %q", l.config.ProvidedConfigs[name], p.secrets)
	return l.addBound(origin{kind: "go", version: sha256.Sum256(config)}, p)
}

func (p *provided) Signature() service.Signature { return p.signature }

func (p *provided) Outline() *outline.Graph { return outline.Single(p.signature.Name) }

func (p *provided) Answer(ctx context.Context, call guard.Call) (reply service.Message, err error) {
	state := request.From(ctx)
	state.Secrets.Add(p.secrets...)
	state.Budget.Outlive() // the service may keep what it is given

	message := call.Message
	if !p.signature.Verbatim {
		message.Contents, err = p.checkedContents(state, call.Inputs)
		if err != nil {
			return reply, err
		}
	}
	reply, err = p.service.Call(ctx, message)
	if err != nil {
		return reply, providedFault(ctx, err)
	}
	if reply.Status != 0 && (reply.Status < http.StatusOK || reply.Status >= http.StatusBadRequest) {
		return reply, fmt.Errorf("its reply has the status %d; a reply's is from 200 to 399", reply.Status)
	}
	return reply, nil
}

// checkedContents returns the inputs as the service is promised them.
func (p *provided) checkedContents(state request.State, given inputs.List) (service.Contents, error) {
	checked, err := given.CheckParts(p.signature.Inputs, state.Budget)
	if err != nil {
		return service.Contents{}, err
	}
	for _, field := range p.signature.Inputs {
		// Again, as a part's normal form may differ.
		if err := checked.KeepSecret(state, field); err != nil {
			return service.Contents{}, err
		}
	}
	return checked.Contents(state.Budget)
}

// providedFault shows a client only what the service has meant for it. The text of any other
// error may hold an address or a query, and is for the log.
func providedFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fault.Or(err, fault.Ended(ctx))
	}
	return fault.Or(err, fault.Because(err, fault.New(http.StatusInternalServerError, "the service failed")))
}

func checkSignature(signature service.Signature) error {
	switch {
	case signature.Name == "" || IsPattern(signature.Name):
		return errors.New("a name must not be empty, or hold *, ? or [")
	case strings.HasPrefix(signature.Name, reservedPrefix):
		return errReservedName
	case signature.Root != "" && !xmltree.IsName(signature.Root):
		return fmt.Errorf("its root %q is not an XML name", signature.Root)
	}
	if err := eachField(signature.Inputs, map[*service.Field]bool{}, checkInput); err != nil {
		return err
	}
	return eachField(signature.Outputs, map[*service.Field]bool{}, checkField)
}

var fieldTypes = []service.Type{
	service.String, service.Int, service.Long, service.Decimal, service.Double, service.Boolean,
	service.Date, service.DateTime, service.Binary, service.Document, service.Any, service.DataSet,
}

func checkField(field *service.Field) error {
	if field.Name == "" {
		return errors.New("one of its fields has no name")
	}
	if len(field.Fields) == 0 && !slices.Contains(fieldTypes, field.Type) {
		return fmt.Errorf("its field %s has the type %q; want one of %v", field.Name, field.Type, fieldTypes)
	}
	return nil
}

func checkInput(field *service.Field) error {
	if len(field.Fields) > 0 && field.Type != service.Document {
		return fmt.Errorf("its input %s has fields, so its type must be document", field.Name)
	}
	for _, part := range field.Fields {
		if !xmltree.IsName(part.Name) {
			return fmt.Errorf("its input %s has the part %q, and each must be an element", field.Name, part.Name)
		}
	}
	return checkField(field)
}

// eachField checks fields and all their parts. Seen is where it has been, since a type may be recursive.
func eachField(fields []service.Field, seen map[*service.Field]bool, check func(*service.Field) error) error {
	for i := range fields {
		field := &fields[i]
		if seen[field] {
			continue
		}
		seen[field] = true
		if err := check(field); err != nil {
			return err
		}
		if err := eachField(field.Fields, seen, check); err != nil {
			return err
		}
	}
	return nil
}
