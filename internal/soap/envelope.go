// Package soap reads and writes SOAP 1.1 and 1.2, and makes calls with them.
//
// [Parse] reads a body into a [Document], from which there are two ways on. To use what a
// message says, [Document.Open] finds its Header and Body and resolves references; [Call]
// does that with a backend's reply. To hand a message on unchanged, [Whole] gives
// a [Message], which keeps its envelope; chains, filters and workers work on those.
//
// Inside Weft, bytes are always base64 in the XML. attachments.go and inline.go put them there
// from MIME parts, and a [Package] takes them out again. security.go ties in package wss.
package soap

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Version is a version of SOAP.
type Version = envelope.Version

// The versions.
const (
	V11 = envelope.V11
	V12 = envelope.V12
)

// Envelope is a message that has been read.
type Envelope struct {
	Version Version
	// Header is nil if the message has none. Both are skimmed if the Document's Root is.
	Header, Body *xmltree.Node
}

// Open finds the parts of an envelope, and puts multi-reference values and
// attachments where they are referred to.
func (d *Document) Open(limits xmltree.Limits) (*Envelope, error) {
	if err := d.inline(limits, func(in *inliner) { in.references(d.Root) }); err != nil {
		return nil, err
	}
	if d.survey.mayResolve() {
		if err := d.Build(); err != nil {
			return nil, err
		}
	}
	e := &Envelope{
		Version: envelope.VersionOf(d.Root),
		Header:  xmltree.Child(d.Root, "Header"),
		Body:    xmltree.Child(d.Root, "Body"),
	}
	if err := checkEnvelope(d.Root); err != nil {
		return nil, err
	}
	if e.Body == nil {
		return nil, errors.New("its Envelope has no Body")
	}
	var err error
	e.Body, err = resolve(e.Body, limits.OrDefault())
	return e, err
}

func checkEnvelope(root *xmltree.Node) error {
	if envelope.VersionOf(root) == "" {
		return fmt.Errorf("its root is %s, not a SOAP Envelope", xmltree.NameOf(root))
	}
	return nil
}

// openAs is Open that also makes plain lists of the arrays of an encoded message.
func (d *Document) openAs(isEncoded bool, budget *limits.Budget) (*Envelope, error) {
	opened, err := d.Open(budget.XML())
	if err == nil && isEncoded && (d.survey.hasArrangements || !d.survey.isMade) {
		opened.Body, err = arrange(opened.Body, budget)
	}
	return opened, err
}

// Marshal returns a message in a plain envelope of our own.
func Marshal(v Version, header, body xmltree.Fragment, meter xmltree.Meter) ([]byte, error) {
	root, err := envelope.New(v).Wrap(header, body, meter)
	if err != nil {
		return nil, err
	}
	return xmltree.Append([]byte(xmltree.Declaration), root, meter)
}
