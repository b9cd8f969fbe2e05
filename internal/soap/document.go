package soap

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Document is the XML of a message, with any attachments.
type Document struct {
	// Root is skimmed until Build is called. Of a large message it then shows the children
	// of Envelope and the first element of Body, and all of a Fault. See [xmltree.Skim].
	Root *xmltree.Node

	tree        *xmltree.Document
	survey      survey
	attachments map[string]string // in base64, by Content-ID
}

// Parse reads a body that is XML or, as with MTOM, multipart/related.
func Parse(contentType string, body []byte, limits xmltree.Limits) (*Document, error) {
	d := new(Document)
	return d, d.parse(contentType, body, limits)
}

// ParseXML is Parse for a body that has no attachments.
func ParseXML(body []byte, charset string, limits xmltree.Limits) (*Document, error) {
	d := new(Document)
	return d, d.parseXML(body, charset, limits)
}

func (d *Document) parse(contentType string, body []byte, limits xmltree.Limits) error {
	mediaType, params := mediatype.Parse(contentType)
	if mediaType != "multipart/related" {
		return d.parseXML(body, params["charset"], limits)
	}
	unpacked, err := unpack(body, params["boundary"], contentID(params["start"]), limits.OrDefault().Meter)
	if err != nil {
		return fmt.Errorf("its MIME parts cannot be read: %w", err)
	}
	d.attachments = unpacked.attachments
	_, params = mediatype.Parse(unpacked.rootType)
	return d.parseXML(unpacked.root, params["charset"], limits)
}

func (d *Document) parseXML(body []byte, charset string, limits xmltree.Limits) (err error) {
	d.tree, err = xmltree.Skim(body, charset, limits, d.survey.keeps)
	if err != nil {
		return err
	}
	d.Root = d.tree.Root
	if d.survey.hasFault {
		return d.Build()
	}
	return nil
}

// Build gives Root all of its tree, for code that reads more of it than the frame.
func (d *Document) Build() error {
	built, err := d.tree.Built()
	if err != nil {
		return err
	}
	d.tree = built
	d.Root = built.Root
	return nil
}

// survey sees each element of a large message, and notes what would need the whole tree.
type survey struct {
	// keepsParts asks for the children of Body's first element too.
	keepsParts bool

	hasReferences, hasFault bool
	// opened is the child of Envelope whose first element has been seen.
	opened *xmltree.Node
}

// keeps reports whether an element is one that this package looks at.
func (s *survey) keeps(n *xmltree.Node) bool {
	if slices.ContainsFunc(n.Attr, isReference) {
		s.hasReferences = true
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

// isEnvelope goes by the local name, so that one in a wrong namespace can be explained.
func isEnvelope(n *xmltree.Node) bool {
	return n != nil && n.Data == "Envelope" && xmltree.IsElement(n) && !xmltree.IsElement(n.Parent)
}

func isBody(n *xmltree.Node) bool { return n != nil && n.Data == "Body" && isEnvelope(n.Parent) }
