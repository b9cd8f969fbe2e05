package soap

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// replyHeader tells a handler that it is given a reply.
const replyHeader = "Weft-Reply"

// Relayed returns the headers and the body of a request that hands the message to a handler.
func (m Message) Relayed(meter xmltree.Meter) (http.Header, []byte, error) {
	root, err := m.ForHandler(meter)
	if err != nil {
		return nil, nil, err
	}
	body, err := xmltree.Append([]byte(xmltree.Declaration), root, meter)
	if err != nil {
		return nil, nil, err
	}
	header := Request{Version: m.Frame.SentVersion(), Action: m.Action}.httpHeader()
	if m.IsReply {
		header.Set(replyHeader, "true")
	}
	return header, body, nil
}

// Received reads what Relayed has written.
func Received(header http.Header, body []byte, limits xmltree.Limits) (Message, error) {
	_, params := mediatype.Parse(header.Get("Content-Type"))
	document := new(Document)
	if err := document.parseXML(body, params["charset"], limits); err != nil {
		return Message{}, err
	}
	m, err := Whole(document.Root)
	m.Action = ActionIn(header)
	m.IsReply = header.Get(replyHeader) != ""
	return m, err
}

// ActionIn returns the SOAP action of a request, from where either version puts it.
func ActionIn(header http.Header) string {
	_, params := XMLType(header.Get("Content-Type"))
	return cmp.Or(strings.Trim(header.Get("SOAPAction"), `"`), strings.Trim(params["action"], `"`))
}

// Handled reads a handler's reply to the message, and returns the message's next form.
func (m Message) Handled(reply *backend.Reply, limits xmltree.Limits) (Message, error) {
	next, err := Received(reply.Header, reply.Body, limits)
	if err == nil && next.Frame.Version() == "" {
		err = errors.New("its root is not an Envelope; a handler that changes nothing answers 202 or 204")
	}
	if said, isFault := next.fault(); isFault && !m.isHandedBack(reply) {
		return m, said.from(reply)
	}
	if reply.Status == http.StatusAccepted || reply.Status == http.StatusNoContent {
		return m, nil
	}
	if err != nil {
		return m, cmp.Or(reply.StatusFault(), reply.Unreadable("SOAP", err))
	}
	next.Frame = next.Frame.After(m.Frame)
	next.Action = m.Action
	next.IsReply = m.IsReply
	return next, reply.StatusFault()
}

// isHandedBack reports whether a Fault from a handler is the one that it was given. A
// handler of replies may be given one, and has not failed if it returns it.
func (m Message) isHandedBack(reply *backend.Reply) bool {
	_, wasFault := m.fault()
	return m.IsReply && wasFault && reply.StatusFault() == nil
}

// Refusal returns the Fault in a message as an error that has its code, its text and its detail.
// It returns nil if there is none.
func (m Message) Refusal() error {
	said, isFault := m.fault()
	if !isFault {
		return nil
	}
	status := http.StatusInternalServerError
	if said.blamesSender() {
		status = http.StatusBadRequest
	}
	f := fault.Because(said.SOAPCode(), fault.New(status, "%s", said.Text))
	f.Code = cmp.Or(said.Code, f.Code)
	f.Detail = service.Contents(said.Detail())
	return f
}

func (m Message) fault() (Fault, bool) {
	if m.Frame.Body() == nil {
		return Fault{}, false
	}
	return (&Envelope{Body: m.Frame.Body()}).fault()
}
