// Package inputs reads, builds and checks the inputs of a request.
//
// Every request travels in one form, the generic message of WSIPL: a data element that
// holds namevaluepair and document elements. [Read] turns that into a [List], and
// [List.Contents] turns a list back. The fronts make lists from other forms with
// [Unwrap] for SOAP and [FromJSON]. [List.Check] holds a list to a signature.
package inputs

import (
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Namespace is WSIPL's. A client may put the generic message in it.
const Namespace = "http://www.csis.hku.hk/~wsipl"

// Input is a pair or a document.
type Input struct {
	Name string // a document need not have one
	// Value is a pair's text.
	Value string
	// Written is that text as it was given, once [List.Check] has put Value into its normal form.
	Written string
	// Content is what is inside a document.
	Content    xmltree.Fragment
	IsDocument bool
	// StartsList marks the first item of a JSON array. The order among inputs of different names then means nothing.
	StartsList bool
	// Element, if not nil, is the element whose attributes the input keeps. Its children
	// must not be read.
	Element *xmltree.Node
}

// List is a request in order, repeats included.
type List []Input

// Values returns the text of the pairs with that name.
func (inputs List) Values(name string) (values []string) {
	for _, in := range inputs {
		if in.Name == name && !in.IsDocument {
			values = append(values, in.Value)
		}
	}
	return values
}

// Named returns the pairs and documents with that name.
func (inputs List) Named(name string) (named List) {
	for _, in := range inputs {
		if in.Name == name {
			named = append(named, in)
		}
	}
	return named
}

// isGenericElement reports whether n is the generic message's element of that name.
func isGenericElement(n *xmltree.Node, local string) bool {
	return n.Data == local && (n.NamespaceURI == "" || n.NamespaceURI == Namespace)
}

// Read returns the inputs in the contents of a request. Contents that are not a data
// element count as one document with no name. It builds nothing of a document, which may
// only be passed on.
func Read(contents service.Contents) (List, error) {
	if xmltree.Fragment(contents).IsEmpty() {
		return nil, nil
	}
	sole, _ := xmltree.Fragment(contents).SoleElement()
	for root := range sole.Top() {
		if isGenericElement(root, "data") {
			return readData(sole.Within(root))
		}
	}
	return List{{IsDocument: true, Content: xmltree.Fragment(contents)}}, xmltree.Fragment(contents).Err()
}

// readData checks the content of a data element against the generic schema.
func readData(content xmltree.Fragment) (List, error) {
	var inputs List
	for n := range content.Top() {
		if xmltree.IsText(n) && xmltree.TrimSpace(n.Data) != "" {
			return nil, fault.Input("data may hold only namevaluepair and document elements, not text")
		}
		if xmltree.IsElement(n) {
			in, err := readInput(content, n)
			if err != nil {
				return nil, err
			}
			in.StartsList = StartsList(n)
			inputs = append(inputs, in)
		}
	}
	return inputs, content.Err()
}

// readInput reads a namevaluepair or document element, which is at the top of a fragment.
func readInput(among xmltree.Fragment, n *xmltree.Node) (Input, error) {
	name, named := xmltree.Attribute(n, "", "name")
	switch {
	case isGenericElement(n, "document"):
		return Input{Name: name, IsDocument: true, Content: among.Within(n), Element: n}, nil
	case !isGenericElement(n, "namevaluepair"):
		return Input{}, fault.Input("data may hold only namevaluepair and document elements, not %s", xmltree.NameOf(n))
	case !named:
		return Input{}, fault.Input("a namevaluepair needs a name attribute")
	}
	text, isLeaf := xmltree.LeafText(n)
	if !isLeaf {
		return Input{}, fault.Input("the namevaluepair %s may hold only text; elements belong in a document", name)
	}
	return Input{Name: name, Value: text, Element: n}, nil
}

// Contents returns the data element that carries the inputs.
func (inputs List) Contents(meter xmltree.Meter) (service.Contents, error) {
	b := xmltree.NewBuilder(meter)
	b.Start(xmltree.Name{Local: "data"})
	for _, in := range inputs {
		if b.Err() != nil {
			break
		}
		if xmltree.IllegalAt(in.Name) >= 0 || xmltree.IllegalAt(in.Value) >= 0 {
			return service.Contents{}, fault.Input("the input %+.40q is not UTF-8, or holds a control character", in.Name)
		}
		in.build(b)
	}
	b.End()
	data, err := b.Fragment()
	return service.Contents(data), err
}

var (
	nameAttribute = xmltree.Name{Local: "name"}
	// displacedName keeps an element's own name attribute, whose place the input's name takes.
	displacedName = xmltree.Name{Prefix: "wsipl", Local: "name", Namespace: Namespace}
)

// IsGeneric reports whether the input was read from the generic message. It must have an Element.
func (in Input) IsGeneric() bool {
	return isGenericElement(in.Element, "document") || isGenericElement(in.Element, "namevaluepair")
}

// Fill gives the open element of b the input's own attributes and content.
func (in Input) Fill(b *xmltree.Builder, override ...xmltree.Attr) {
	if in.Element != nil {
		for _, a := range in.Element.Attr {
			switch name := xmltree.AttrName(a); {
			case name == displacedName:
				b.Attr(nameAttribute, a.Value)
			case name == nameAttribute && in.IsGeneric(): // it names the input, and is no part of it
			default:
				b.CopyAttr(in.Element, a)
			}
		}
	}
	for _, a := range override {
		b.Attr(xmltree.AttrName(a), a.Value)
	}
	in.addContent(b)
}

func (in Input) addContent(b *xmltree.Builder) {
	if in.StartsList {
		b.Note(listNotes)
	}
	if in.Element != nil {
		b.DeclareQualifiedName(in.Element, in.Value)
	}
	b.Text(in.Value)
	b.Append(in.Content)
}

// build adds the input to an open data element.
func (in Input) build(b *xmltree.Builder) {
	if in.IsDocument {
		b.Start(xmltree.Name{Local: "document"})
	} else {
		b.Start(xmltree.Name{Local: "namevaluepair"})
	}
	if in.Element != nil {
		for _, a := range in.Element.Attr {
			if xmltree.AttrName(a) == nameAttribute && !in.IsGeneric() {
				b.Attr(displacedName, a.Value)
			} else {
				b.CopyAttr(in.Element, a)
			}
		}
	}
	if in.Name != "" || !in.IsDocument {
		b.Attr(nameAttribute, in.Name)
	}
	in.addContent(b)
	b.End()
}
