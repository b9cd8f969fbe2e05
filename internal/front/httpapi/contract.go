package httpapi

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/contract"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/wsdl"
)

// ContractRoute serves a WSDL to the clients that were made from it.
type ContractRoute struct {
	Gateway *gateway.Gateway
	contract.Terms
}

// processID tells this gateway from others, in the Via of the requests that it passes on.
var processID = rand.Text()

// Serve answers a request, and writes any fault.
func (route *ContractRoute) Serve(w http.ResponseWriter, r *http.Request, known RouteRequest) {
	// The exchange decides whether a client that leaves cancels its call.
	req := route.Gateway.Receive(context.WithoutCancel(r.Context()), gateway.Arrival{Header: r.Header, HTTP: r, Params: known.Params, Secrets: known.Secrets})
	defer req.End()
	w = &codec.Sender{ResponseWriter: w, Asked: r, Request: req}
	x := route.NewExchange(route.Gateway, req, r.Header)
	x.Path = known.Address.Path
	if r.URL.RawQuery != "" {
		x.Port = r.URL.Query().Get(wsdl.PortParameter)
	}
	x.Connection = r.Context()
	x.Refill = known.Refill

	isCall := r.Method == http.MethodPost && codec.HoldsXML(r.Header.Get("Content-Type"))
	f := req.Run(func(ctx context.Context) error {
		if !isCall {
			return route.describe(w, r, req, known)
		}
		return route.call(ctx, x, w, r, req)
	})
	switch {
	case f == nil:
	case isCall:
		x.Fault(f).Send(w, req.Clock())
	default:
		// As a SOAP fault, it would lose its status.
		plain := codec.Codec{Format: codec.Negotiate(r.Header, codec.XML)}
		plain.Fault(f, req.TraceID()).Send(w, req.Clock())
	}
}

func (route *ContractRoute) call(ctx context.Context, x *contract.Exchange, w http.ResponseWriter, r *http.Request, req *gateway.Request) error {
	// Once the old name points at Weft, so does the address in the WSDL.
	via := "1.1 weft-" + processID + " (" + url.PathEscape(route.Name) + ")"
	if strings.Contains(strings.Join(r.Header["Via"], ","), via) {
		return fault.New(http.StatusLoopDetected, "the WSDL's address leads back to this route; give its host an upstream")
	}
	x.Forwarded["Via"] = append(x.Forwarded["Via"], via)

	data, err := codec.ReadBody(ctx, w, r)
	if err != nil {
		return err
	}
	return withBuffer(w, req, func(buffer []byte) (codec.Response, error) { return x.Answer(ctx, data, buffer) })
}

// describe answers any request that is no SOAP call.
func (route *ContractRoute) describe(w http.ResponseWriter, r *http.Request, req *gateway.Request, known RouteRequest) error {
	looks := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case r.Method == http.MethodPost:
		return fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be that of SOAP, such as text/xml")
	case !looks || r.URL.RawQuery == "":
		f := fault.New(http.StatusMethodNotAllowed, "this is a SOAP service: POST a call, or ask for ?wsdl")
		f.HTTPHeader = &http.Header{"Allow": {http.MethodPost}}
		return f
	}
	served, err := route.Gateway.FindContract(route.Name)
	if err != nil {
		return err
	}
	document, found := served.Document(r.URL.RawQuery, known.Address)
	if !found {
		return fault.New(http.StatusNotFound, "the contract has no such document; start at ?wsdl")
	}
	codec.Response{Status: http.StatusOK, ContentType: "text/xml; charset=utf-8", Body: document}.Send(w, req.Clock())
	return nil
}
