package wsdl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Fault is one that an operation declares.
type Fault struct {
	op           *operation
	name, action string
	// detail is its one part. It is nil if it has none, or if problem is set.
	detail  *schema.Element
	encoded bool
	// problem is why a script cannot throw it.
	problem error
}

// readFaults needs the operation's set. A flaw in a fault matters only to a script that throws it.
func (r *reader) readFaults(op *operation) (faults []*Fault) {
	for _, declared := range op.abstract.children("fault") {
		f := &Fault{op: op, name: declared.attribute("name"), action: faultAction(op.portType, op.abstract, declared)}
		for _, bound := range op.concrete.children("fault") {
			f.encoded = f.encoded || bound.attribute("name") == f.name && bound.child("fault").attribute("use") == "encoded"
		}
		if parts := r.partsOf(declared); len(parts) > 0 {
			f.detail, f.problem = r.detailOf(parts[0], op.set)
		}
		faults = append(faults, f)
	}
	return faults
}

func (r *reader) detailOf(part component, set *schema.Set) (*schema.Element, error) {
	written := cmp.Or(part.attribute("element"), part.attribute("type"))
	name, _ := r.scopes.At(part.Node).Resolve(written)
	e := set.Element(name.Namespace, name.Local)
	if part.attribute("element") == "" {
		e = &schema.Element{Name: xmltree.Name{Local: part.attribute("name")}, Type: set.Type(name.Namespace, name.Local)}
	}
	if e == nil || e.Type == nil || !xmltree.IsName(e.Name.Local) {
		return nil, part.file.Place(part.Node).Errorf("its part is of %q, which is not defined", written)
	}
	if flaw := e.Unusable(); flaw != nil {
		return nil, flaw
	}
	return e, nil
}

// Fault returns one that the operation declares, by its name or that of its element.
func (o *Origin) Fault(name string) (*Fault, error) {
	var names []string
	var found *Fault
	for _, f := range o.op.typedFaults {
		names = append(names, f.name)
		if f.name == name || found == nil && f.detail != nil && f.detail.Name.Local == types.LocalPart(name) {
			found = f
		}
	}
	switch {
	case names == nil:
		return nil, fmt.Errorf("%s declares no faults", o.op.signature.Name)
	case found == nil:
		return nil, fmt.Errorf("%s declares no fault %s; it has %s", o.op.signature.Name, name, strings.Join(names, ", "))
	case found.problem != nil:
		return nil, fmt.Errorf("the fault %s cannot be thrown: %w", name, found.problem)
	}
	return found, nil
}

// Name returns the one that the WSDL gives it.
func (f *Fault) Name() string { return f.name }

// Detail returns the fault's element, with what a script has written for its content.
func (f *Fault) Detail(ctx context.Context, content xmltree.Fragment) (xmltree.Fragment, error) {
	if f.detail == nil {
		return content, nil
	}
	w := f.op.newWriter(ctx, &message{encoded: f.encoded}, nil)
	value, err := holding(content, request.From(ctx).Budget)
	if err != nil {
		return content, err
	}
	w.element(f.detail, value, f.detail.Name.Local)
	return w.result()
}

// FaultHeader writes the header blocks of a fault as those of a reply.
func (o *Origin) FaultHeader(ctx context.Context, blocks xmltree.Fragment) (xmltree.Fragment, error) {
	return o.op.answerHeader(ctx, blocks, nil)
}

// holding returns an element around some contents, which is how the writer takes a value.
func holding(contents xmltree.Fragment, meter xmltree.Meter) (*xmltree.Node, error) {
	wrapped, err := xmltree.Wrap(xmltree.Name{Local: "values"}, contents, meter)
	if err != nil {
		return nil, err
	}
	nodes, err := wrapped.Nodes(meter)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// declaredFault returns the one that a detail is of, or nil.
func (op *operation) declaredFault(detail xmltree.Fragment) *Fault {
	first := detail.First()
	i := slices.IndexFunc(op.typedFaults, func(f *Fault) bool {
		return first != nil && f.detail != nil && sameName(f.detail.Name, xmltree.NameOf(first))
	})
	if i < 0 {
		return nil
	}
	return op.typedFaults[i]
}

// FaultAction returns the one of WS-Addressing for a fault with that detail, or "" if the operation declares none such.
func (o *Offer) FaultAction(detail xmltree.Fragment) string {
	if f := o.declaredFault(detail); f != nil {
		return f.action
	}
	return ""
}

// keepingFault returns the error of a script, so that one can stand around the old service. A backend's fault keeps its
// code, words and detail if the script's operation declares it. With keepsAll, so does any other from that very operation.
func (op *operation) keepingFault(ctx context.Context, err error, keepsAll bool) error {
	refusal := backend.RefusalIn(err)
	if refusal == nil || !refusal.IsSOAP {
		return err
	}
	budget := request.From(ctx).Budget
	f := fault.From(err)
	isWhole := keepsAll && f.Service == op.signature.Name
	said, unreadable := soap.FaultIn(refusal.Reply(), budget)
	if unreadable != nil || !isWhole && op.declaredFault(said.Detail()) == nil {
		return err
	}
	f.Message = refusal.Secrets().Mask(said.Text)
	f.Detail = refusal.Secrets().MaskContents(service.Contents(said.Detail()))
	code := said.ExactCode(refusal.Secrets().Mask)
	if isWhole {
		actor, node := said.Origin()
		code.Actor = refusal.Secrets().Mask(actor)
		code.Node = refusal.Secrets().Mask(node)
		header, _, _ := soap.PartsOfFault(refusal.Reply(), budget) // FaultIn has read it
		blocks, _ := header.Nodes(budget)
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(n *xmltree.Node) bool { return soap.IsForOneHop(xmltree.NameOf(n)) })
		f.Header = refusal.Secrets().MaskContents(service.Contents(xmltree.Of(blocks...)))
	}
	code.Reason = f.Cause
	f.Cause = code
	return f
}
