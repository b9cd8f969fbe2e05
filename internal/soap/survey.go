package soap

import (
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// survey sees each element of a large message, and notes what would need the whole tree.
type survey struct {
	// keepsParts asks for the children of Body's first element too.
	keepsParts bool

	// isMade is false of a small message, which is built whole.
	isMade   bool
	hasFault bool
	// hasArrangements means that some array is more than a plain list.
	hasArrangements bool
	hasReferences   bool
	// hasTargets means that a reference would be more than plain data. See resolver.isValue.
	hasTargets bool
	// opened is the child of Envelope whose first element has been seen.
	opened *xmltree.Node
}

// keeps reports whether an element is one that this package looks at.
func (s *survey) keeps(n *xmltree.Node) bool {
	s.isMade = true
	for _, a := range n.Attr {
		s.note(n, a)
	}
	parent := n.Parent
	switch {
	case isEnvelope(parent):
		return true
	case isBody(parent):
		isFirst := s.opened != parent
		s.opened = parent
		if n.Data == "Fault" {
			s.hasFault = true
		}
		return isFirst
	}
	return s.keepsParts && isBody(parent.Parent) && s.opened != parent.Parent
}

func (s *survey) note(n *xmltree.Node, a xmltree.Attr) {
	switch {
	case isArrangement(a):
		s.hasArrangements = true
	case isReference(a):
		s.hasReferences = true
		isPlainLink := a.NamespaceURI == "" && n.NamespaceURI != namespaceXOP && !strings.HasPrefix(a.Value, "cid:")
		s.hasTargets = s.hasTargets || !isPlainLink
	case a.Name.Local == "encodingStyle", isID(a) && isBody(n.Parent) && s.opened == n.Parent:
		s.hasTargets = true
	}
}

// mayResolve reports whether opening the message could change it.
func (s *survey) mayResolve() bool { return s.hasReferences && s.hasTargets }

// isEnvelope goes by the local name, so that one in a wrong namespace can be explained.
func isEnvelope(n *xmltree.Node) bool {
	return n != nil && n.Data == "Envelope" && xmltree.IsElement(n) && !xmltree.IsElement(n.Parent)
}

func isBody(n *xmltree.Node) bool { return n != nil && n.Data == "Body" && isEnvelope(n.Parent) }
