package filter

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

func (x *exchange) serveAndFilterReply(next func(http.ResponseWriter, *http.Request) error) error {
	// A part of a reply, or one in another coding, could not be read.
	x.r.Header.Del("Range")
	x.r.Header.Set("Accept-Encoding", readableCoding(x.r.Header))

	before := x.w.Header().Clone()
	held := &heldReply{ResponseWriter: x.w, limit: x.Gateway.Limits.ReplyBody, body: limits.Buffer{Payer: x.memory}}
	err := held.run(func() error { return next(held, x.r) })
	if !held.isHeld {
		return err
	}

	// A fault must not go out under the backend's headers.
	reply := &backend.Reply{Status: held.status, Header: x.w.Header().Clone(), URL: x.r.URL}
	replaceHeader(x.w, before)
	if err == nil {
		reply.Body, err = held.body.Bytes()
	}
	if err != nil {
		x.fail(x.request.Fail(err))
		return nil
	}
	if f := x.request.Run(func(ctx context.Context) error { return x.filterReply(ctx, reply) }); f != nil {
		x.fail(f)
		return nil
	}

	replaceHeader(x.w, reply.Header)
	x.request.Clock().Send(x.w.Header())
	x.w.WriteHeader(reply.Status)
	_, _ = x.sender().Write(reply.Body) // if the client has gone, there is nobody to tell
	return nil
}

func replaceHeader(w http.ResponseWriter, header http.Header) {
	clear(w.Header())
	maps.Copy(w.Header(), header)
}

// readableCoding returns gzip if the client takes it, and else identity.
func readableCoding(header http.Header) string {
	accepted := strings.ToLower(strings.Join(header.Values("Accept-Encoding"), ","))
	for coding := range strings.SplitSeq(accepted, ",") {
		name, params := mediatype.Parse(coding)
		quality, err := strconv.ParseFloat(params["q"], 64)
		if name == "gzip" && (err != nil || quality > 0) {
			return name
		}
	}
	return "identity"
}

// filterReply changes the reply into the one to send.
func (x *exchange) filterReply(ctx context.Context, reply *backend.Reply) error {
	budget := request.From(ctx).Budget
	// From here on it is the run's.
	x.memory.Refund(len(reply.Body))
	if err := budget.Spend(len(reply.Body)); err != nil {
		return err
	}
	data, err := backend.Decompress(reply.Body, reply.Header, budget)
	if err != nil {
		return err
	}
	x.request.Clock().Receive(reply.Header)
	if len(data) == 0 && x.r.Method == http.MethodHead {
		reply.Header.Del("Content-Length") // that of a GET would be another
		reply.Header.Del("ETag")
		return nil
	}

	document, err := soap.Parse(reply.Header.Get("Content-Type"), data, budget.XML())
	if err != nil && isMislabelled(reply.Status, data) {
		return nil
	}
	if err != nil {
		return reply.Unreadable("XML that the filter can read", err)
	}
	m, err := soap.Whole(document.Root)
	x.codec.SOAP = cmp.Or(x.codec.SOAP, m.Frame.Version())
	if err != nil {
		return reply.Unreadable("SOAP", err)
	}
	m.IsReply = true

	filtered, data, err := x.through(request.WithMessageID(ctx, uuid.NewString()), x.Response, m, document.Package, reply.Header)
	if err != nil {
		return err
	}
	faultStatus, err := composedFaultStatus(m, soap.MessageOf(filtered), budget)
	if err != nil {
		return err
	}
	reply.Status = cmp.Or(faultStatus, filtered.Status, reply.Status)
	reply.Body = data
	codec.AddHeader(reply.Header, filtered.HTTPHeader)
	backend.AddDegraded(reply.Header, filtered.Degraded)
	return nil
}

// composedFaultStatus returns zero unless the handlers have made a Fault of a reply that was none.
func composedFaultStatus(given, filtered soap.Message, meter xmltree.Meter) (int, error) {
	if status, err := soap.StatusOfFault(given.Body, meter); status != 0 || err != nil {
		return 0, err
	}
	return soap.StatusOfFault(filtered.Body, meter)
}

// isMislabelled is true of an error page that only calls itself XML. It is never true of a
// damaged message, which a filter may be there to censor.
func isMislabelled(status int, data []byte) bool {
	text, _ := charsets.Decode(data, "") // only a label can be wrong
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 1024)]))
	isPage := strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html")
	return !strings.Contains(text, "<") || isPage && status >= http.StatusBadRequest
}
