package wsdl

import (
	"cmp"
	"regexp"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// operation is all that a call needs to know. It never changes once read.
type operation struct {
	port
	abstract, concrete component

	set           *schema.Set
	signature     service.Signature
	action        string
	actions       addressedActions
	input, output message
	oneWay        bool
	faults        []soap.DeclaredFault
	// typedFaults are the same ones, as a script may throw them.
	typedFaults []*Fault
	// variants are the operation as other ports offer it. Only a contract needs those.
	variants []*operation
}

// A WSDL does not say which operations only read, so that is guessed from their names.
var safeName = regexp.MustCompile(`(?i)^(get|list|find|search|query|lookup)`)

// readOperation joins an operation of a portType (abstract) to that of a binding (concrete).
// It returns nil for one that cannot be called.
func (r *reader) readOperation(p port, abstract, concrete component) *operation {
	name := concrete.attribute("name")
	switch {
	case abstract.Node == nil:
		r.fail(concrete, "the operation %s is not in the portType %s", name, p.portType.attribute("name"))
		return nil
	case abstract.child("input").Node == nil:
		r.warn(abstract, "the operation %s is left out, because it has no input", name)
		return nil
	case !xmltree.IsName(name):
		r.fail(concrete, "the operation needs a name that XML allows, not %q", name)
	}
	soapOperation := concrete.child("operation")
	op := &operation{
		port:     p,
		abstract: abstract,
		concrete: concrete,
		action:   soapOperation.attribute("soapAction"),
		oneWay:   abstract.child("output").Node == nil,
	}
	rpc := cmp.Or(soapOperation.attribute("style"), p.binding.child("binding").attribute("style")) == "rpc"
	op.input = r.readMessage(abstract.child("input"), concrete.child("input"), name, rpc)
	op.output = r.readMessage(abstract.child("output"), concrete.child("output"), name+"Response", rpc)
	op.actions = readActions(p.portType, abstract, op.action)
	if p.addressing != "" {
		op.action = op.actions.input
	}
	op.faults = r.declaredFaults(abstract)
	op.signature.Safe = safeName.MatchString(name)
	op.signature.Description = cmp.Or(abstract.documentation(), concrete.documentation(), op.input.wrapper.Documentation)
	return op
}

// declaredFaults knows a detail by the name, the element or the type of any part of the fault.
func (r *reader) declaredFaults(abstract component) (faults []soap.DeclaredFault) {
	for _, declared := range abstract.children("fault") {
		f := soap.DeclaredFault{Name: declared.attribute("name")}
		for _, part := range r.partsOf(declared) {
			f.Details = append(f.Details, part.attribute("name"), types.LocalPart(part.attribute("element")), types.LocalPart(part.attribute("type")))
		}
		faults = append(faults, f)
	}
	return faults
}
