// Package filter is the front of the weft_filter directive. It passes an XML request through
// a service on its way to the next handler, and the reply through one on its way back.
//
// Start reading at [Filter.Serve]. Each direction is one run of the gateway, with its own
// limits and message id, so the backend's time in between is not counted. A message is always
// written anew, so that its receiver reads just what the handlers have read.
package filter

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Filter is one use of the directive.
type Filter struct {
	Gateway *gateway.Gateway
	// Request and Response name services. Either may be empty.
	Request, Response string
	Security          codec.Security
}

// exchange is one request and its reply.
type exchange struct {
	*Filter
	w http.ResponseWriter
	r *http.Request

	request *gateway.Request
	// memory is charged for the bodies that are held between the runs, and after them.
	memory *limits.Account
	// codec is for faults. It speaks SOAP only once the body has been read as that, because
	// as a SOAP fault a 415 would be a 500.
	codec codec.Codec
}

// Serve calls next unless a fault ends the request. Its error is that of next. It changes r in
// place, since Caddy's placeholders would go on reading the original of a copy.
func (f *Filter) Serve(w http.ResponseWriter, r *http.Request, next func(http.ResponseWriter, *http.Request) error) error {
	x := &exchange{Filter: f, w: w, r: r, codec: codec.Codec{Format: codec.Negotiate(r.Header, codec.XML), Security: f.Security}}
	x.request = f.Gateway.Receive(r.Context(), gateway.Arrival{Header: r.Header, HTTP: r})
	defer x.request.End()
	x.memory = f.Gateway.Limits.TotalMemory.Open()
	defer x.memory.Close()

	refusal := x.request.Admit()
	if refusal == nil && (f.Request != "" || f.Security.Verifies()) {
		refusal = x.request.Run(x.filterRequest)
	}
	if refusal != nil {
		x.fail(refusal)
		return nil
	}

	x.request.Clock().Send(r.Header)
	if f.Response == "" && !f.Security.AddsAnything() {
		return next(w, r)
	}
	return x.serveAndFilterReply(next)
}

func (x *exchange) fail(f *service.Fault) {
	x.codec.Fault(f, x.request.TraceID()).Send(x.sender(), x.request.Clock())
}

// sender is for the filter's own replies. One that streams through is the next handler's to time.
func (x *exchange) sender() http.ResponseWriter {
	return &codec.Sender{ResponseWriter: x.w, Asked: x.r, Request: x.request}
}

func (x *exchange) filterRequest(ctx context.Context) error {
	document, err := x.readXML(ctx)
	if err != nil {
		return err
	}
	x.codec.Package.IsMTOM = document.Package.IsMTOM
	if x.Security.Verifies() {
		x.codec.SOAP = envelope.VersionOf(document.Root)
		if err := x.codec.Verify(document); err != nil {
			return err
		}
		ctx = x.request.Identify(ctx, x.codec.Signer, nil)
	}
	m, err := x.readRequest(document.Root)
	if err != nil {
		return err
	}
	if m.Header, err = x.codec.Unsigned(m.Header, request.From(ctx).Budget); err != nil {
		return err
	}
	id := uuid.NewString()
	reply, data, err := x.through(request.WithMessageID(ctx, id), x.Request, m, document.Package, x.r.Header)
	if err != nil {
		return err
	}
	backend.AddDegraded(x.w.Header(), reply.Degraded)

	x.r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	x.r.Body, _ = x.r.GetBody()
	x.r.ContentLength = int64(len(data))
	x.r.TransferEncoding = nil
	x.r.Trailer = nil
	x.r.Header.Del("Expect")
	x.r.Header.Set(backend.MessageIDHeader, id)
	return nil
}

// readRequest refuses whatever a backend might read otherwise than the handlers do.
func (x *exchange) readRequest(root *xmltree.Node) (soap.Message, error) {
	// A lenient backend would read the Header of such an envelope, and the handlers would not.
	seemsSOAP := codec.AnnouncedSOAP(x.r.Header) != "" || strings.Contains(strings.ToLower(root.NamespaceURI), "soap")
	if seemsSOAP && codec.IsMisspeltEnvelope(root) {
		return soap.Message{}, codec.ErrMisspeltEnvelope
	}
	m, err := soap.Whole(root)
	x.codec.SOAP = m.Frame.Version()
	if err != nil {
		return m, fault.Input("the body is not SOAP: %v", err)
	}

	m.Action = soap.ActionIn(x.r.Header)
	_, params := soap.XMLType(x.r.Header.Get("Content-Type"))
	if len(x.r.Header.Values("SOAPAction")) > 1 || params["action"] != "" && params["action"] != m.Action {
		return m, fault.Input("the request gives two SOAP actions")
	}
	return m, nil
}

func (x *exchange) readXML(ctx context.Context) (*soap.Document, error) {
	const notXML = "the request's body must be XML, and "
	if x.r.Method == http.MethodGet || x.r.Method == http.MethodHead {
		return nil, fault.New(http.StatusUnsupportedMediaType, notXML+"a %s has none that the backend need read", x.r.Method)
	}
	contentType := x.r.Header.Get("Content-Type")
	if !codec.HoldsXML(contentType) {
		mediaType, _ := mediatype.Parse(contentType)
		return nil, fault.New(http.StatusUnsupportedMediaType, notXML+"its Content-Type is %.60s", cmp.Or(mediaType, "absent"))
	}
	data, err := codec.ReadBody(ctx, x.w, x.r)
	if err != nil {
		return nil, err
	}
	document, err := soap.Parse(contentType, data, request.From(ctx).Budget.XML())
	if err != nil {
		return nil, fault.Or(err, fault.New(http.StatusUnsupportedMediaType, notXML+"this is not XML that can be accepted: %v", err))
	}
	return document, nil
}

// staleHeaders describe a body as it was before the filter.
var staleHeaders = []string{
	"Content-Encoding", "Transfer-Encoding", "Trailer", "Content-MD5", "Digest", "Content-Digest", "Repr-Digest", "ETag", "Accept-Ranges",
}

// through passes a message through a service, whose name may be empty. It returns the message's next form,
// also written out in the package that it came in, and makes the header true of that.
func (x *exchange) through(ctx context.Context, name string, m soap.Message, p soap.Package, header http.Header) (service.Message, []byte, error) {
	// The access log names the service for the request, or else the one for the reply.
	if !m.IsReply || x.Request == "" && name != "" {
		x.request.Note(name, operationIn(m))
	}
	if name == "" {
		data, err := x.write(ctx, m, p, header)
		return m.ForService(), data, err
	}
	op, err := x.Gateway.Find(name, "filter")
	if err != nil {
		return service.Message{}, nil, err
	}
	call := gateway.Call{Operation: op, Message: m, IsWhole: true}
	reply, err := call.Invoke(ctx)
	if err != nil {
		return reply, nil, err
	}
	data, err := x.write(ctx, soap.MessageOf(reply), p, header)
	if err != nil {
		return reply, nil, call.Blame(err)
	}
	return reply, data, nil
}

// write signs a reply, if the filter is to.
func (x *exchange) write(ctx context.Context, m soap.Message, p soap.Package, header http.Header) (data []byte, err error) {
	budget := request.From(ctx).Budget
	var root xmltree.Fragment
	if m.IsReply {
		root, err = x.codec.Secured(m, &p, budget)
	} else {
		root, err = m.Root(budget)
	}
	if err != nil {
		return nil, err
	}
	mediaType, params := soap.XMLType(header.Get("Content-Type"))
	if p.IsMultipart() && m.Frame.Version() == soap.V12 {
		mediaType = "application/soap+xml"
	}
	params["charset"] = "utf-8"
	contentType := cmp.Or(mime.FormatMediaType(mediaType, params), m.Frame.SentVersion().ContentType())
	contentType, data, err = p.Marshal(root, contentType, budget)
	if err != nil {
		return nil, err
	}
	if err := x.memory.Spend(len(data)); err != nil {
		return nil, err
	}

	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(data)))
	for _, stale := range staleHeaders {
		header.Del(stale)
	}
	return data, nil
}

// operationIn returns the name of the first element in a SOAP request's body, or "".
func operationIn(m soap.Message) string {
	if m.IsReply || m.Frame.Version() == "" {
		return ""
	}
	for n := range m.Body.Top() {
		if xmltree.IsElement(n) {
			return n.Data
		}
	}
	return ""
}
