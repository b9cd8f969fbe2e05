package wsdl

import (
	"context"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Forwarding returns the service that passes the offer's requests on to the backend of an imported operation. It takes
// a whole request, and gives a whole reply. If it rewrites, it takes the request's inputs in place of its Body, so
// that some can be fixed. Its header must then have no block of a fixed input's name.
func (o *Offer) Forwarding(imported guard.Kind, rewrites bool) guard.Kind {
	b := *imported.(*bound)
	b.operation = o.operation
	if o.address != nil {
		b.client = b.client.Including(o.address)
	}
	f := &forwarder{bound: &b, offer: o, signature: o.signature}
	f.signature.Verbatim = !rewrites
	return f
}

type forwarder struct {
	*bound
	offer     *Offer
	signature service.Signature
}

func (f *forwarder) Signature() service.Signature { return f.signature }

// Refused is among the causes of a fault that a backend has answered a forwarded request with. Its
// client is to get that answer. It has no secret of Weft's, and shares nothing with its request.
type Refused struct {
	Reply service.Message
	cause error
}

func (r *Refused) Error() string { return r.cause.Error() }
func (r *Refused) Unwrap() error { return r.cause }

// hop is one request that is passed on.
type hop struct {
	*forwarder
	request soap.Request
	// isSecuredByClient means that the client's own Security block goes to the backend.
	isSecuredByClient bool
	isAddressed       bool
	// hasOwnAccount keeps the client's credentials and the backend's cookies from each other.
	hasOwnAccount bool
	wss           wss.Policy
}

func (f *forwarder) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	if err := f.checkAddress(); err != nil {
		return service.Message{}, err
	}
	h := &hop{forwarder: f, hasOwnAccount: backend.HasOwnAccount(ctx), wss: backend.WSSOf(ctx)}
	if err := h.prepare(ctx, call); err != nil {
		return service.Message{}, err
	}
	reply, err := h.send(ctx)
	if err != nil {
		return service.Message{}, h.clientSecrets(ctx, call).Redact(err)
	}
	return reply, nil
}

func (h *hop) prepare(ctx context.Context, call guard.Call) (err error) {
	m := soap.MessageOf(call.Message)
	if !h.signature.Verbatim {
		if m, err = h.rewritten(ctx, m, call.Inputs); err != nil {
			return err
		}
	}
	if h.validates.Request {
		if err := h.offer.ValidateRequest(ctx, m); err != nil {
			return err
		}
	}
	h.request = soap.Request{
		URL:        h.address,
		Version:    h.version,
		Action:     m.Action,
		HTTPHeader: h.forBackend(call.Message.HTTPHeader, request.From(ctx).Client),
		Frame:      m.Frame,
		Body:       m.Body,
		Operation:  h.signature.Name,
		Faults:     h.faults,
		IsOneWay:   h.oneWay,
		Package:    m.Package(),

		NeedsTimestamp: h.timestamp,
	}
	if h.offer.isAnothers(m.Action) {
		h.request.Action = h.action
	}
	return h.prepareHeader(ctx, m.Header)
}

// rewritten returns the request with its Body written from the inputs, and with the declared blocks that it lacks.
func (h *hop) rewritten(ctx context.Context, m soap.Message, given inputs.List) (soap.Message, error) {
	budget := request.From(ctx).Budget
	isSent := map[string]bool{}
	for block := range m.Header.Top() {
		isSent[block.Data] = true
	}
	lacking := slices.DeleteFunc(slices.Clone(given), func(in inputs.Input) bool { return h.isHeader(in.Name) && isSent[in.Name] })

	parts := soap.Package{IsMTOM: m.Package().IsMTOM}
	w := h.newWriter(ctx, &h.input, &parts)
	_, err := h.writeBlocks(w, lacking, budget)
	if err != nil {
		return m, err
	}
	w.Append(m.Header)
	if m.Header, err = w.result(); err != nil {
		return m, err
	}
	m.Body, err = h.body(h.newWriter(ctx, &h.input, &parts), given, budget)
	return m.InPackage(parts), err
}

// prepareHeader leaves out a Security that Weft's own replaces, and addresses the request to the backend.
func (h *hop) prepareHeader(ctx context.Context, header xmltree.Fragment) error {
	budget := request.From(ctx).Budget
	blocks, err := header.Nodes(budget)
	if err != nil {
		return err
	}
	isSecurity := func(block *xmltree.Node) bool { return wss.IsOwnBlock(block, h.version) }
	if soap.SendsUsernameToken(ctx, h.client, h.address) {
		blocks = slices.DeleteFunc(slices.Clone(blocks), isSecurity)
	}
	h.isSecuredByClient = h.wss.Signer == nil && slices.ContainsFunc(blocks, isSecurity)
	isSigned := h.isSecuredByClient && slices.ContainsFunc(blocks, wss.HasSignature)

	b := xmltree.NewBuilder(budget)
	for _, block := range blocks {
		isAddressing := envelope.IsAddressing(block.NamespaceURI)
		h.isAddressed = h.isAddressed || isAddressing
		switch {
		case isAddressing && block.Data == "Action" && h.offer.isAnothers(xmltree.TrimSpace(xmltree.Text(block))):
			return soap.Addressing{Namespace: block.NamespaceURI}.Refusal("ActionMismatch", "the action is that of another operation than the Body's")
		case isAddressing && block.Data == "To" && !isSigned:
			b.StartLike(block)
			b.Text(h.address.String())
			b.End()
		default:
			b.Share(block)
		}
	}
	h.request.Header, err = b.Fragment()
	return err
}

func (h *hop) send(ctx context.Context) (service.Message, error) {
	m, answer, refusal := soap.Forward(ctx, h.client, h.request)
	if answer == nil {
		return service.Message{}, refusal
	}
	if refusal == nil && h.validates.Reply {
		if err := h.offer.ValidateReply(ctx, m, false); err != nil {
			return service.Message{}, err
		}
	}
	m, err := h.replyForClient(ctx, m)
	if err != nil {
		return service.Message{}, err
	}
	reply := m.ForService()
	reply.HTTPHeader = h.forClient(ctx, answer.Header)
	reply.Degraded = answer.Degraded()
	if refusal != nil {
		return service.Message{}, h.refused(ctx, reply, refusal)
	}
	return reply, nil
}

// replyForClient leaves out what is only between the backend and Weft.
func (h *hop) replyForClient(ctx context.Context, m soap.Message) (soap.Message, error) {
	if parts := m.Package(); !h.request.Package.IsMTOM && backend.SendsMTOM(ctx, false) {
		parts.IsMTOM = false // it has only answered in kind
		m = m.InPackage(parts)
	}
	if m.Header.IsEmpty() {
		return m, nil
	}
	blocks, err := m.Header.Nodes(request.From(ctx).Budget)
	m.Header = xmltree.Of(slices.DeleteFunc(slices.Clone(blocks), h.isForWeft)...)
	return m, err
}

func (h *hop) isForWeft(block *xmltree.Node) bool {
	switch {
	case envelope.IsAddressing(block.NamespaceURI):
		return !h.isAddressed
	case wss.IsOwnBlock(block, h.version):
		isSignedForClient := wss.HasSignature(block) && !h.hasOwnAccount && h.wss.Signer == nil && h.wss.Verifier == nil
		return !h.isSecuredByClient && !isSignedForClient
	}
	return false
}

// refused returns the error with the reply in it, if that is for the client: a Fault, or a call for the client's credentials.
func (h *hop) refused(ctx context.Context, reply service.Message, err error) error {
	refusal := backend.RefusalIn(err)
	if refusal == nil {
		return err
	}
	state := request.From(ctx)
	switch status := refusal.Reply().Status; {
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && !h.hasOwnAccount:
		reply.Status = status
		if !refusal.IsSOAP {
			reply = service.Message{Status: status, HTTPHeader: reply.HTTPHeader}
		}
	case !refusal.IsSOAP:
		return err
	}
	frame := envelope.Frame(reply.Envelope)
	detached, tooLarge := frame.Detached(state.Budget)
	if tooLarge != nil {
		return tooLarge
	}
	reply.Envelope = service.Envelope(detached.WithParts(frame.Parts()))
	reply.Header = state.Secrets.MaskContents(reply.Header)
	reply.Contents = state.Secrets.MaskContents(reply.Contents)
	reply.HTTPHeader = state.Secrets.MaskHeader(reply.HTTPHeader)

	f := fault.From(err)
	f.Cause = &Refused{Reply: reply, cause: f.Cause}
	return f
}

// clientSecrets returns those that a fault may quote. They are to stay out of the log, but the client knows them.
func (h *hop) clientSecrets(ctx context.Context, call guard.Call) *secrets.Set {
	state := request.From(ctx)
	state.Secrets = new(secrets.Set)
	for name, values := range call.Message.HTTPHeader {
		if secrets.IsNamedLikeCredential(name) {
			backend.KeepHeaderSecret(state.Secrets, name, values[0])
		}
	}
	// What cannot be read here is no secret that a backend has read.
	m := soap.MessageOf(call.Message)
	blocks, _ := m.Header.Nodes(state.Budget)
	for _, block := range blocks {
		state.Secrets.AddNamedIn(block)
	}
	hasSecret := slices.ContainsFunc(h.signature.Inputs, func(f service.Field) bool { return f.Secret })
	if hasSecret && h.signature.Verbatim {
		given, _ := h.offer.Inputs(ctx, m)
		for _, field := range h.signature.Inputs {
			_ = given.KeepSecret(state, field)
		}
	}
	return state.Secrets
}
