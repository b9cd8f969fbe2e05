package schema

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// derivationOf returns the extension or restriction in a type's declaration, if there is one.
func derivationOf(n node) (node, bool) {
	if content, has := n.child("complexContent", "simpleContent"); has {
		n = content
	}
	return n.child("extension", "restriction")
}

// readType fills in the type that n declares, unless that has been begun already.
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
	t.state = read
	t.Mixed = t.Mixed || n.flag("mixed")
	t.DataSet = t.DataSet || isDataSet(t.Content)

	s.limitSize(t, n)
	for _, derived := range s.followers[keyOf("type", t.Name)] {
		t.Derived = append(t.Derived, s.typeAt(derived))
	}
}

// limitSize counts t towards maxSetSize, and empties it if that is passed.
func (s *Set) limitSize(t *Type, n node) {
	s.size += len(t.Attributes)
	if t.Content != nil {
		s.size += t.Content.size
	}
	if s.size > maxSetSize {
		n.errorf("the schemas have more than %d fields once groups and base types are written out", maxSetSize)
		t.Content = nil
		t.Attributes = nil
	}
}

// isDataSet reports whether content is that of a .NET DataSet. An untyped one is a
// schema beside anything. A typed one is two wildcards, the second for the diffgram.
func isDataSet(content *Particle) bool {
	return content != nil && slices.Contains(content.Parts, dataSetMark)
}

// base returns the type that a derivation starts from, read to its end.
func (s *Set) base(derivation node) *Type {
	name := derivation.attribute("base")
	if name == "" {
		inline, found := derivation.child("simpleType")
		if !found {
			derivation.errorf("the %s has no base", derivation.Data)
			return s.builtin("anyType")
		}
		return s.readBase(derivation, inline)
	}
	base := s.typeNamed(derivation, name)
	declaration, found := s.declared[s.resolve(derivation, "type", name)]
	if !found || base.state == read {
		return base
	}
	return s.readBase(derivation, declaration)
}

// readBase reads a base type at once, since what derives from it copies its parts.
func (s *Set) readBase(derivation, declaration node) *Type {
	s.readType(declaration)
	base := s.typeAt(declaration)
	if base.state != read {
		derivation.errorf("the type %s is derived from itself", derivation.attribute("base"))
		return s.builtin("anyType")
	}
	return base
}

// derive fills in t from its base type, and from what its derivation changes.
func (s *Set) derive(t *Type, derivation node) {
	base := s.base(derivation)
	own := s.contentOf(derivation)
	t.Builtin = base.Builtin
	t.Options = base.Options
	t.Attributes = slices.Clone(base.Attributes)
	t.Mixed = derivation.at(derivation.Parent).flag("mixed")

	switch {
	case base.Item != nil:
		t.Item = s.itemOf(derivation, base.Item, own)
		return
	case derivation.Data == "restriction":
		t.Content = own // a restriction repeats all that it keeps
	case base.Content != nil && own != nil:
		t.Content = s.group(derivation, Sequence, []*Particle{base.Content, own})
	case own != nil:
		t.Content = own
	default:
		t.Content = base.Content
		t.Open = base.Open
		t.DataSet = base.DataSet
		t.Mixed = t.Mixed || base.Mixed
	}

	if options := enumeration(derivation); options != nil {
		t.Options = options
	}
	s.addAttributes(t, derivation, 0)
}

// enumeration returns the values that a restriction lists, with any padding that they have.
func enumeration(derivation node) (options []string) {
	for _, facet := range derivation.children() {
		if facet.Data == "enumeration" {
			value, _ := xmltree.Attribute(facet.Node, "", "value")
			options = append(options, value)
		}
	}
	return options
}

// arrayOf returns the type of a SOAP-encoded array.
func (s *Set) arrayOf(item *Type) *Type {
	return &Type{Name: s.Name(NamespaceEncoding, "Array"), Item: arrayItem(item), state: read}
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
			// In "int[][]", each pair of brackets after the first makes the item an array.
			for range strings.Count(dimensions, "[") {
				t = s.arrayOf(t)
			}
			return arrayItem(t)
		}
	}
	item := inherited
	content.Walk(func(leaf *Particle, _, _ bool) {
		if leaf.Kind == Single {
			item = arrayItem(leaf.Element.Type)
		}
	})
	return item
}

// maxAttributeDepth ends attribute groups that lead back to themselves.
const maxAttributeDepth = 16

// addAttributes gives t the attributes under owner. The depth counts attribute groups entered.
func (s *Set) addAttributes(t *Type, owner node, depth int) {
	for _, n := range owner.children() {
		s.size++
		if s.size > maxSetSize {
			return
		}
		ref := n.attribute("ref")
		builtIn := ref != "" && IsBuiltIn(s.resolve(n, "", ref).namespace)
		switch {
		case n.Data == "attribute":
			s.addAttribute(t, n, builtIn)
		case n.Data != "attributeGroup" || builtIn:
			// It is not about attributes, or is a group of SOAP's own.
		case depth == maxAttributeDepth:
			n.errorf("the attributeGroup %s contains itself", ref)
		default:
			if group, known := s.find(n, "attributeGroup", ref); known {
				s.addAttributes(t, group, depth+1)
			}
		}
	}
}

// addAttribute gives t the attribute that n declares or refers to. That replaces
// an inherited one of its name, or, if it is prohibited, only removes it.
func (s *Set) addAttribute(t *Type, n node, builtIn bool) {
	declaration, known := s.attributeDeclaration(n, builtIn)
	if !known {
		return
	}
	t.Attributes = slices.DeleteFunc(t.Attributes, func(other *Attribute) bool {
		return other.Name.Local == declaration.Name.Local
	})
	switch use := n.attribute("use"); {
	case len(t.Attributes) == maxTypeSize:
		n.errorf("a type may have at most %d attributes", maxTypeSize)
	case use != "prohibited":
		t.Attributes = append(t.Attributes, &Attribute{Element: *declaration, Required: use == "required"})
	}
}

// attributeDeclaration follows n's ref, if it has one. A built-in attribute, such
// as xml:lang, has no declaration to find, and is taken for a string.
func (s *Set) attributeDeclaration(n node, builtIn bool) (*Element, bool) {
	ref := n.attribute("ref")
	if ref == "" {
		return s.element(n), true
	}
	if builtIn {
		k := s.resolve(n, "attribute", ref)
		return &Element{Name: s.Name(k.namespace, k.local), Type: s.builtin("string")}, true
	}
	declaration, known := s.find(n, "attribute", ref)
	if !known {
		return nil, false
	}
	return s.element(declaration), true
}
