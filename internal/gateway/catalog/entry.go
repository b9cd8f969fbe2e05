package catalog

import (
	"context"

	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Entry is a service with its decorators. It is a service.Service and a table.Streamer,
// and must be called within a request.
type Entry struct {
	// Kind is the extension of the file that defines it, or else "template" or "go".
	Kind string
	// Origin is nil unless its replies are those of an imported operation.
	Origin *wsdl.Origin
	outline.Outlined
	// Implements is the operation that a script stands in for, and ImplementedBy that script. Both are names, and may be empty.
	Implements, ImplementedBy string

	// passesThrough is as in [Listed].
	passesThrough bool

	place     source.Place
	signature service.Signature
	call      callFunc
	// bound is the service without its decorators.
	bound guard.Kind
	// offer is nil unless the entry is part of a [Contract], and so gives whole replies.
	offer *wsdl.Offer
	// settings are those that it has been decorated for.
	settings Settings

	// The rest is for the next load.
	definition version
	callees    []string
	state      *state
}

// Signature returns the service's as callers see it, which is without its fixed inputs.
func (e *Entry) Signature() service.Signature { return e.signature }

func (e *Entry) Call(ctx context.Context, message service.Message) (service.Message, error) {
	return e.call(ctx, message, nil)
}

func (e *Entry) Stream(ctx context.Context, message service.Message, rows table.Sink) (service.Message, error) {
	return e.call(ctx, message, rows)
}

var _ table.Streamer = (*Entry)(nil)

// Fix returns the request that has the fixed inputs in place of any of the same names. It also
// replaces those that a client has put inside a document with no name, since the service would find them there.
func (e *Entry) Fix(given inputs.List, fixed map[string]string, meter xmltree.Meter) (service.Contents, error) {
	if len(fixed) == 0 || len(given.Named("")) == 0 {
		return given.Fix(fixed).Contents(meter)
	}
	contents, err := given.Contents(meter)
	if err != nil {
		return contents, err
	}
	return fixInputs(e.bound, contents, fixed, meter)
}

// fixedInputs returns those that the service's caller does not give, because its settings or the route's params do.
func (e *Entry) fixedInputs(params map[string]string) (fixed []service.Field) {
	for _, input := range e.bound.Signature().Inputs {
		if _, isParam := params[input.Name]; isParam || jsonxml.FieldNamed(e.signature.Inputs, input.Name) == nil {
			fixed = append(fixed, input)
		}
	}
	return fixed
}

// FixedSecrets names the fixed inputs that are secret.
func (e *Entry) FixedSecrets(params map[string]string) (names []string) {
	for _, input := range e.fixedInputs(params) {
		if input.Secret {
			names = append(names, input.Name)
		}
	}
	return names
}

// IsFixed reports whether the service's settings give an input.
func (e *Entry) IsFixed(input string) bool {
	_, isFixed := e.settings.Params[input]
	return isFixed
}

// Path returns that of the file that defines it, or "" if none does.
func (e *Entry) Path() string { return e.place.Path }
