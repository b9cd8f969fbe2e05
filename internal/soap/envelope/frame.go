// Package envelope is the frame of a SOAP message: the elements Envelope, Header and Body,
// without what is in them.
//
// A message that Weft hands on must keep its frame, because a signature may refer to an
// attribute of Body, and a value may use a prefix that Envelope declares. [Open] takes the
// frame off a message, and [Frame.Wrap] puts it back around new contents. This is apart
// from package soap so that a service.Message can hold a frame.
package envelope

import (
	"cmp"
	"errors"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Frame is the envelope of one message. The zero value is that of XML with no envelope.
// Frames are equal if they are from the same parse of a message.
type Frame struct {
	version Version
	// These give their names and attributes, and never their children. header may be nil.
	envelope, header, body *xmltree.Node
	// firstBody is the Body that the message came with, before any handler. Some XML
	// libraries drop a declaration that only values use, such as that of xsd in
	// xsi:type="xsd:int". So those that were in force there are put back.
	firstBody *xmltree.Node
	parts     Parts
}

// Parts is the MIME package around a message. It is always a *soap.Package, which this package cannot name.
type Parts interface{ IsMultipart() bool }

// Parts returns nil unless the message has attachments that must go wherever it does.
func (f Frame) Parts() Parts { return f.parts }

// WithParts returns the frame of a message that has those parts.
func (f Frame) WithParts(parts Parts) Frame {
	f.parts = parts
	return f
}

// New returns a frame of Weft's own.
func New(v Version) Frame { return Frame{version: v} }

// Open returns the frame of an Envelope element, which must hold nothing but a Header and a
// Body. Anything else might mean something to a backend, and no handler would have seen it.
// For any other element the frame is zero. Even with an error, the frame has its version.
func Open(root *xmltree.Node) (Frame, error) {
	f := Frame{version: VersionOf(root)}
	if f.version == "" {
		return f, nil
	}
	f.envelope = root
	for n := range xmltree.Elements(root) {
		mayStandHere := n.NamespaceURI == root.NamespaceURI && f.body == nil
		switch {
		case mayStandHere && n.Data == "Header" && f.header == nil:
			f.header = n
		case mayStandHere && n.Data == "Body":
			f.body = n
		default:
			return f, errors.New("its Envelope may hold only a Header and then a Body, both in its own namespace")
		}
	}
	if f.body == nil {
		return f, errors.New("its Envelope has no Body")
	}
	f.firstBody = f.body
	return f, nil
}

// Version returns "" if there is no envelope.
func (f Frame) Version() Version { return f.version }

// SentVersion returns the version that Wrap writes. That is SOAP 1.1 if there is no envelope.
func (f Frame) SentVersion() Version { return cmp.Or(f.version, V11) }

// Header returns the Header element as it was read, or nil.
func (f Frame) Header() *xmltree.Node { return f.header }

// Body returns the Body element as it was read, or nil if there is no envelope.
func (f Frame) Body() *xmltree.Node { return f.body }

// After returns f as the frame of a handler's version of an earlier message. A handler cannot
// change the version of SOAP, so if it has tried, the earlier frame stays.
func (f Frame) After(earlier Frame) Frame {
	if f.version != earlier.version {
		return earlier
	}
	f.firstBody = earlier.firstBody
	return f
}

// Replaces reports whether f has been read anew, and so keeps nothing of an earlier frame alive.
func (f Frame) Replaces(earlier Frame) bool { return f.envelope != earlier.envelope }

// WithBodyOf returns f with the Body element of another frame.
func (f Frame) WithBodyOf(other Frame) Frame {
	f.body = other.body
	return f
}

// Wrap returns the Envelope element around header blocks and a body. It has no Header if
// there are no blocks.
func (f Frame) Wrap(blocks, body xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	return f.wrap(!blocks.IsEmpty(), blocks, body, meter)
}

// WrapWithHeader is Wrap with a Header even for no blocks, so that a handler has one to add to.
func (f Frame) WrapWithHeader(blocks, body xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	return f.wrap(true, blocks, body, meter)
}

// WrapElement is Wrap for a Body that is whole already. See StartBody.
func (f Frame) WrapElement(blocks, bodyElement xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := f.startEnvelope(!blocks.IsEmpty(), blocks, meter)
	b.Append(bodyElement)
	b.End()
	return b.Fragment()
}

func (f Frame) wrap(hasHeader bool, blocks, body xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := f.startEnvelope(hasHeader, blocks, meter)
	f.StartBody(b)
	b.Append(body)
	b.End()
	b.End()
	return b.Fragment()
}

// startEnvelope returns a builder in which the Body is to come next.
func (f Frame) startEnvelope(hasHeader bool, blocks xmltree.Fragment, meter xmltree.Meter) *xmltree.Builder {
	b := xmltree.NewBuilder(meter)
	f.start(b, "Envelope", f.envelope)
	if f.body != f.firstBody {
		declareInScope(b, f.firstBody)
	}
	copyAttributes(b, f.envelope)
	if hasHeader {
		f.start(b, "Header", f.header)
		copyAttributes(b, f.header)
		b.Append(blocks)
		b.End()
	}
	return b
}

// StartBody opens the frame's Body element.
func (f Frame) StartBody(b *xmltree.Builder) {
	f.start(b, "Body", f.body)
	copyAttributes(b, f.body)
}

// start opens an element with the name and the declarations of one of the frame's, or a new
// one if that is nil.
func (f Frame) start(b *xmltree.Builder, local string, original *xmltree.Node) {
	if original == nil {
		name := f.SentVersion().Name(local)
		if f.envelope != nil {
			name.Prefix = f.envelope.Prefix
		}
		b.Start(name)
		return
	}
	b.Start(xmltree.NameOf(original))
	b.CopyDeclarations(original)
}

// copyAttributes comes after all declarations, so that the attributes find their prefixes bound.
func copyAttributes(b *xmltree.Builder, original *xmltree.Node) {
	if original == nil {
		return
	}
	for _, a := range original.Attr {
		b.CopyAttr(original, a)
	}
}

// declareInScope binds on the open element the prefixes that are in force at another.
func declareInScope(b *xmltree.Builder, element *xmltree.Node) {
	for n := element; n != nil; n = n.Parent {
		for _, a := range n.Attr {
			if prefix, _ := xmltree.Declares(a); prefix != "" {
				b.Declare(prefix, a.Value)
			}
		}
	}
}

// Empty returns the frame's elements with nothing in them, and no nodes for the zero frame.
// Frames that mean the same give the same XML.
func (f Frame) Empty(meter xmltree.Meter) (xmltree.Fragment, error) {
	var nothing xmltree.Fragment
	if f.version == "" {
		return nothing, nil
	}
	return f.WrapWithHeader(nothing, nothing, meter)
}

// Detached returns a copy of the frame that does not keep its whole message in memory.
func (f Frame) Detached(meter xmltree.Meter) (Frame, error) {
	empty, err := f.Empty(xmltree.Unmetered)
	if err != nil || empty.IsEmpty() {
		return Frame{}, err
	}
	document, err := empty.Detached(meter)
	if err != nil {
		return Frame{}, err
	}
	return Open(xmltree.FirstElement(document))
}
