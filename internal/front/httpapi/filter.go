package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Filter passes requests, and their replies, through services on their way.
type Filter struct {
	Route
	// Request and Response name services. Either may be empty.
	Request, Response string
}

// Serve calls next unless a fault ends the request. Its error is that of next. It changes r in
// place, since Caddy's placeholders would go on reading the original of a copy.
func (f *Filter) Serve(w http.ResponseWriter, r *http.Request, next func(http.ResponseWriter, *http.Request) error) error {
	ctx, x := f.newExchange(w, r, Particulars{})
	x.soap = "" // until it has been read as that: as a SOAP fault, a 415 would be a 500
	defer x.inFlight.Add(-1)
	if err := x.admit(); err != nil {
		x.fail(ctx, fault.From(err))
		return nil
	}
	if f.Request != "" && !x.phase(ctx, func(ctx context.Context) error { return x.filterRequest(ctx, f.Request) }) {
		return nil
	}
	if x.heard.Send(r.Header); f.Response == "" {
		return next(w, r)
	}

	// A part of a reply, or one in another coding, could not be read.
	r.Header.Del("Range")
	r.Header.Set("Accept-Encoding", readableCoding(r.Header))
	before := w.Header().Clone()
	held := &heldReply{ResponseWriter: w, limit: f.Limits.ReplyBody}
	err := held.run(func() error { return next(held, r) })
	if !held.isHeld {
		return err
	}
	x.phase(ctx, func(ctx context.Context) error {
		header := w.Header().Clone()
		clear(w.Header())
		maps.Copy(w.Header(), before)
		if err != nil {
			return err
		}
		return x.filterReply(ctx, f.Response, &backend.Reply{Status: held.status, Header: header, Body: held.body, URL: r.URL})
	})
	return nil
}

func readableCoding(header http.Header) string {
	for coding := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Accept-Encoding"), ",")), ",") {
		name, params := mediatype.Parse(coding)
		if quality, err := strconv.ParseFloat(params["q"], 64); name == "gzip" && (err != nil || quality > 0) {
			return name
		}
	}
	return "identity"
}

// phase gives one direction its own limits and message id, so the backend's time is not counted.
func (x *exchange) phase(ctx context.Context, work func(context.Context) error) (succeeded bool) {
	ctx, cancel := x.begin(backend.WithMessageID(ctx, uuid.NewString()))
	defer cancel()
	err := func() (err error) {
		defer fault.Recover(&err)
		return work(ctx)
	}()
	if err != nil {
		x.fail(ctx, secrets.Redact(ctx, err))
	}
	return err == nil
}

func (x *exchange) filterRequest(ctx context.Context, name string) error {
	const notXML = "the request's body must be XML, and "
	mediaType, params := mediatype.Parse(x.r.Header.Get("Content-Type"))
	if x.r.Method == http.MethodGet || x.r.Method == http.MethodHead {
		return fault.New(http.StatusUnsupportedMediaType, notXML+"a %s has none that the backend need read", x.r.Method)
	} else if !mediatype.IsXML(mediaType) {
		return fault.New(http.StatusUnsupportedMediaType, notXML+"its Content-Type is %.60s", cmp.Or(mediaType, "absent"))
	}
	data, err := x.body(ctx)
	if err != nil {
		return err
	}
	document, err := xmltree.Parse(data, params["charset"], x.budget.XML())
	if err != nil {
		return fault.Or(err, fault.New(http.StatusUnsupportedMediaType, notXML+"this is not XML that can be accepted: %v", err))
	}
	// A lenient backend would read its Header, and the handlers would not.
	if isMisspeltEnvelope(document.Root) && (announcedSOAP(x.r) != "" || strings.Contains(strings.ToLower(document.Root.NamespaceURI), "soap")) {
		return errMisspeltEnvelope
	}
	m, err := soap.Whole(document.Root)
	if x.soap, m.Action = m.Version, soap.ActionIn(x.r.Header); err != nil {
		return fault.Input("the body is not SOAP: %v", err)
	}
	// The backend must not be able to act on another than the one that the handlers are told of.
	if actions := x.r.Header.Values("SOAPAction"); len(actions) > 1 || params["action"] != "" && params["action"] != m.Action {
		return fault.Input("the request gives two SOAP actions")
	}
	// Always written anew, so that the backend reads just what the handlers have read.
	if data, err = x.through(ctx, name, m, x.r.Header); err != nil {
		return err
	}
	x.r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	x.r.Body, _ = x.r.GetBody()
	x.r.ContentLength, x.r.TransferEncoding, x.r.Trailer = int64(len(data)), nil, nil
	x.r.Header.Del("Expect")
	x.r.Header.Set(backend.MessageIDHeader, backend.MessageID(ctx))
	return nil
}

// through returns a service's output, and makes the header true of it.
func (x *exchange) through(ctx context.Context, name string, m soap.Message, header http.Header) ([]byte, error) {
	entry := x.Catalog.Snapshot().Lookup(name)
	if entry == nil {
		return nil, fault.New(http.StatusInternalServerError, "the filter's service %s does not exist any more", name)
	}
	m, degraded, err := m.Through(ctx, entry)
	if err != nil {
		return nil, err
	}
	data, err := m.Marshal(x.budget)
	if err != nil {
		f := fault.From(err)
		f.Service = name
		return nil, f
	}
	x.noteDegraded(degradedHeader, degraded)
	mediaType, params := mediatype.Parse(header.Get("Content-Type"))
	params["charset"] = "utf-8"
	header.Set("Content-Type", cmp.Or(mime.FormatMediaType(mediaType, params), m.Sent().ContentType()))
	header.Set("Content-Length", strconv.Itoa(len(data)))
	for _, stale := range []string{"Content-Encoding", "Transfer-Encoding", "Trailer", "Content-MD5", "Digest", "Content-Digest", "Repr-Digest", "ETag", "Accept-Ranges"} {
		header.Del(stale)
	}
	return data, nil
}
