// Package soap reads and writes SOAP 1.1 and 1.2, and makes calls with them.
package soap

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Version is a version of SOAP, as the namespace of its envelope.
type Version string

// The versions.
const (
	V11 Version = "http://schemas.xmlsoap.org/soap/envelope/"
	V12 Version = "http://www.w3.org/2003/05/soap-envelope"
)

// ContentType returns the type of a message in this version.
func (v Version) ContentType() string {
	if v == V12 {
		return "application/soap+xml; charset=utf-8"
	}
	return "text/xml; charset=utf-8"
}

// Encoding returns the namespace of SOAP encoding in this version.
func (v Version) Encoding() string {
	if v == V12 {
		return namespaceEncoding12
	}
	return namespaceEncoding11
}

// Name returns a name in the envelope's namespace.
func (v Version) Name(local string) xmltree.Name {
	return xmltree.Name{Prefix: "soap", Local: local, Namespace: string(v)}
}

// VersionOf returns the version of an Envelope element, or "" for another element.
func VersionOf(root *xmltree.Node) Version {
	if v := Version(root.NamespaceURI); root.Data == "Envelope" && (v == V11 || v == V12) {
		return v
	}
	return ""
}

// Envelope is a message that has been read.
type Envelope struct {
	Version Version
	// Header is nil if the message has none.
	Header, Body *xmltree.Node
}

// Open finds the parts of an envelope, and puts multi-reference values and
// attachments where they are referred to.
func (d *Document) Open(limits xmltree.Limits) (*Envelope, error) {
	e := &Envelope{Version: VersionOf(d.Root), Header: xmltree.Child(d.Root, "Header"), Body: xmltree.Child(d.Root, "Body")}
	if e.Version == "" {
		return nil, fmt.Errorf("its root is %s, not a SOAP Envelope", xmltree.NameOf(d.Root))
	}
	if e.Body == nil {
		return nil, errors.New("its Envelope has no Body")
	}
	var err error
	e.Body, err = resolve(e.Body, d.attachments, limits.OrDefault())
	return e, err
}

// Marshal returns a whole message.
func Marshal(v Version, header, body xmltree.Fragment, meter xmltree.Meter) ([]byte, error) {
	b := xmltree.NewBuilder(meter)
	b.Start(v.Name("Envelope"))
	if !header.IsEmpty() {
		b.Start(v.Name("Header"))
		b.Append(header)
		b.End()
	}
	b.Start(v.Name("Body"))
	b.Append(body)
	b.End()
	b.End()
	envelope, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	return xmltree.Append([]byte(xmltree.Declaration), envelope, meter)
}

// ElementsIn returns the child elements of parent, which may be nil.
func ElementsIn(parent *xmltree.Node) xmltree.Fragment {
	var elements []*xmltree.Node
	if parent != nil {
		for n := range xmltree.Elements(parent) {
			elements = append(elements, n)
		}
	}
	return xmltree.Of(elements...)
}
