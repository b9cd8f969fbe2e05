package soap

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Addressing is what a request has said in WS-Addressing. The zero value is that of one which has not used it.
// It shares nothing with its request, so a fault can be addressed after that has ended.
type Addressing struct {
	// Namespace tells its version.
	Namespace string
	Action    string

	messageID        string
	replyTo, faultTo endpoint
}

// endpoint is where an answer is to go.
type endpoint struct {
	address string
	// parameters, unless nil, has the blocks that the answer is to carry as its children.
	parameters *xmltree.Node
}

// AddressingIn reads a request's header blocks. Of one that is repeated, the last counts.
func AddressingIn(header xmltree.Fragment, meter xmltree.Meter) (a Addressing, err error) {
	var replyTo, faultTo xmltree.Fragment
	for block := range header.Top() {
		if !envelope.IsAddressing(block.NamespaceURI) {
			continue
		}
		a.Namespace = block.NamespaceURI
		text, _ := xmltree.LeafText(block)
		switch block.Data {
		case "Action":
			a.Action = xmltree.TrimSpace(text)
		case "MessageID":
			a.messageID = xmltree.TrimSpace(text)
		case "ReplyTo":
			replyTo = header.Within(block)
		case "FaultTo":
			faultTo = header.Within(block)
		}
	}
	if a.replyTo, err = endpointIn(replyTo, meter); err != nil {
		return a, err
	}
	a.faultTo, err = endpointIn(faultTo, meter)
	return a, err
}

func endpointIn(parts xmltree.Fragment, meter xmltree.Meter) (e endpoint, err error) {
	var parameters xmltree.Fragment
	for n := range parts.Elements().Top() {
		switch n.Data {
		case "Address":
			text, _ := xmltree.LeafText(n)
			e.address = xmltree.TrimSpace(text)
		case "ReferenceParameters":
			parameters = parts.Within(n)
		}
	}
	if parameters.IsEmpty() {
		return e, nil
	}
	if _, err := xmltree.Append(nil, parameters, new(parametersMeter)); err != nil {
		return e, err
	}
	e.parameters, err = parameters.Detached(meter)
	return e, err
}

// maxParameters bounds what a client can have put into an answer, even into a fault, which no other limit covers.
const maxParameters = 64 << 10

type parametersMeter struct{ spent int }

func (m *parametersMeter) Spend(bytes int) error {
	m.spent += bytes
	if m.spent > maxParameters {
		return fault.Input("the reference parameters of WS-Addressing are larger than %d KiB", maxParameters>>10)
	}
	return nil
}

func (a Addressing) name(local string) xmltree.Name {
	return xmltree.Name{Prefix: "wsa", Local: local, Namespace: a.Namespace}
}

// Anonymous returns the address that stands for the request's own connection.
func (a Addressing) Anonymous() string {
	if a.Namespace == envelope.Addressing {
		return a.Namespace + "/anonymous"
	}
	return a.Namespace + "/role/anonymous"
}

// Refusal returns a fault of WS-Addressing.
func (a Addressing) Refusal(subcode, message string) error {
	f := fault.New(http.StatusBadRequest, "%s", message)
	f.Code = subcode
	f.Cause = &envelope.Code{Subcode: a.name(subcode)}
	return f
}

// CheckAnswerable fails if the answer is to go anywhere but back on the connection.
func (a Addressing) CheckAnswerable() error {
	for _, address := range []string{a.replyTo.address, a.faultTo.address} {
		if address != "" && address != a.Anonymous() && address != a.Namespace+"/none" {
			return a.Refusal("OnlyAnonymousAddressSupported", "the reply can be sent only on the request's own connection")
		}
	}
	return nil
}

// FaultAction returns the action of a fault that no WSDL declares.
func (a Addressing) FaultAction() string {
	if a.Namespace == envelope.Addressing {
		return a.Namespace + "/soap/fault"
	}
	return a.Namespace + "/fault"
}

// Answer returns the header of an answer with the blocks of WS-Addressing, unless the request has
// not used that, or the header has its own.
func (a Addressing) Answer(header xmltree.Fragment, action string, isFault bool, meter xmltree.Meter) (xmltree.Fragment, error) {
	if a.Namespace == "" {
		return header, nil
	}
	for block := range header.Top() {
		if block.Data == "Action" && block.NamespaceURI == a.Namespace {
			return header, nil
		}
	}
	b := xmltree.NewBuilder(meter)
	b.TextElement(a.name("Action"), action)
	b.TextElement(a.name("MessageID"), uuid.New().URN())
	if a.messageID != "" {
		b.TextElement(a.name("RelatesTo"), a.messageID)
	}
	b.TextElement(a.name("To"), a.Anonymous())
	to := a.replyTo
	if isFault && a.faultTo.address != "" {
		to = a.faultTo
	}
	if to.parameters != nil {
		a.addParameters(b, to.parameters)
	}
	b.Append(header)
	return b.Fragment()
}

// addParameters leaves out those with which a client could have Weft sign a block of its own making.
func (a Addressing) addParameters(b *xmltree.Builder, parameters *xmltree.Node) {
	for n := range xmltree.Elements(parameters) {
		if IsForOneHop(xmltree.NameOf(n)) {
			continue
		}
		b.StartLike(n)
		if a.Namespace == envelope.Addressing {
			b.Attr(a.name("IsReferenceParameter"), "true")
		}
		b.ShareChildren(n)
		b.End()
	}
}
