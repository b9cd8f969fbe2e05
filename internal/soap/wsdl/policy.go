package wsdl

import (
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// policy is what a port asks of its requests, beside their contents.
type policy struct {
	// addressing is the namespace of WS-Addressing, or "" if it is not asked for.
	addressing string
	mtom       bool
	// timestamp is that of WS-Security, in replies too.
	timestamp bool
}

// readPolicies looks in a binding or a port, and in the policies that it refers to.
func (p *policy) readPolicies(owner component) {
	byReference := map[string]*xmltree.Node{}
	for _, n := range rootOf(owner.file).children("Policy") {
		for _, a := range n.Attr {
			switch a.Name.Local {
			case "Id", "id":
				byReference["#"+a.Value] = n.Node
			case "Name":
				byReference[a.Value] = n.Node
			}
		}
	}
	p.readAssertions(owner.Node, byReference)
}

// readAssertions looks at any depth for those that are not optional. It goes by local names, since
// the namespaces differ between versions. It takes each policy out of the map once it has read it.
func (p *policy) readAssertions(n *xmltree.Node, byReference map[string]*xmltree.Node) {
	for _, a := range n.Attr {
		if a.Name.Local == "Optional" && (a.Value == "true" || a.Value == "1") {
			return
		}
		if a.Name.Local != "PolicyURIs" && (a.Name.Local != "URI" || n.Data != "PolicyReference") {
			continue
		}
		for reference := range strings.FieldsSeq(a.Value) {
			p.readReferred(reference, byReference)
			p.readReferred("#"+reference, byReference)
		}
	}
	switch n.Data {
	case "UsingAddressing", "Addressing":
		p.addressing = envelope.Addressing
		if strings.HasPrefix(n.NamespaceURI, "http://schemas.xmlsoap.org/ws/2004/") {
			p.addressing = envelope.Addressing2004
		}
	case "OptimizedMimeSerialization", "MTOM":
		p.mtom = true
	case "IncludeTimestamp":
		p.timestamp = true
	}
	for child := range xmltree.Elements(n) {
		p.readAssertions(child, byReference)
	}
}

func (p *policy) readReferred(reference string, byReference map[string]*xmltree.Node) {
	if referred := byReference[reference]; referred != nil {
		delete(byReference, reference)
		p.readAssertions(referred, byReference)
	}
}
