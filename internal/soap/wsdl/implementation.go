package wsdl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Script is a service that can implement an operation.
type Script interface {
	guard.Kind
	outline.Outlined
	ReportsAssignments()
}

// Implemented returns the signature of a script that implements the operation, given the script's own.
func (o *Origin) Implemented(own service.Signature) service.Signature {
	operation := o.op.signature
	given := slices.Clone(operation.Inputs)
	for i := range given {
		if o.op.isHeader(given[i].Name) {
			given[i] = withCredentialsSecret(given[i])
		}
	}
	own.Inputs = append(given, own.Inputs...)
	own.Description = cmp.Or(own.Description, operation.Description)
	own.Generic = false
	own.Outputs = operation.Outputs
	own.Subtypes = operation.Subtypes
	own.HeaderBlocks = operation.HeaderBlocks
	return own
}

// withCredentialsSecret returns a header block's field, with no more of it secret than looks like a credential.
// A secret is masked wherever it turns up in a fault, which would garble one that quotes a tenant or a number.
func withCredentialsSecret(block service.Field) service.Field {
	isCredential := func(part service.Field) bool { return secrets.IsNamedLikeCredential(part.Name) }
	isFlat := !slices.ContainsFunc(block.Fields, func(part service.Field) bool {
		return len(part.Fields) > 0 || strings.HasPrefix(part.Name, "@") && isCredential(part)
	})
	switch {
	case !isFlat:
	case slices.ContainsFunc(block.Fields, isCredential):
		block.Secret = false
		block.Fields = slices.Clone(block.Fields)
		for i, part := range block.Fields {
			block.Fields[i].Secret = isCredential(part)
		}
	default:
		block.Secret = isCredential(block)
	}
	return block
}

// Implementing returns a script as the service of its own name. Whoever calls that, the script sees its
// inputs as a SOAP client would send them, and the caller gets the reply as from the operation itself.
func (o *Origin) Implementing(script Script) Script { return &implementation{Script: script, op: o.op} }

type implementation struct {
	Script
	op *operation
}

// ReadInputs makes it a [guard.InputReader].
func (i *implementation) ReadInputs(contents service.Contents, meter xmltree.Meter) (inputs.List, error) {
	return (&bound{operation: i.op}).ReadInputs(contents, meter)
}

func (i *implementation) Answer(ctx context.Context, call guard.Call) (reply service.Message, err error) {
	if err := i.op.qualify(ctx, call.Inputs); err != nil {
		return reply, err
	}
	reply, err = i.Script.Answer(ctx, call)
	if err != nil {
		return reply, i.op.keepingFault(ctx, err, false)
	}
	if i.op.oneWay {
		reply.Contents = service.Contents{}
		return reply, nil
	}
	header, err := i.op.answerHeader(ctx, xmltree.Fragment(reply.Header), nil)
	if err != nil {
		return reply, err
	}
	contents, err := i.op.conformed(ctx, xmltree.Fragment(reply.Contents))
	reply.Header = service.Contents(header)
	reply.Contents = service.Contents(contents)
	return reply, err
}

// qualify gives the inputs that have parts the schema's names and order. It overwrites the list.
func (op *operation) qualify(ctx context.Context, given inputs.List) error {
	budget := request.From(ctx).Budget
	for i, in := range given {
		declared := cmp.Or(op.input.wrapper.Type.Content.Declared(in.Name), op.input.header(in.Name))
		if declared == nil || !in.IsDocument || op.input.encoded {
			continue
		}
		values, err := op.values(inputs.List{in}, op.isHeader(in.Name), budget)
		if err != nil {
			return err
		}
		w := op.newWriter(ctx, &op.input, nil)
		w.element(declared, xmltree.FirstElement(values), in.Name)
		written, err := w.result()
		if err != nil {
			return err
		}
		given[i].Element = written.First()
		given[i].Content = written.Within(written.First())
	}
	return nil
}

// conformed returns a script's contents as the operation would give them.
func (op *operation) conformed(ctx context.Context, contents xmltree.Fragment) (xmltree.Fragment, error) {
	budget := request.From(ctx).Budget
	var parts soap.Package
	body, err := op.answerBody(ctx, contents, &parts)
	// The service that an operation is undoes its encoding and its attachments. These have never had any.
	if err != nil || op.output.encoded || len(parts.Attachments) > 0 {
		return contents, err
	}
	if op.output.wrapper.Name.Local == "" {
		return body, nil
	}
	nodes, err := body.Nodes(budget)
	if err != nil {
		return contents, err
	}
	b := xmltree.NewBuilder(budget)
	op.unwrap(b, nodes[0])
	return b.Fragment()
}

// answerBody writes a script's contents as the Body of a reply.
func (op *operation) answerBody(ctx context.Context, contents xmltree.Fragment, parts *soap.Package) (xmltree.Fragment, error) {
	budget := request.From(ctx).Budget
	contents, err := op.output.withoutAttachments(contents, parts, budget)
	if err != nil {
		return contents, err
	}
	values, err := holding(contents, budget)
	if err != nil {
		return contents, err
	}
	if op.output.wrapper.Name.Local != "" {
		values = withoutRepeatedElement(op.output.wrapper, values)
	}
	w := op.newWriter(ctx, &op.output, parts)
	w.body(&op.output, op.version, values)
	return w.result()
}

// withoutAttachments is [message.attach] for contents.
func (m *message) withoutAttachments(contents xmltree.Fragment, parts *soap.Package, meter xmltree.Meter) (xmltree.Fragment, error) {
	if len(m.attachments) == 0 {
		return contents, nil
	}
	nodes, err := contents.Nodes(meter)
	if err != nil {
		return contents, err
	}
	b := xmltree.NewBuilder(meter)
	var files inputs.List
	for _, n := range nodes {
		if !xmltree.IsElement(n) || m.attachment(n.Data) == nil {
			b.Share(n)
			continue
		}
		if _, isBase64 := types.Normal(service.Binary, xmltree.Text(n)); !isBase64 {
			return contents, misfit("the element %s must be base64", n.Data)
		}
		files = append(files, inputs.FromElement(n, nil))
	}
	for _, reference := range m.attach(parts, files) {
		b.Leaf(reference.Name, reference.Value)
	}
	return b.Fragment()
}

// answerHeader writes the blocks that the binding declares as the schema has them, and leaves the others as they are.
func (op *operation) answerHeader(ctx context.Context, header xmltree.Fragment, parts *soap.Package) (xmltree.Fragment, error) {
	blocks, err := header.Elements().Nodes(request.From(ctx).Budget)
	if err != nil {
		return header, err
	}
	w := op.newWriter(ctx, &op.output, parts)
	for _, block := range blocks {
		declared := op.output.header(block.Data)
		if declared == nil || block.NamespaceURI != "" && block.NamespaceURI != declared.Name.Namespace {
			w.Share(block)
		} else {
			w.block(declared, block, op.version)
		}
	}
	return w.result()
}

// AnsweredBy returns the service that answers the offer's clients with a script. It takes the
// request's inputs, and gives a whole reply.
func (o *Offer) AnsweredBy(implementing guard.Kind) guard.Kind {
	return &answerer{Script: implementing.(*implementation).Script, offer: o}
}

type answerer struct {
	Script
	offer *Offer
}

func (a *answerer) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	o := a.offer
	reply, err := a.Script.Answer(ctx, call)
	if err != nil {
		return reply, o.keepingFault(ctx, err, true)
	}
	whole := service.Message{Degraded: reply.Degraded, HTTPHeader: reply.HTTPHeader}
	if o.oneWay {
		return whole, nil
	}
	parts := soap.Package{IsMTOM: o.mtom || soap.MessageOf(call.Message).Package().IsMTOM}
	header, err := o.answerHeader(ctx, xmltree.Fragment(reply.Header), &parts)
	if err != nil {
		return whole, err
	}
	body, err := o.answerBody(ctx, xmltree.Fragment(reply.Contents), &parts)
	m := soap.Message{Frame: envelope.New(o.version), Header: header, Body: body}.InPackage(parts)
	whole.Envelope = service.Envelope(m.Frame)
	whole.Header = service.Contents(m.Header)
	whole.Contents = service.Contents(m.Body)
	return whole, err
}
