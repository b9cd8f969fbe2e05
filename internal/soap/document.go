package soap

import (
	"fmt"

	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Document is the XML of a message, with any attachments.
type Document struct {
	// Root is skimmed until Build is called. Of a large message it then shows the children
	// of Envelope and the first element of Body, and all of a Fault. See [xmltree.Skim].
	Root *xmltree.Node

	// Package is how it came. The values of MTOM are in the XML already. Its other attachments
	// go there when the document is opened, if the XML refers to them.
	Package Package

	swaRefs SwARefs
	tree    *xmltree.Document
	survey  survey
}

// Parse reads a body that is XML or, as with MTOM, multipart/related.
func Parse(contentType string, body []byte, limits xmltree.Limits) (*Document, error) {
	d := new(Document)
	return d, d.parse(contentType, body, limits)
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
	d.Package = Package{IsMTOM: isMTOM(contentType), Attachments: unpacked.attachments}
	_, params = mediatype.Parse(unpacked.rootType)
	if err := d.parseXML(unpacked.root, params["charset"], limits); err != nil {
		return err
	}
	return d.inline(limits, func(in *inliner) { in.includes(d.Root, &d.Package) })
}

// inline has some of the attachments put into the XML, and keeps the others.
func (d *Document) inline(limits xmltree.Limits, replace func(*inliner)) error {
	if len(d.Package.Attachments) == 0 && len(d.swaRefs) == 0 {
		return nil
	}
	if err := d.Build(); err != nil {
		return err
	}
	in, err := newInliner(d.Package.Attachments, limits.OrDefault().Meter)
	if err != nil {
		return err
	}
	in.swaRefs = d.swaRefs
	replace(in)
	d.Package.Attachments = in.unused(d.Package.Attachments)
	return in.err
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
