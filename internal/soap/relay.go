package soap

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/xmltree"
)

// Relayed returns the headers and the body of a request that hands the message to a handler.
func (m Message) Relayed(meter xmltree.Meter) (http.Header, []byte, error) {
	body, err := m.marshalEnvelope(true, meter)
	return Request{Version: m.Sent(), Action: m.Action}.httpHeader(), body, err
}

// ActionIn returns the SOAP action of a request.
func ActionIn(header http.Header) string {
	_, params := backend.ParseMediaType(header.Get("Content-Type"))
	return strings.Trim(cmp.Or(header.Get("SOAPAction"), params["action"]), `"`)
}

// Handled reads a handler's reply to the message.
func (m Message) Handled(reply *backend.Reply, limits xmltree.Limits) (Message, error) {
	if reply.Status == http.StatusAccepted || reply.Status == http.StatusNoContent {
		return m, nil
	}
	var next Message
	_, charset := reply.MediaType()
	document, err := xmltree.Parse(reply.Body, charset, limits)
	if err == nil {
		next, err = Whole(document.Root)
	}
	if err == nil && next.Version == "" {
		err = errors.New("its root is not an Envelope; a handler that changes nothing answers 202 or 204")
	}
	if err != nil {
		return m, cmp.Or(reply.StatusFault(), reply.Unreadable("SOAP", err))
	}
	// A handler of replies may be given a Fault, and hand it back.
	if said, is := (&Envelope{Body: next.body}).Fault(); is && (!m.IsFault() || reply.StatusFault() != nil) {
		return m, said.from(reply)
	}
	return next.Following(m), reply.StatusFault()
}
