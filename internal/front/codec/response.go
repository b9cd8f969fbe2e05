package codec

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Response is a reply or a fault that is ready to send.
type Response struct {
	Status      int
	ContentType string
	// Header is what the service has added. It may be nil, and must not be changed.
	Header   http.Header
	Degraded []string
	// Body is nil if it is large XML, until Complete has been called.
	Body  []byte
	large *xmltree.Output
	// isOwnPage means that a stylesheet has written it as HTML, so its scripts are the author's.
	isOwnPage bool
}

// render makes a document the body.
func (r *Response) render(buffer []byte, root xmltree.Fragment, after string, meter xmltree.Meter) error {
	output, err := xmltree.Render(append(buffer, xmltree.Declaration...), root, after, meter)
	if err != nil {
		return err
	}
	if output.IsLarge() {
		r.large = new(output)
		return nil
	}
	r.Body, err = output.Bytes()
	return err
}

// Complete writes out the Body, for a front that keeps the response after its request.
func (r *Response) Complete() (err error) {
	if r.large != nil {
		r.Body, err = r.large.Bytes()
		r.large = nil
	}
	return err
}

// ResponseTo returns all of the response to a reply but its body and the type of that.
func ResponseTo(reply service.Message) Response {
	return Response{Status: cmp.Or(reply.Status, http.StatusOK), Header: reply.HTTPHeader, Degraded: reply.Degraded}
}

// Send writes the response to an HTTP client, with the clock of its request.
func (r Response) Send(w http.ResponseWriter, clock *vclock.Carrier) {
	if !HasBody(r.Status) {
		r.SendHeader(w, clock)
		return
	}
	// If a write fails, the client has gone, and there is nobody to tell.
	if r.large != nil {
		w.Header().Set("Content-Length", strconv.Itoa(r.large.Len()))
		r.SendHeader(w, clock)
		_, _ = r.large.WriteTo(w)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(r.Body)))
	r.SendHeader(w, clock)
	if sender, is := w.(*Sender); is {
		_ = sender.writeWhole(r.Body)
		return
	}
	_, _ = w.Write(r.Body)
}

// HasBody reports whether HTTP lets a reply of that status have a body.
func HasBody(status int) bool {
	return status != http.StatusNoContent && status != http.StatusNotModified
}

// SendHeader is Send for a response whose body is streamed afterwards.
func (r Response) SendHeader(w http.ResponseWriter, clock *vclock.Carrier) {
	header := w.Header()
	r.describeIn(header)
	clock.Send(header)
	// A browser would run an XHTML script that a backend or a client has slipped into the XML.
	if !r.isOwnPage {
		header.Set("Content-Security-Policy", "script-src 'none'")
	}
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(r.Status)
}

// Headers returns those that tell of this response, and not those that every one has.
func (r Response) Headers() http.Header {
	header := http.Header{}
	r.describeIn(header)
	return header
}

func (r Response) describeIn(header http.Header) {
	AddHeader(header, r.Header)
	backend.AddDegraded(header, r.Degraded)
	if HasBody(r.Status) && r.ContentType != "" {
		header.Set("Content-Type", r.ContentType)
	}
}

// framing are the headers that say how a body is written, which only the front knows.
var framing = []string{"Connection", "Content-Encoding", "Content-Length", "Content-Type", "Trailer", "Transfer-Encoding"}

// AddHeader adds a service's headers to those of a reply.
func AddHeader(to, from http.Header) {
	for name, values := range from {
		name = http.CanonicalHeaderKey(name)
		if !slices.Contains(framing, name) {
			to[name] = append(to[name], values...)
		}
	}
}
