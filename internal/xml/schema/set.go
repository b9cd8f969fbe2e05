package schema

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// NamespaceEncoding is that of SOAP 1.1's encoding, whose schema is built in.
const NamespaceEncoding = "http://schemas.xmlsoap.org/soap/encoding/"

// IsXSD accepts the drafts too, which early SOAP stacks still name.
func IsXSD(namespace string) bool {
	return namespace == xmltree.NamespaceXSD || namespace == "http://www.w3.org/2000/10/XMLSchema" || namespace == "http://www.w3.org/1999/XMLSchema"
}

func isEncoding(namespace string) bool {
	return namespace == NamespaceEncoding || namespace == "http://www.w3.org/2003/05/soap-encoding"
}

// IsBuiltIn reports whether a namespace needs no schema to be imported.
func IsBuiltIn(namespace string) bool {
	return IsXSD(namespace) || isEncoding(namespace) || namespace == xmltree.NamespaceXML || namespace == "http://schemas.xmlsoap.org/wsdl/"
}

// Set is the schemas of one WSDL. It reads a declaration only when it is used, so
// a mistake in a corner that no operation reaches does no harm. Problems are noted
// in the files, and what is returned then is a stand-in.
type Set struct {
	declared map[key]node
	// followers are by the base type, or the head of a substitution group.
	followers map[key][]node

	types    map[*xmltree.Node]*Type
	elements map[*xmltree.Node]*Element
	groups   map[*xmltree.Node]*Particle
	builtins map[string]*Type
	// pending are types that have been handed out but not yet read. Reading them
	// later leaves only true cycles to be met in the middle of a type.
	pending  []node
	size     int
	prefixes map[string]string
	scopes   xmltree.Scopes
	fields   fieldCache
}

// key names a top-level declaration. Its kind is "type" or the tag.
type key struct{ kind, namespace, local string }

// document is one schema element.
type document struct {
	file   *source.File
	root   *xmltree.Node
	target string
	// adopted: it has no namespace of its own, and takes that of its includer.
	adopted bool
}

// node is an element in a document.
type node struct {
	*xmltree.Node
	*document
}

func (n node) attribute(name string) string {
	value, _ := xmltree.Attribute(n.Node, "", name)
	return xmltree.TrimSpace(value)
}

func (n node) flag(name string) bool { return n.attribute(name) == "true" || n.attribute(name) == "1" }

func (n node) children() (children []node) {
	for child := range xmltree.Elements(n.Node) {
		if IsXSD(child.NamespaceURI) && child.Data != "annotation" {
			children = append(children, node{child, n.document})
		}
	}
	return children
}

func (n node) child(names ...string) (node, bool) {
	for _, name := range names {
		if child := xmltree.Child(n.Node, name); child != nil {
			return node{child, n.document}, true
		}
	}
	return node{}, false
}

func (n node) errorf(format string, args ...any) { n.file.Errorf(n.Node, format, args...) }

// NewSet returns a set that knows only the built-in types.
func NewSet() *Set {
	return &Set{
		declared: map[key]node{}, followers: map[key][]node{}, types: map[*xmltree.Node]*Type{}, elements: map[*xmltree.Node]*Element{},
		groups: map[*xmltree.Node]*Particle{}, builtins: map[string]*Type{}, fields: fieldCache{},
		prefixes: map[string]string{"": "", xmltree.NamespaceXSD: "xsd", NamespaceEncoding: "enc", xmltree.NamespaceXML: "xml"},
	}
}

// Add takes in a schema element, and returns its namespace. One that has none
// takes includedIn.
func (s *Set) Add(file *source.File, root *xmltree.Node, includedIn string) string {
	own, _ := xmltree.Attribute(root, "", "targetNamespace")
	d := &document{file, root, cmp.Or(own, includedIn), own == ""}
	for _, n := range (node{root, d}).children() {
		k := key{n.Data, d.target, n.attribute("name")}
		if n.Data == "redefine" && len(n.children()) > 0 {
			n.errorf("redefine is not supported; make the change in the schema that it names, and include that")
		} else if strings.HasSuffix(n.Data, "Type") {
			k.kind = "type"
		}
		if _, known := s.declared[k]; known || k.local == "" {
			continue
		}
		s.declared[k] = n
		if head := n.attribute("substitutionGroup"); head != "" {
			head := s.resolve(n, "element", head)
			s.followers[head] = append(s.followers[head], n)
		} else if derivation, is := derivationOf(n); is && n.Data == "complexType" {
			base := s.resolve(derivation, "type", derivation.attribute("base"))
			s.followers[base] = append(s.followers[base], n)
		}
	}
	return d.target
}

func (s *Set) resolve(at node, kind, qualified string) key {
	prefix, local, prefixed := strings.Cut(qualified, ":")
	if !prefixed {
		prefix, local = "", qualified
	}
	namespace := s.scopes.At(at.Node).Lookup(prefix)
	if namespace == "" && at.adopted {
		namespace = at.target
	}
	return key{kind, namespace, local}
}

func (s *Set) find(at node, kind, qualified string) (node, bool) {
	k := s.resolve(at, kind, qualified)
	found, known := s.declared[k]
	if !known {
		at.errorf("the %s %s is not declared in the namespace %q; if another file declares it, import that with a schemaLocation", kind, qualified, k.namespace)
	}
	return found, known
}

// Name returns a name with the one prefix that the set uses for its namespace.
func (s *Set) Name(namespace, local string) xmltree.Name {
	if _, known := s.prefixes[namespace]; !known {
		s.prefixes[namespace] = "ns" + strconv.Itoa(len(s.prefixes)-3)
	}
	return xmltree.Name{Prefix: s.prefixes[namespace], Local: local, Namespace: namespace}
}

// Element returns the top-level element that an attribute of at names.
func (s *Set) Element(file *source.File, at *xmltree.Node, qualified string) *Element {
	defer s.readPending()
	if n, known := s.find(node{at, &document{file: file}}, "element", qualified); known {
		return s.element(n)
	}
	return &Element{Name: xmltree.Name{Local: "unknown"}, Type: s.builtin("anyType")}
}

// Type returns the type that an attribute of at names.
func (s *Set) Type(file *source.File, at *xmltree.Node, qualified string) *Type {
	defer s.readPending()
	return s.typeNamed(node{at, &document{file: file}}, qualified)
}

func (s *Set) readPending() {
	for ; len(s.pending) > 0; s.pending = s.pending[1:] {
		s.readType(s.pending[0])
	}
}

func (s *Set) builtin(name string) *Type {
	if s.builtins[name] == nil {
		t := &Type{Name: s.Name(xmltree.NamespaceXSD, name), Builtin: name, state: read}
		if name == "anyType" {
			t.Builtin, t.Open = "", true
		}
		s.builtins[name] = t
	}
	return s.builtins[name]
}

func (s *Set) typeNamed(at node, qualified string) *Type {
	k := s.resolve(at, "type", qualified)
	builtIn := IsXSD(k.namespace) || isEncoding(k.namespace)
	_, simple := types.Builtin(k.local)
	_, declared := s.declared[k]
	switch {
	case isEncoding(k.namespace) && k.local == "Array":
		return &Type{Name: s.Name(NamespaceEncoding, "Array"), Item: arrayItem(s.builtin("anyType")), state: read}
	case builtIn && k.local == "base64":
		return s.builtin("base64Binary")
	case builtIn && simple:
		return s.builtin(k.local)
	case builtIn && (k.local == "anyType" || k.local == "ur-type" || k.local == "Struct"),
		// Axis and PHP name Map and DataHandler without declaring them.
		k.namespace == "http://xml.apache.org/xml-soap" && !declared:
	default:
		if n, known := s.find(at, "type", qualified); known {
			return s.typeAt(n)
		}
	}
	return s.builtin("anyType")
}

func (s *Set) typeAt(n node) *Type {
	if s.types[n.Node] == nil {
		t := &Type{}
		if n.Parent == n.root {
			t.Name = s.Name(n.target, n.attribute("name"))
		}
		s.types[n.Node], s.pending = t, append(s.pending, n)
	}
	return s.types[n.Node]
}
