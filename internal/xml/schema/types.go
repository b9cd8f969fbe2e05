package schema

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

func derivationOf(n node) (node, bool) {
	if content, has := n.child("complexContent", "simpleContent"); has {
		n = content
	}
	return n.child("extension", "restriction")
}

func (s *Set) readType(n node) {
	t := s.typeAt(n)
	if t.state != waiting {
		return
	}
	t.state = reading
	if derivation, is := derivationOf(n); is {
		s.derive(t, derivation)
	} else if n.Data == "simpleType" {
		t.Builtin = "string" // a list or a union
	} else {
		t.Content = s.contentOf(n)
		s.addAttributes(t, n, 0)
	}
	t.state, t.Mixed = read, t.Mixed || n.flag("mixed")
	t.DataSet = t.DataSet || isDataSet(t.Content)
	if s.size += len(t.Attributes); t.Content != nil {
		s.size += t.Content.size
	}
	if s.size > maxSetSize {
		n.errorf("the schemas have more than %d fields once groups and base types are written out", maxSetSize)
		t.Content, t.Attributes = nil, nil
	}
	for _, derived := range s.followers[key{"type", t.Name.Namespace, t.Name.Local}] {
		t.Derived = append(t.Derived, s.typeAt(derived))
	}
}

// isDataSet knows the untyped form, a schema beside anything. For a typed one,
// .NET writes two wildcards, the second for the diffgram.
func isDataSet(content *Particle) bool {
	return content != nil && slices.ContainsFunc(content.Parts, func(p *Particle) bool { return p == dataSetMark })
}

// base returns the type that a derivation starts from, read to its end.
func (s *Set) base(derivation node) *Type {
	n, found := derivation.child("simpleType")
	if name := derivation.attribute("base"); name != "" {
		base := s.typeNamed(derivation, name)
		if n, found = s.declared[s.resolve(derivation, "type", name)]; !found || base.state == read {
			return base
		}
	}
	if !found {
		derivation.errorf("the %s has no base", derivation.Data)
	} else if s.readType(n); s.typeAt(n).state == read {
		return s.typeAt(n)
	} else {
		derivation.errorf("the type %s is derived from itself", derivation.attribute("base"))
	}
	return s.builtin("anyType")
}

func (s *Set) derive(t *Type, derivation node) {
	base, own := s.base(derivation), s.contentOf(derivation)
	t.Builtin, t.Options, t.Attributes = base.Builtin, base.Options, slices.Clone(base.Attributes)
	t.Mixed = node{derivation.Parent, derivation.document}.flag("mixed")
	switch {
	case base.Item != nil:
		t.Item = s.itemOf(derivation, base.Item, own)
		return
	case derivation.Data == "restriction":
		t.Content = own
	case base.Content != nil && own != nil:
		t.Content = s.group(derivation, Sequence, []*Particle{base.Content, own})
	case own != nil:
		t.Content = own
	default:
		t.Content, t.Open, t.DataSet, t.Mixed = base.Content, base.Open, base.DataSet, t.Mixed || base.Mixed
	}
	var options []string
	for _, facet := range derivation.children() {
		if value, _ := xmltree.Attribute(facet.Node, "", "value"); facet.Data == "enumeration" {
			options = append(options, value)
		}
	}
	if options != nil {
		t.Options = options
	}
	s.addAttributes(t, derivation, 0)
}

func arrayItem(t *Type) *Element {
	return &Element{Name: xmltree.Name{Local: "item"}, Type: t, Nillable: true}
}

// itemOf reads what a SOAP-encoded array holds: wsdl:arrayType, or a sole element.
func (s *Set) itemOf(derivation node, inherited *Element, content *Particle) *Element {
	for _, n := range derivation.children() {
		for _, a := range n.Attr {
			if a.Name.Local != "arrayType" && a.Name.Local != "itemType" {
				continue
			}
			name, dimensions, _ := strings.Cut(xmltree.TrimSpace(a.Value), "[")
			t := s.typeNamed(n, name)
			for range strings.Count(dimensions, "[") {
				t = &Type{Name: s.Name(NamespaceEncoding, "Array"), Item: arrayItem(t), state: read}
			}
			return arrayItem(t)
		}
	}
	content.Walk(func(leaf *Particle, _, _ bool) {
		if leaf.Kind == Single {
			inherited = arrayItem(leaf.Element.Type)
		}
	})
	return inherited
}

// maxAttributeDepth ends attribute groups that lead back to themselves.
const maxAttributeDepth = 16

func (s *Set) addAttributes(t *Type, owner node, depth int) {
	for _, n := range owner.children() {
		if s.size++; s.size > maxSetSize {
			return
		}
		ref := n.attribute("ref")
		builtIn := ref != "" && IsBuiltIn(s.resolve(n, "", ref).namespace)
		switch {
		case n.Data == "attribute":
			s.addAttribute(t, n, builtIn)
		case n.Data != "attributeGroup" || builtIn:
		case depth == maxAttributeDepth:
			n.errorf("the attributeGroup %s contains itself", ref)
		default:
			if group, known := s.find(n, "attributeGroup", ref); known {
				s.addAttributes(t, group, depth+1)
			}
		}
	}
}

func (s *Set) addAttribute(t *Type, n node, builtIn bool) {
	a := &Attribute{Required: n.attribute("use") == "required"}
	if ref := n.attribute("ref"); builtIn {
		k := s.resolve(n, "attribute", ref)
		a.Name, a.Type = s.Name(k.namespace, k.local), s.builtin("string")
	} else if ref == "" {
		a.Element = *s.element(n)
	} else if declaration, known := s.find(n, "attribute", ref); known {
		a.Element = *s.element(declaration)
	} else {
		return
	}
	t.Attributes = slices.DeleteFunc(t.Attributes, func(other *Attribute) bool { return other.Name.Local == a.Name.Local })
	if len(t.Attributes) == maxTypeSize {
		n.errorf("a type may have at most %d attributes", maxTypeSize)
	} else if n.attribute("use") != "prohibited" {
		t.Attributes = append(t.Attributes, a)
	}
}
