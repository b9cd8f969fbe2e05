// Package contract answers the clients of a WSDL that Weft has taken over.
//
// An [Exchange] is one call. Start reading at [Exchange.Answer]: it verifies the request, finds its operation, holds it to the
// route's [Terms], and hands it to the script that implements it or to the old backend. blocks.go has the rules for
// header blocks. Routes use this package through httpapi, and test cases through trial.
package contract

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Terms are what a route says about its contract.
type Terms struct {
	// Name is that of the WSDL file.
	Name      string
	Validates wsdl.Validation
	// Understood are header blocks that the scripts take care of.
	Understood []xmltree.Name
	Security   codec.Security
}

// Exchange is one request and its answer.
type Exchange struct {
	// Path and Port are as in [wsdl.Asking].
	Path, Port string
	// Refill is as for [gateway.Request.Identify].
	Refill func() (params map[string]string, secrets []string)
	// Connection, unless nil, ends when the client leaves. That cancels any call but a one-way one, for which clients need not wait.
	Connection context.Context
	// Forwarded are the HTTP headers that go with the request if it is passed on.
	Forwarded http.Header

	*Terms
	gateway *gateway.Gateway
	request *gateway.Request
	header  http.Header
	codec   codec.Codec

	// These are known as far as the request has been read. A fault needs them too.
	addressing soap.Addressing
	handler    *catalog.Handler
	// refusal is nil unless the backend has refused the request, in a way that the client is to see.
	refusal *codec.Response
}

// NewExchange begins that of a request with some HTTP headers.
func (t *Terms) NewExchange(g *gateway.Gateway, req *gateway.Request, header http.Header) *Exchange {
	x := &Exchange{Terms: t, gateway: g, request: req, header: header, Forwarded: wsdl.EndToEnd(header)}
	x.codec = codec.Codec{SOAP: cmp.Or(codec.AnnouncedSOAP(header), soap.V11), Security: t.Security}
	return x
}

// Answer must be within the request's Run, and its response used there. The buffer may be nil.
func (x *Exchange) Answer(ctx context.Context, body, buffer []byte) (codec.Response, error) {
	served, err := x.gateway.FindContract(x.Name)
	if err != nil {
		return codec.Response{}, err
	}
	m, err := x.read(ctx, body, served.Versions())
	if err != nil {
		return codec.Response{}, err
	}
	if x.Security.Verifies() {
		ctx = x.request.Identify(ctx, x.codec.Signer, x.Refill)
	}
	offer, err := served.Choose(wsdl.Asking{Message: m, Addressing: x.addressing, Path: x.Path, Port: x.Port})
	if err != nil {
		return codec.Response{}, err
	}
	x.handler = served.Handler(offer)
	x.codec.NeedsTimestamp = offer.NeedsTimestamp()
	x.request.Note(x.handler.AnsweringService(), offer.Name())
	if x.Connection != nil && !offer.IsOneWay() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		stop := context.AfterFunc(x.Connection, cancel)
		defer stop()
	}

	reply, err := x.handle(ctx, m)
	if refused, is := errors.AsType[*wsdl.Refused](err); is {
		return codec.Response{}, cmp.Or(x.keepRefusal(ctx, refused.Reply), err)
	}
	if err != nil {
		return codec.Response{}, err
	}
	return x.respond(ctx, reply, buffer)
}

// read returns a request that is in one of some versions of SOAP, and has been verified.
func (x *Exchange) read(ctx context.Context, body []byte, versions []soap.Version) (m soap.Message, err error) {
	budget := request.From(ctx).Budget
	document, err := soap.Parse(x.header.Get("Content-Type"), body, budget.ReplyXML())
	if err != nil {
		return m, fault.Or(err, fault.Input("the body is not XML that can be accepted: %v", err))
	}
	version := envelope.VersionOf(document.Root)
	if !slices.Contains(versions, version) {
		return m, x.mismatch(document.Root, versions)
	}
	x.codec.SOAP = version
	x.codec.Package.IsMTOM = document.Package.IsMTOM
	if err := x.codec.Verify(document); err != nil {
		return m, err
	}
	if m, err = document.Whole(); err != nil {
		return m, fault.Input("the body is not SOAP: %v", err)
	}
	m.Action = soap.ActionIn(x.header)
	if m.Header, err = x.codec.Unsigned(m.Header, budget); err != nil {
		return m, err
	}
	x.addressing, err = soap.AddressingIn(m.Header, budget)
	return m, err
}

func (x *Exchange) handle(ctx context.Context, m soap.Message) (reply service.Message, err error) {
	if err := x.checkBlocks(m); err != nil {
		return reply, err
	}
	if x.Validates.Request {
		if err := x.handler.ValidateRequest(ctx, m); err != nil {
			return reply, err
		}
	}
	reply, err = x.handler.Handle(ctx, m, x.Forwarded)
	if err == nil && x.Validates.Reply {
		err = x.handler.ValidateReply(ctx, soap.MessageOf(reply), x.handler.IsImplemented)
	}
	return reply, err
}

func (x *Exchange) respond(ctx context.Context, reply service.Message, buffer []byte) (r codec.Response, err error) {
	r = codec.Response{Status: http.StatusOK, Header: reply.HTTPHeader, Degraded: reply.Degraded}
	m := soap.MessageOf(reply)
	if x.handler.IsOneWay() || m.Frame.Version() == "" {
		r.Status = http.StatusAccepted
		return r, nil
	}
	budget := request.From(ctx).Budget
	if m.Header, err = x.addressing.Answer(m.Header, x.handler.ReplyAction(), false, budget); err != nil {
		return r, err
	}
	err = x.codec.WriteSOAP(&r, m, buffer, budget)
	return r, err
}

// keepRefusal writes a backend's answer now, for Fault to return once the failure has been logged.
func (x *Exchange) keepRefusal(ctx context.Context, reply service.Message) error {
	r := codec.Response{Status: reply.Status, Header: reply.HTTPHeader}
	if m := soap.MessageOf(reply); m.Frame.Version() != "" {
		if err := x.writeBackendFault(&r, m, request.From(ctx).Budget); err != nil {
			return err
		}
	}
	x.refusal = &r
	return nil
}

func (x *Exchange) writeBackendFault(r *codec.Response, m soap.Message, meter xmltree.Meter) error {
	status, err := soap.StatusOfFault(m.Body, meter)
	if err != nil {
		return err
	}
	r.Status = cmp.Or(r.Status, status, http.StatusInternalServerError)
	if m.Header, err = x.addressing.Answer(m.Header, x.faultAction(soap.DetailIn(m.Body)), true, meter); err != nil {
		return err
	}
	if err := x.codec.WriteSOAP(r, m, nil, meter); err != nil {
		return err
	}
	return r.Complete()
}

// Fault returns the answer to a request that has failed. It has nothing of Weft's own, which the old service would not have sent.
func (x *Exchange) Fault(masked *service.Fault) codec.Response {
	if x.refusal != nil {
		return *x.refusal
	}
	f := *masked
	action := x.faultAction(xmltree.Fragment(f.Detail))
	header, _ := x.addressing.Answer(xmltree.Fragment(f.Header), action, true, xmltree.Unmetered) // nothing is metered or lent
	f.Header = service.Contents(header)
	return x.codec.SOAPFault(&f, xmltree.Fragment{})
}

func (x *Exchange) faultAction(detail xmltree.Fragment) string {
	if x.handler == nil {
		return x.addressing.FaultAction()
	}
	return cmp.Or(x.handler.FaultAction(detail), x.addressing.FaultAction())
}
