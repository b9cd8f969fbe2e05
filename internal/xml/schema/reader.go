package schema

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Open returns the schema that an import, include or redefine names. It returns nil if there
// is none to read, and notes in the files if that is a problem.
type Open func(from *source.File, element *xmltree.Node) *source.File

// Reader makes a Set. It keeps a mistake with the declaration that has it, so one in a corner
// that nothing uses need do no harm. What cannot be read is given a stand-in.
type Reader struct {
	open  Open
	added map[inclusion]bool // so that imports may form a cycle

	declared map[key]node
	order    []key
	// redefined has, for a declaration in a redefine, the one that it has replaced.
	redefined map[node]node
	// followers lists, for a type, those derived from it, and for an element, those
	// that may substitute for it.
	followers map[key][]key

	// What has been read so far, so that nothing is read twice.
	types           map[node]*Type
	allTypes        []*Type // in the order in which they were met
	elements        map[node]*Element
	groups          map[node]*namedGroup
	attributeGroups map[node]*attributeList
	substitutes     map[*Element]*Particle
	attributes      map[node]*attributeList // each with one
	identities      map[qualified]*Identity
	references      []reference
	parts           []*Element

	// pending are types that have been handed out but not yet read. Reading them
	// later leaves only true cycles to be met in the middle of a type.
	pending []node
	// noted is where the flaws of what is being read go.
	noted *flaws
	// deepest is the depth that the type which is being read has so far.
	deepest int
	size    int // counts towards maxSetSize

	set      *Set
	prefixes map[string]string // by namespace
	scopes   xmltree.Scopes
}

// inclusion is a schema element, and the namespace of what it declares.
type inclusion struct {
	root      *xmltree.Node
	namespace string
}

// key names a top-level declaration. Its kind is "type" or the tag.
type key struct {
	kind string
	qualified
}

func keyOf(kind string, name xmltree.Name) key {
	return key{kind: kind, qualified: qualified{name.Namespace, name.Local}}
}

// fixedPrefixes are those that every Set starts with. Other namespaces get ns1, ns2 and so on.
var fixedPrefixes = map[string]string{
	"":                   "",
	xmltree.NamespaceXSD: "xsd",
	xmltree.NamespaceXML: "xml",
	NamespaceEncoding:    "enc",
}

// NewReader returns one that knows only the built-in types.
func NewReader(open Open) *Reader {
	set := &Set{
		elements:    map[qualified]*Element{},
		types:       map[qualified]*Type{},
		attributes:  map[qualified]*Attribute{},
		byLocalName: map[string][]*Type{},
		swaRefs:     map[string]bool{},
	}
	return &Reader{
		open:            open,
		added:           map[inclusion]bool{},
		declared:        map[key]node{},
		redefined:       map[node]node{},
		followers:       map[key][]key{},
		types:           map[node]*Type{},
		elements:        map[node]*Element{},
		groups:          map[node]*namedGroup{},
		attributeGroups: map[node]*attributeList{},
		substitutes:     map[*Element]*Particle{},
		attributes:      map[node]*attributeList{},
		identities:      map[qualified]*Identity{},
		noted:           &set.flaws,
		set:             set,
		prefixes:        maps.Clone(fixedPrefixes),
	}
}

// IsSchema reports whether an element is the root of one.
func IsSchema(root *xmltree.Node) bool { return root.Data == "schema" && isXSD(root.NamespaceURI) }

// Add takes in a schema element, and all that it imports. It must come before any other method.
func (r *Reader) Add(file *source.File, root *xmltree.Node) { r.add(file, root, "") }

// add gives the namespace includedIn to a schema that has none.
func (r *Reader) add(file *source.File, root *xmltree.Node, includedIn string) {
	own, _ := xmltree.Attribute(root, "", "targetNamespace")
	d := &document{file: file, root: root, target: cmp.Or(own, includedIn), adopted: own == ""}
	if r.added[inclusion{root: root, namespace: d.target}] {
		return
	}
	r.added[inclusion{root: root, namespace: d.target}] = true

	if r.size > maxSetSize {
		file.Errorf(root, "the schemas have more than %d declarations, counting each inclusion", maxSetSize)
		return
	}

	schema := node{Node: root, document: d}
	r.checkOwnGrammar(schema)
	for _, n := range schema.children() {
		r.declare(n)
	}
	for _, n := range schema.children() {
		switch n.Data {
		case "import":
			r.follow(n, "")
		case "include":
			r.follow(n, d.target)
		case "redefine":
			r.follow(n, d.target)
			r.redefine(n)
		}
	}
}

func (r *Reader) follow(n node, includedIn string) {
	r.checkOwnGrammar(n)
	if IsBuiltIn(n.attribute("namespace")) {
		return
	}
	if file := r.open(n.file, n.Node); file != nil {
		r.add(file, file.Root, includedIn)
	}
}

func declaredKey(n node) key {
	k := key{kind: n.Data, qualified: qualified{n.target, n.attribute("name")}}
	if strings.HasSuffix(n.Data, "Type") {
		k.kind = "type" // simple and complex types share their names
	}
	return k
}

// declare indexes a top-level declaration. Of two with one name, the first stands.
func (r *Reader) declare(n node) {
	r.size++
	k := declaredKey(n)
	if k.local == "" {
		return
	}
	if first, isTaken := r.declared[k]; isTaken {
		// A WSDL often has the same schema in several places.
		if !saySame(first, n) {
			r.doubt(n, "the %s %s is already declared otherwise, in %s", k.kind, k.local, first.file.Path)
		}
		return
	}
	r.declared[k] = n
	r.order = append(r.order, k)
	if group := n.attribute("substitutionGroup"); group != "" {
		head := r.resolve(n, "element", group)
		r.followers[head] = append(r.followers[head], k)
	} else if derivation, is := derivationOf(n); is && n.Data == "complexType" {
		base := r.resolve(derivation, "type", derivation.attribute("base"))
		r.followers[base] = append(r.followers[base], k)
	}
}

// redefine puts new declarations in the place of old ones, for every schema that refers to them.
func (r *Reader) redefine(redefine node) {
	for _, n := range redefine.children() {
		k := declaredKey(n)
		original, isDeclared := r.declared[k]
		if !isDeclared {
			r.doubt(n, "there is no %s %s to redefine", k.kind, k.local)
			continue
		}
		r.redefined[n] = original
		r.declared[k] = n
	}
}

// resolve returns the key for a qualified name that is written in an attribute of at.
func (r *Reader) resolve(at node, kind, written string) key {
	name, _ := r.scopes.At(at.Node).Resolve(written) // a bad one is then not found
	if name.Namespace == "" && at.adopted {
		name.Namespace = at.target
	}
	return keyOf(kind, name)
}

// find returns the declaration that a qualified name refers to, or notes that there is none.
func (r *Reader) find(at node, kind, written string) (node, bool) {
	k := r.resolve(at, kind, written)
	found, isKnown := r.declared[k]
	if !isKnown {
		const remedy = "if another file declares it, import that with a schemaLocation"
		r.fail(at, "the %s %s is not declared in the namespace %q; %s", kind, written, k.namespace, remedy)
		return found, false
	}
	if at.root == nil || len(r.redefined) == 0 {
		return found, true
	}
	// A redefinition builds on the original by its own name. An element in it has the new type.
	top := at.topLevel()
	if original, isRedefinition := r.redefined[top]; isRedefinition && declaredKey(top) == k && at.Data != "element" {
		return original, true
	}
	return found, true
}

// Name returns a name with the one prefix that the set uses for its namespace.
func (r *Reader) Name(namespace, local string) xmltree.Name {
	if _, isKnown := r.prefixes[namespace]; !isKnown {
		r.prefixes[namespace] = "ns" + strconv.Itoa(len(r.prefixes)-len(fixedPrefixes)+1)
	}
	return xmltree.Name{Prefix: r.prefixes[namespace], Local: local, Namespace: namespace}
}

// Element returns the top-level element that an attribute of at names.
func (r *Reader) Element(file *source.File, at *xmltree.Node, written string) *Element {
	defer r.readPending()
	standIn := &Element{Name: xmltree.Name{Local: "unknown"}, Type: AnyType}
	defer r.noteIn(&standIn.flaws)()
	if n, isKnown := r.find(outsideSchema(file, at), "element", written); isKnown {
		return r.element(n)
	}
	return standIn
}

// Part returns an element in no namespace, of the type that an attribute of at names.
func (r *Reader) Part(file *source.File, at *xmltree.Node, name, writtenType string) *Element {
	defer r.readPending()
	e := &Element{Name: xmltree.Name{Local: name}}
	defer r.noteIn(&e.flaws)()
	if !xmltree.IsName(name) {
		r.fail(outsideSchema(file, at), "the part needs a name that XML allows, not %q", name)
	}
	e.Type = r.typeNamed(outsideSchema(file, at), writtenType)
	r.parts = append(r.parts, e)
	return e
}

// outsideSchema returns a node for an element that is in no schema, such as a WSDL's part.
func outsideSchema(file *source.File, element *xmltree.Node) node {
	return node{Node: element, document: &document{file: file}}
}

// readPending reads the types that have been handed out, and those that they lead to.
func (r *Reader) readPending() {
	for len(r.pending) > 0 {
		next := r.pending[0]
		r.pending = r.pending[1:]
		r.readType(next)
	}
}

// Finish reads all that has not been asked for. The reader must not be used afterwards.
func (r *Reader) Finish() *Set {
	s := r.set
	for _, k := range r.order {
		n := r.declared[k]
		switch k.kind {
		case "element":
			s.elements[k.qualified] = r.element(n)
		case "attribute":
			s.attributes[k.qualified] = r.attribute(n)
		case "type":
			t := r.typeAt(n)
			s.types[k.qualified] = t
			s.byLocalName[k.local] = append(s.byLocalName[k.local], t)
			s.named = append(s.named, t)
		}
		r.readPending()
	}
	for local, t := range xmlAttributes {
		name := r.Name(xmltree.NamespaceXML, local)
		s.attributes[qualified{name.Namespace, local}] = &Attribute{Name: name, Type: t}
	}
	r.linkReferences()
	for _, t := range r.allTypes {
		// One whose derivation is flawed has been given another base.
		t.Derived = slices.DeleteFunc(t.Derived, func(derived *Type) bool { return !derived.IsDerivedFrom(t) || derived == t })
	}
	if s.isSpoilt {
		spreadSpoilers(r.allTypes)
	}
	r.findSwARefs()
	return s
}

func (r *Reader) findSwARefs() {
	note := func(name xmltree.Name, t *Type) {
		if t.IsDerivedFrom(SwARef) {
			r.set.swaRefs[name.Local] = true
		}
	}
	for _, e := range slices.AppendSeq(r.parts, maps.Values(r.elements)) {
		note(e.Name, e.Type)
	}
	for _, t := range r.allTypes {
		for _, a := range t.Attributes {
			note(a.Name, a.Type)
		}
	}
}
