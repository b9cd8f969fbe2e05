package wsdl

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// addressedActions are those that WS-Addressing gives an operation's messages.
type addressedActions struct{ input, output string }

func readActions(portType, abstract component, soapAction string) addressedActions {
	input := abstract.child("input")
	output := abstract.child("output")
	name := abstract.attribute("name")
	inputName := name
	if output.Node != nil {
		inputName += "Request"
	}
	return addressedActions{
		input:  cmp.Or(statedAction(input), soapAction, defaultAction(portType, cmp.Or(input.attribute("name"), inputName))),
		output: cmp.Or(statedAction(output), defaultAction(portType, cmp.Or(output.attribute("name"), name+"Response"))),
	}
}

func faultAction(portType, abstract, declared component) string {
	return cmp.Or(statedAction(declared), defaultAction(portType, abstract.attribute("name"), "Fault", declared.attribute("name")))
}

// statedAction returns "" unless an input, an output or a fault has the attribute Action, in any namespace.
func statedAction(message component) string {
	if message.Node == nil {
		return ""
	}
	for _, a := range message.Attr {
		if a.Name.Local == "Action" {
			return a.Value
		}
	}
	return ""
}

func defaultAction(portType component, names ...string) string {
	namespace := rootOf(portType.file).attribute("targetNamespace")
	delimiter := "/"
	if strings.HasPrefix(strings.ToLower(namespace), "urn:") {
		delimiter = ":"
	}
	parts := append([]string{strings.TrimSuffix(namespace, "/"), portType.attribute("name")}, names...)
	return strings.Join(parts, delimiter)
}

// addressingBlocks writes the header blocks of WS-Addressing.
func (op *operation) addressingBlocks(b *xmltree.Builder) {
	name := func(local string) xmltree.Name {
		return xmltree.Name{Prefix: "wsa", Local: local, Namespace: op.addressing}
	}
	b.TextElement(name("Action"), op.action)
	b.TextElement(name("MessageID"), uuid.New().URN())
	b.TextElement(name("To"), op.address.String())
	// Only the later version takes a missing ReplyTo to mean this connection.
	if op.addressing == envelope.Addressing2004 && !op.oneWay {
		b.Start(name("ReplyTo"))
		b.TextElement(name("Address"), soap.Addressing{Namespace: op.addressing}.Anonymous())
		b.End()
	}
}
