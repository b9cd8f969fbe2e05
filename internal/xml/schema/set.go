package schema

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// NamespaceEncoding is that of SOAP 1.1's encoding, whose schema is built in.
const NamespaceEncoding = "http://schemas.xmlsoap.org/soap/encoding/"

// IsXSD reports whether a namespace is XML Schema's. It accepts the drafts too,
// which early SOAP stacks still name.
func IsXSD(namespace string) bool {
	switch namespace {
	case xmltree.NamespaceXSD, "http://www.w3.org/2000/10/XMLSchema", "http://www.w3.org/1999/XMLSchema":
		return true
	}
	return false
}

func isEncoding(namespace string) bool {
	return namespace == NamespaceEncoding || namespace == "http://www.w3.org/2003/05/soap-encoding"
}

// IsBuiltIn reports whether a namespace needs no schema to be imported.
func IsBuiltIn(namespace string) bool {
	return IsXSD(namespace) || isEncoding(namespace) ||
		namespace == xmltree.NamespaceXML || namespace == "http://schemas.xmlsoap.org/wsdl/"
}

// Set is the schemas of one WSDL. It reads a declaration only when it is used, so
// a mistake in a corner that no operation reaches does no harm. Problems are noted
// in the files, and what is returned then is a stand-in.
type Set struct {
	declared map[key]node
	// followers lists, for a type, those derived from it, and for an element, those
	// that may substitute for it.
	followers map[key][]node

	// What has been read so far, so that nothing is read twice.
	types     map[*xmltree.Node]*Type
	elements  map[*xmltree.Node]*Element
	groups    map[*xmltree.Node]*Particle
	builtins  map[string]*Type
	fields    fieldCache
	options   map[enumerationKey][]string
	emptiable map[*Type]bool

	// pending are types that have been handed out but not yet read. Reading them
	// later leaves only true cycles to be met in the middle of a type.
	pending  []node
	size     int               // counts towards maxSetSize
	prefixes map[string]string // by namespace
	scopes   xmltree.Scopes
}

// key names a top-level declaration. Its kind is "type" or the tag.
type key struct{ kind, namespace, local string }

func keyOf(kind string, name xmltree.Name) key {
	return key{kind: kind, namespace: name.Namespace, local: name.Local}
}

// fixedPrefixes are those that every Set starts with. Other namespaces get ns1, ns2 and so on.
var fixedPrefixes = map[string]string{
	"":                   "",
	xmltree.NamespaceXSD: "xsd",
	xmltree.NamespaceXML: "xml",
	NamespaceEncoding:    "enc",
}

// NewSet returns a set that knows only the built-in types.
func NewSet() *Set {
	return &Set{
		declared:  map[key]node{},
		followers: map[key][]node{},
		types:     map[*xmltree.Node]*Type{},
		elements:  map[*xmltree.Node]*Element{},
		groups:    map[*xmltree.Node]*Particle{},
		builtins:  map[string]*Type{},
		fields:    fieldCache{},
		options:   map[enumerationKey][]string{},
		emptiable: map[*Type]bool{},
		prefixes:  maps.Clone(fixedPrefixes),
	}
}

// Add takes in a schema element, and returns its namespace. One that has none
// takes includedIn.
func (s *Set) Add(file *source.File, root *xmltree.Node, includedIn string) string {
	own, _ := xmltree.Attribute(root, "", "targetNamespace")
	d := &document{file: file, root: root, target: cmp.Or(own, includedIn), adopted: own == ""}
	schema := node{Node: root, document: d}
	for _, n := range schema.children() {
		s.declare(n)
	}
	return d.target
}

// declare indexes a top-level declaration. Of two with one name, the first stands.
func (s *Set) declare(n node) {
	if n.Data == "redefine" && len(n.children()) > 0 {
		n.errorf("redefine is not supported; make the change in the schema that it names, and include that")
	}
	k := key{kind: n.Data, namespace: n.target, local: n.attribute("name")}
	if strings.HasSuffix(n.Data, "Type") {
		k.kind = "type" // simple and complex types share their names
	}
	if _, known := s.declared[k]; known || k.local == "" {
		return
	}
	s.declared[k] = n

	if group := n.attribute("substitutionGroup"); group != "" {
		head := s.resolve(n, "element", group)
		s.followers[head] = append(s.followers[head], n)
	} else if derivation, is := derivationOf(n); is && n.Data == "complexType" {
		base := s.resolve(derivation, "type", derivation.attribute("base"))
		s.followers[base] = append(s.followers[base], n)
	}
}

// resolve returns the key for a qualified name that is written in an attribute of at.
func (s *Set) resolve(at node, kind, qualified string) key {
	prefix, local, prefixed := strings.Cut(qualified, ":")
	if !prefixed {
		prefix = ""
		local = qualified
	}
	namespace := s.scopes.At(at.Node).Lookup(prefix)
	if namespace == "" && at.adopted {
		namespace = at.target
	}
	return key{kind: kind, namespace: namespace, local: local}
}

// find returns the declaration that a qualified name refers to, or notes that there is none.
func (s *Set) find(at node, kind, qualified string) (node, bool) {
	k := s.resolve(at, kind, qualified)
	found, known := s.declared[k]
	if !known {
		const remedy = "if another file declares it, import that with a schemaLocation"
		at.errorf("the %s %s is not declared in the namespace %q; %s", kind, qualified, k.namespace, remedy)
	}
	return found, known
}

// Name returns a name with the one prefix that the set uses for its namespace.
func (s *Set) Name(namespace, local string) xmltree.Name {
	if _, known := s.prefixes[namespace]; !known {
		s.prefixes[namespace] = "ns" + strconv.Itoa(len(s.prefixes)-len(fixedPrefixes)+1)
	}
	return xmltree.Name{Prefix: s.prefixes[namespace], Local: local, Namespace: namespace}
}

// Element returns the top-level element that an attribute of at names.
func (s *Set) Element(file *source.File, at *xmltree.Node, qualified string) *Element {
	defer s.readPending()
	if n, known := s.find(outsideSchema(file, at), "element", qualified); known {
		return s.element(n)
	}
	return &Element{Name: xmltree.Name{Local: "unknown"}, Type: s.builtin("anyType")}
}

// Type returns the type that an attribute of at names.
func (s *Set) Type(file *source.File, at *xmltree.Node, qualified string) *Type {
	defer s.readPending()
	return s.typeNamed(outsideSchema(file, at), qualified)
}

// outsideSchema returns a node for an element that is in no schema, such as a WSDL's part.
func outsideSchema(file *source.File, element *xmltree.Node) node {
	return node{Node: element, document: &document{file: file}}
}

// readPending reads the types that have been handed out, and those that they lead to.
func (s *Set) readPending() {
	for len(s.pending) > 0 {
		next := s.pending[0]
		s.pending = s.pending[1:]
		s.readType(next)
	}
}

// builtin returns one of XML Schema's own types.
func (s *Set) builtin(name string) *Type {
	if s.builtins[name] == nil {
		t := &Type{Name: s.Name(xmltree.NamespaceXSD, name), Builtin: name, state: read}
		if name == "anyType" {
			t.Builtin = ""
			t.Open = true
		}
		s.builtins[name] = t
	}
	return s.builtins[name]
}

// typeNamed returns the type that a qualified name refers to, or anyType if there is none.
func (s *Set) typeNamed(at node, qualified string) *Type {
	if t := s.predefined(s.resolve(at, "type", qualified)); t != nil {
		return t
	}
	if n, known := s.find(at, "type", qualified); known {
		return s.typeAt(n)
	}
	return s.builtin("anyType")
}

// predefined returns a type that needs no declaration, or nil.
func (s *Set) predefined(k key) *Type {
	// Axis and PHP name Map and DataHandler without declaring them.
	if _, declared := s.declared[k]; !declared && k.namespace == "http://xml.apache.org/xml-soap" {
		return s.builtin("anyType")
	}
	if !IsXSD(k.namespace) && !isEncoding(k.namespace) {
		return nil
	}
	_, isSimple := types.Builtin(k.local)
	switch {
	case isEncoding(k.namespace) && k.local == "Array":
		return s.arrayOf(s.builtin("anyType"))
	case k.local == "base64":
		return s.builtin("base64Binary")
	case isSimple:
		return s.builtin(k.local)
	case k.local == "anyType", k.local == "ur-type", k.local == "Struct":
		return s.builtin("anyType")
	}
	return nil
}

// typeAt returns the type that n declares. A new one is empty until readPending fills it in.
func (s *Set) typeAt(n node) *Type {
	if s.types[n.Node] == nil {
		t := &Type{}
		if n.isTopLevel() {
			t.Name = s.Name(n.target, n.attribute("name"))
		}
		s.types[n.Node] = t
		s.pending = append(s.pending, n)
	}
	return s.types[n.Node]
}
