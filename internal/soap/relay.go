package soap

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Relayed returns the headers and the body of a request that hands the message to a handler.
func (m Message) Relayed(meter xmltree.Meter) (http.Header, []byte, error) {
	body, err := m.marshalEnvelope(true, meter)
	header := Request{Version: m.Sent(), Action: m.Action}.httpHeader()
	if m.IsReply {
		header.Set(replyHeader, "true")
	}
	return header, body, err
}

const replyHeader = "Weft-Reply"

// Received reads what Relayed has written.
func Received(header http.Header, body []byte, limits xmltree.Limits) (m Message, err error) {
	_, params := mediatype.Parse(header.Get("Content-Type"))
	document, err := xmltree.Parse(body, params["charset"], limits)
	if err == nil {
		m, err = Whole(document.Root)
	}
	m.Action, m.IsReply = ActionIn(header), header.Get(replyHeader) != ""
	return m, err
}

// ActionIn returns the SOAP action of a request.
func ActionIn(header http.Header) string {
	_, params := mediatype.Parse(header.Get("Content-Type"))
	return cmp.Or(strings.Trim(header.Get("SOAPAction"), `"`), strings.Trim(params["action"], `"`))
}

// Handled reads a handler's reply to the message.
func (m Message) Handled(reply *backend.Reply, limits xmltree.Limits) (Message, error) {
	next, err := Received(reply.Header, reply.Body, limits)
	if err == nil && next.Version == "" {
		err = errors.New("its root is not an Envelope; a handler that changes nothing answers 202 or 204")
	}
	// A handler of replies may be given a Fault, and hand it back.
	_, wasFault := m.fault()
	if said, is := next.fault(); is && (!m.IsReply || !wasFault || reply.StatusFault() != nil) {
		return m, said.from(reply)
	}
	switch {
	case reply.Status == http.StatusAccepted, reply.Status == http.StatusNoContent:
		return m, nil
	case err != nil:
		return m, cmp.Or(reply.StatusFault(), reply.Unreadable("SOAP", err))
	}
	return next.following(m), reply.StatusFault()
}

func (m Message) fault() (Fault, bool) {
	if m.body == nil {
		return Fault{}, false
	}
	return (&Envelope{Body: m.body}).Fault()
}
