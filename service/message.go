package service

import (
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Message is a request or a reply.
type Message struct {
	// Header holds SOAP header blocks.
	Header Contents
	// Contents is the body. A request's is one data element, as [Request] makes,
	// unless the signature is verbatim.
	Contents Contents
	// Degraded names, in a reply, what failed and had something stand in for it.
	Degraded []string

	// Envelope is the SOAP envelope around Header and Contents. In the reply of a verbatim
	// service it replaces that of the request, unless it is the zero value.
	Envelope Envelope
	// Action is the SOAP action that a request came with.
	Action string
	// IsReply means that a service is given a backend's reply to work on, as in the
	// response direction of a filter.
	IsReply bool

	// Status is the HTTP status of a reply, from 200 to 399. Zero means the usual one.
	Status int
	// HTTPHeader is added to the HTTP headers of a reply. A request has none, so that a
	// client's credentials and cookies reach no service by accident.
	HTTPHeader http.Header
}

// Envelope is what a SOAP message has beside its header blocks and its body: the version,
// and the prefixes and attributes of the elements Envelope, Header and Body. The zero
// value is that of a message with no envelope.
type Envelope envelope.Frame

// Namespace returns the envelope's, which gives its version of SOAP, or "" for no envelope.
func (e Envelope) Namespace() string { return string(envelope.Frame(e).Version()) }

// Request returns the message that carries the given inputs.
func Request(inputs url.Values) Message {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: "data"})
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, value := range inputs[name] {
			b.Start(xmltree.Name{Local: "namevaluepair"})
			b.Attr(xmltree.Name{Local: "name"}, name)
			b.Text(value)
			b.End()
		}
	}
	b.End()
	return Message{Contents: built(b)}
}

// Inputs returns the inputs of a request that are text. It is the reverse of [Request].
// In a gateway, the declared ones have been checked and are in their type's normal form,
// and defaults have been added.
func (m Message) Inputs() url.Values {
	values := url.Values{}
	for name, element := range m.inputs("namevaluepair") {
		values.Add(name, xmltree.Text(element))
	}
	return values
}

// Documents returns the values of an input that is XML: one of type [Document], or one
// that has Fields. The name of a document that a client sent with none is "".
func (m Message) Documents(name string) []Contents {
	var documents []Contents
	for given, element := range m.inputs("document") {
		if given == name {
			documents = append(documents, Contents(xmltree.Inside(element)))
		}
	}
	return documents
}

// inputs yields the elements of one kind in the request's data element, each with its name.
func (m Message) inputs(kind string) iter.Seq2[string, *xmltree.Node] {
	return func(yield func(string, *xmltree.Node) bool) {
		sole, _ := xmltree.Fragment(m.Contents).SoleElement()
		nodes, _ := sole.Nodes(xmltree.Unmetered) // contents that cannot be read have no inputs
		if len(nodes) != 1 || nodes[0].Data != "data" {
			return
		}
		for element := range xmltree.Elements(nodes[0]) {
			name, _ := xmltree.Attribute(element, "", "name")
			if element.Data == kind && !yield(name, element) {
				return
			}
		}
	}
}
