package edge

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
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/secrets"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xmltree"
)

// Filter passes requests, and their replies, through services on their way.
type Filter struct {
	Route
	// Request and Response name services. Either may be empty.
	Request, Response string
}

// Serve calls next unless a fault ends the request. Its error is that of next.
func (f *Filter) Serve(w http.ResponseWriter, r *http.Request, next func(http.ResponseWriter, *http.Request) error) error {
	ctx, x := f.newExchange(w, r, Particulars{})
	x.soap = "" // until it has been read as that: as a SOAP fault, a 415 would be a 500
	onward := r.Clone(r.Context())
	defer x.inFlight.Add(-1)
	if err := x.admit(); err != nil {
		x.fail(ctx, fault.From(err))
		return nil
	}
	if f.Request != "" && !x.phase(ctx, func(ctx context.Context) error { return x.filterRequest(ctx, f.Request, onward) }) {
		return nil
	}
	if x.heard.Send(onward.Header); f.Response == "" {
		return next(w, onward)
	}

	// A part of a reply, or one in another coding, could not be read.
	onward.Header.Del("Range")
	onward.Header.Set("Accept-Encoding", readableCoding(r.Header))
	before := w.Header().Clone()
	held := &heldReply{ResponseWriter: w, limit: f.Limits.ReplyBody}
	err := held.run(func() error { return next(held, onward) })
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
		name, params := backend.ParseMediaType(coding)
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

func (x *exchange) filterRequest(ctx context.Context, name string, onward *http.Request) error {
	const notXML = "the request's body must be XML, and "
	mediaType, params := backend.ParseMediaType(x.r.Header.Get("Content-Type"))
	if !backend.IsXML(mediaType) {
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
	m, err := soap.Whole(document.Root)
	if x.soap, m.Action = m.Version, soap.ActionIn(x.r.Header); err != nil {
		return fault.Input("the body is not SOAP: %v", err)
	}
	// The backend must not be able to act on another than the one that the handlers are told of.
	if actions := x.r.Header.Values("SOAPAction"); len(actions) > 1 || params["action"] != "" && params["action"] != m.Action {
		return fault.Input("the request gives two SOAP actions")
	}
	// Always written anew, so that the backend reads just what the handlers have read.
	if data, err = x.through(ctx, name, m, onward.Header); err != nil {
		return err
	}
	onward.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	onward.Body, _ = onward.GetBody()
	onward.ContentLength, onward.TransferEncoding, onward.Trailer = int64(len(data)), nil, nil
	onward.Header.Del("Expect")
	onward.Header.Set(backend.MessageIDHeader, backend.MessageID(ctx))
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
	mediaType, params := backend.ParseMediaType(header.Get("Content-Type"))
	params["charset"] = "utf-8"
	header.Set("Content-Type", cmp.Or(mime.FormatMediaType(mediaType, params), m.Sent().ContentType()))
	header.Set("Content-Length", strconv.Itoa(len(data)))
	for _, stale := range []string{"Content-Encoding", "Transfer-Encoding", "Trailer", "Content-MD5", "Digest", "Content-Digest", "Repr-Digest", "ETag", "Accept-Ranges"} {
		header.Del(stale)
	}
	return data, nil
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
	case err != nil && (reply.Status >= http.StatusBadRequest || !bytes.ContainsRune(data[:min(len(data), 1024)], '<')):
		// It only calls itself XML, as error pages often do.
	case err != nil:
		return reply.Unreadable("XML that the filter can read", err)
	default:
		m, err := soap.Whole(document.Root)
		if x.soap = cmp.Or(x.soap, m.Version); err != nil {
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
