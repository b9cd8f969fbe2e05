package httpapi

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// heldReply keeps back a reply that is XML, and lets any other stream through.
type heldReply struct {
	http.ResponseWriter
	limit int64

	status int
	isHeld bool
	body   []byte
	err    error
}

func (h *heldReply) WriteHeader(status int) {
	switch mediaType, _ := mediatype.Parse(h.Header().Get("Content-Type")); {
	case h.status != 0:
	case status < http.StatusOK:
		h.ResponseWriter.WriteHeader(status)
	case mediatype.IsXML(mediaType) && status != http.StatusNotModified:
		h.status, h.isHeld = status, true
	default:
		h.status = status
		h.ResponseWriter.WriteHeader(status)
	}
}

func (h *heldReply) Write(data []byte) (int, error) {
	if h.status == 0 {
		h.WriteHeader(http.StatusOK)
	}
	if !h.isHeld {
		return h.ResponseWriter.Write(data)
	}
	if h.err != nil || int64(len(h.body)+len(data)) > h.limit {
		h.err = backend.TooLarge(h.limit)
		return 0, h.err
	}
	h.body = append(h.body, data...)
	return len(data), nil
}

// FlushError and Unwrap are for [http.ResponseController].
func (h *heldReply) FlushError() error {
	if h.WriteHeader(http.StatusOK); h.isHeld {
		return nil
	}
	return http.NewResponseController(h.ResponseWriter).Flush()
}

func (h *heldReply) Unwrap() http.ResponseWriter { return h.ResponseWriter }

// run makes a fault of whatever spoils a held reply. Nothing of that has been sent, so the
// connection need not be broken, as reverse_proxy would have it.
func (h *heldReply) run(next func() error) (err error) {
	defer func() {
		if !h.isHeld {
			return
		}
		if aborted := recover(); aborted != nil && aborted != http.ErrAbortHandler { //nolint:errorlint // it is never wrapped
			panic(aborted)
		} else if aborted != nil || err != nil || h.err != nil {
			err = cmp.Or[error](h.err, fault.Because(err, fault.Backend("the backend's reply was cut short")))
		}
	}()
	return next()
}

func (x *exchange) filterReply(ctx context.Context, name string, reply *backend.Reply) error {
	if err := x.budget.Spend(len(reply.Body)); err != nil {
		return err
	}
	data, err := backend.Decompress(reply.Body, reply.Header, x.budget)
	if err != nil {
		return err
	}
	x.heard.Receive(reply.Header)
	_, charset := reply.MediaType()
	document, err := xmltree.Parse(data, charset, x.budget.XML())
	switch {
	case len(data) == 0 && x.r.Method == http.MethodHead:
		reply.Header.Del("Content-Length") // that of a GET would be another
		reply.Header.Del("ETag")
	case err != nil && onlyCallsItselfXML(reply.Status, data):
	case err != nil:
		return reply.Unreadable("XML that the filter can read", err)
	default:
		m, err := soap.Whole(document.Root)
		if x.soap, m.IsReply = cmp.Or(x.soap, m.Version), true; err != nil {
			return reply.Unreadable("SOAP", err)
		}
		// Those of the request are among the reply's already.
		x.w.Header()[degradedHeader] = reply.Header[degradedHeader]
		if reply.Body, err = x.through(ctx, name, m, reply.Header); err != nil {
			return err
		}
		reply.Header[degradedHeader] = x.w.Header()[degradedHeader]
	}
	clear(x.w.Header())
	maps.Copy(x.w.Header(), reply.Header)
	x.heard.Send(x.w.Header())
	x.w.WriteHeader(reply.Status)
	_, _ = x.w.Write(reply.Body) // if the client has gone, there is nobody to tell
	return nil
}

// onlyCallsItselfXML is true of an error page that cannot be read, but never of a damaged
// message, which a filter may be there to censor.
func onlyCallsItselfXML(status int, data []byte) bool {
	text, _ := charsets.Decode(data, "") // only a label can be wrong
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 1024)]))
	isPage := strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html")
	return !strings.Contains(text, "<") || isPage && status >= http.StatusBadRequest
}
