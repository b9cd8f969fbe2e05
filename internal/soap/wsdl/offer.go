package wsdl

import (
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Service returns the name of the operation as a service.
func (o *Offer) Service() string { return o.signature.Name }

// Name returns the one that the WSDL gives the operation.
func (o *Offer) Name() string { return o.concrete.attribute("name") }

// IsOneWay reports whether the operation has no reply.
func (o *Offer) IsOneWay() bool { return o.oneWay }

// NeedsTimestamp reports whether the port's policy asks for one.
func (o *Offer) NeedsTimestamp() bool { return o.timestamp }

// ReplyAction returns that of WS-Addressing.
func (o *Offer) ReplyAction() string { return o.actions.output }

// Declares reports whether the binding has a header block for the request.
func (o *Offer) Declares(block xmltree.Name) bool {
	return slices.ContainsFunc(o.input.headers, func(e *schema.Element) bool { return sameName(e.Name, block) })
}

// IsHeader reports whether an input is a header block.
func (o *Offer) IsHeader(input string) bool { return o.isHeader(input) }

// Port returns the name of the one that it is at.
func (o *Offer) Port() string { return o.name }

// ValidateRequest holds a whole request to the schema.
func (o *Offer) ValidateRequest(ctx context.Context, m soap.Message) error {
	opened, err := o.openRequest(ctx, m)
	if err != nil {
		return err
	}
	return o.validate(ctx, &o.input, byClient, opened.Header, opened.Body)
}

func (o *Offer) openRequest(ctx context.Context, m soap.Message) (soap.Opened, error) {
	opened, err := m.Open(o.input.encoded, o.set.SwARefs(), request.From(ctx).Budget)
	if err != nil {
		return opened, fault.Or(err, fault.Input("the request cannot be read: %v", err))
	}
	return opened, nil
}

// ValidateReply holds a whole reply to the schema. It is either a script's or a backend's.
func (o *Offer) ValidateReply(ctx context.Context, m soap.Message, isByScript bool) error {
	if o.oneWay || m.Frame.Version() == "" {
		return nil
	}
	opened, err := o.openReply(ctx, m)
	if err != nil {
		return err
	}
	if isByScript {
		return o.validate(ctx, &o.output, byScript, opened.Header, opened.Body)
	}
	return o.validate(ctx, &o.output, byBackend, opened.Header, opened.Body)
}

// openReply gives the body as [operation.replyBody] does.
func (o *Offer) openReply(ctx context.Context, m soap.Message) (soap.Opened, error) {
	budget := request.From(ctx).Budget
	opened, err := m.Open(o.output.encoded, o.set.SwARefs(), budget)
	if err != nil {
		return opened, fault.Or(err, fault.Backend("the reply cannot be read: %v", err))
	}
	if !o.output.rpc || opened.Body.IsEmpty() {
		return opened, nil
	}
	nodes, err := opened.Body.Nodes(budget)
	if err != nil {
		return opened, err
	}
	opened.Body, err = o.rpcResults(nodes[0], budget)
	return opened, err
}

// Inputs returns those of a whole request: what is in its Body, its attachments, and its declared header blocks.
func (o *Offer) Inputs(ctx context.Context, m soap.Message) (inputs.List, error) {
	budget := request.From(ctx).Budget
	opened, err := o.openRequest(ctx, m)
	if err != nil {
		return nil, err
	}
	body, err := opened.Body.Nodes(budget)
	if err != nil {
		return nil, err
	}
	if body, err = soap.WithSharedValues(body, budget.XML()); err != nil {
		return nil, fault.Or(err, fault.Input("the request cannot be read: %v", err))
	}
	if wrapper := o.input.wrapper.Name.Local; wrapper != "" && (len(body) != 1 || body[0].Data != wrapper) {
		return nil, fault.Input("the Body must hold just the element %s", wrapper)
	}
	// What the binding has in the header does not count in the Body.
	given := slices.DeleteFunc(o.inputsIn(body), func(in inputs.Input) bool { return o.isHeader(in.Name) })
	for i, in := range given {
		if declared := o.input.wrapper.Type.Content.Declared(in.Name); declared != nil && !in.IsDocument && !in.IsNull() {
			given[i].Value = cmp.Or(in.Value, declared.Default.Value())
		}
	}
	isGiven := func(part string) bool { return given.Named(part) != nil }
	for part, file := range o.input.attached(opened.Attachments, isGiven) {
		given = append(given, inputs.FromFile(part, file))
	}

	blocks, err := opened.Header.Nodes(budget)
	for _, block := range blocks {
		if o.Declares(xmltree.NameOf(block)) && o.isHeader(block.Data) && !xmltree.IsNil(block) {
			given = append(given, inputs.FromElement(block, jsonxml.FieldNamed(o.signature.Inputs, block.Data)))
		}
	}
	return given, err
}

// Outputs returns what is inside the wrapper of a whole reply.
func (o *Offer) Outputs(ctx context.Context, m soap.Message) (xmltree.Fragment, error) {
	if m.Frame.Version() == "" {
		return xmltree.Fragment{}, nil
	}
	opened, err := o.openReply(ctx, m)
	wrapper := opened.Body.First()
	if err != nil || wrapper == nil || o.output.rpc || o.output.wrapper.Name.Local == "" {
		return opened.Body, err
	}
	return opened.Body.Within(wrapper), nil
}
