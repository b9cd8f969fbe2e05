package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// progress is how far a type has been read. Meeting one that is still being read means a cycle.
type progress uint8

const (
	waiting progress = iota
	reading
	read
)

// typeNamed returns the type that a qualified name refers to, or anyType if there is none.
func (r *Reader) typeNamed(at node, written string) *Type {
	if t := r.predefined(at, written); t != nil {
		return t
	}
	if n, isKnown := r.find(at, "type", written); isKnown {
		return r.typeAt(n)
	}
	return AnyType
}

// predefined returns nil unless a name is that of a type that needs no declaration.
func (r *Reader) predefined(at node, written string) *Type {
	k := r.resolve(at, "type", written)
	if _, isDeclared := r.declared[k]; isDeclared && !IsBuiltIn(k.namespace) {
		return nil
	}
	return predefinedType(k.qualified)
}

// typeAt returns the type that n declares. A new one is empty until readPending fills it in.
func (r *Reader) typeAt(n node) *Type {
	if r.types[n] == nil {
		t := &Type{Base: AnyType, Method: Restriction, IsComplex: n.Data == "complexType", Documentation: n.documentation()}
		// One that has been redefined has lost its name.
		if r.declared[declaredKey(n)] == n {
			t.Name = r.Name(n.target, n.attribute("name"))
		}
		r.types[n] = t
		r.allTypes = append(r.allTypes, t)
		r.pending = append(r.pending, n)
	}
	return r.types[n]
}

// derivationOf returns the extension or restriction in a type's declaration, if there is one.
func derivationOf(n node) (node, bool) {
	if content, has := n.child("complexContent", "simpleContent"); has {
		n = content
	}
	return n.child("extension", "restriction")
}

// readType fills in the type that n declares, unless that has been begun already.
func (r *Reader) readType(n node) {
	t := r.typeAt(n)
	if t.state != waiting {
		return
	}
	t.state = reading
	defer r.noteIn(&t.flaws)()
	if n.isTopLevel() {
		r.checkGrammar(n)
	}
	outerDepth := r.deepest
	r.deepest = 0
	if t.IsComplex {
		r.readComplexType(t, n)
	} else {
		r.readSimpleType(t, n)
	}
	t.depth = r.deepest
	r.deepest = outerDepth
	t.state = read
	r.limitSize(t, n)
	for _, derived := range r.followers[keyOf("type", t.Name)] {
		t.Derived = append(t.Derived, r.typeAt(r.declared[derived]))
	}
}

// limitSize counts t towards maxSetSize, and empties it if that is passed.
func (r *Reader) limitSize(t *Type, n node) {
	r.size += len(t.Attributes)
	if t.Content != nil {
		r.size += t.Content.size
	}
	if r.size > maxSetSize {
		r.fail(n, "the schemas have more than %d fields once groups and base types are written out", maxSetSize)
		t.Content = nil
		t.Added = nil
		t.Attributes = nil
	}
}

// builtOn returns the type that an attribute of n names, or else the simpleType inside n.
func (r *Reader) builtOn(n node, attribute string) *Type {
	if written := n.attribute(attribute); written != "" {
		return r.readNamed(n, written)
	}
	if inline, has := n.child("simpleType"); has {
		return r.readNow(n, inline)
	}
	r.fail(n, "the %s has no %s", n.Data, attribute)
	return AnyType
}

func (r *Reader) readNamed(at node, written string) *Type {
	if t := r.predefined(at, written); t != nil {
		return t
	}
	if declaration, isKnown := r.find(at, "type", written); isKnown {
		return r.readNow(at, declaration)
	}
	return AnyType
}

// readNow reads a type at once, since what is being read copies its parts, and so its flaws.
func (r *Reader) readNow(user, declaration node) *Type {
	r.readType(declaration)
	t := r.typeAt(declaration)
	if t.state != read {
		r.fail(user, "the type %s is derived from itself", cmp.Or(user.attribute("base"), t.Name.Local))
		return AnyType
	}
	r.noted.add(t.flaws...)
	if t.depth == maxDerivations {
		r.fail(user, "a type may be built on at most %d others, one upon the next", maxDerivations)
		return AnyType
	}
	r.deepest = max(r.deepest, t.depth+1)
	return t
}

const maxDerivations = 100

func (r *Reader) readComplexType(t *Type, n node) {
	t.Abstract = n.flag("abstract")
	t.block = n.block() &^ substitution
	t.Mixed = n.flag("mixed")
	derivation, isDerived := derivationOf(n)
	if !isDerived {
		t.Added = r.contentOf(n)
		t.Content = t.Added
		t.DataSet = isDataSet(t.Content)
		r.readAttributes(t, n)
		return
	}

	content := n.at(derivation.Parent)
	if content.attribute("mixed") != "" {
		t.Mixed = content.flag("mixed")
	}
	t.Base = r.builtOn(derivation, "base")
	t.Method = derivations[derivation.Data]
	t.Added = r.contentOf(derivation)
	if t.Base.Array != nil {
		t.Array = r.arrayIn(derivation, t.Base.Array, t.Added)
		t.Added = nil
		return
	}
	r.deriveContent(t, derivation)
	if t.Text != nil || content.Data == "simpleContent" {
		r.deriveText(t, derivation)
	}
	r.readAttributes(t, derivation)
}

// deriveContent joins what a type adds to the content of its base.
func (r *Reader) deriveContent(t *Type, derivation node) {
	base := t.Base
	t.Text = base.Text
	switch {
	case t.Method == Restriction:
		t.Content = t.Added // a restriction repeats all that it keeps
	case t.Added == nil:
		t.Content = base.Content
		t.Open = base.Open
		t.DataSet = base.DataSet
		t.Mixed = t.Mixed || base.Mixed
	case base.Content == nil, base.Open: // the wildcard of anyType would leave nothing for the new elements
		t.Content = t.Added
	default:
		t.Content = r.group(derivation, Sequence, []*Particle{base.Content, t.Added})
	}
	t.DataSet = t.DataSet || isDataSet(t.Content)
}

// deriveText fills in a complex type that holds text alone.
func (r *Reader) deriveText(t *Type, derivation node) {
	if inline, has := derivation.child("simpleType"); has {
		t.inner = r.readNow(derivation, inline)
		t.Text = r.textOf(inline, t.inner)
	}
	switch {
	case t.Added != nil:
		r.doubt(derivation, "a type that holds text alone cannot have elements")
	case t.Text == nil && !t.Base.Mixed:
		r.doubt(derivation, "the base of simpleContent must hold text")
	case t.Method == Restriction:
		r.restrict(t, cmp.Or(t.Text, builtins["string"].Text), derivation)
	}
}

// isDataSet reports whether content is that of a .NET DataSet. An untyped one is a
// schema beside anything. A typed one is two wildcards, the second for the diffgram.
func isDataSet(content *Particle) bool {
	return content != nil && slices.ContainsFunc(content.Parts, func(p *Particle) bool { return p.marksDataSet })
}

// maxDimensions bounds those of an encoded array, with the arrays inside it.
const maxDimensions = 32

// arrayIn reads what a SOAP-encoded array holds: wsdl:arrayType, or a sole element.
func (r *Reader) arrayIn(derivation node, inherited *Array, content *Particle) *Array {
	for _, n := range derivation.children() {
		for _, a := range n.Attr {
			if a.Name.Local == "arrayType" || a.Name.Local == "itemType" {
				return r.arrayNamed(n, xmltree.TrimSpace(a.Value))
			}
		}
	}
	for leaf := range content.Leaves {
		if leaf.Kind == Single {
			r.noted.add(leaf.Element.flaws...)
			inherited = arrayOf(leaf.Element.Type, 1).Array
		}
	}
	return inherited
}

// arrayNamed reads a name such as int[,][], in which each pair of brackets makes an array of what is before it.
func (r *Reader) arrayNamed(at node, written string) *Array {
	name, brackets, _ := strings.Cut(written, "[")
	t := r.typeNamed(at, name)
	if strings.Count(brackets, "[")+strings.Count(brackets, ",") >= maxDimensions {
		r.fail(at, "an array may have at most %d dimensions", maxDimensions)
		return anyArray.Array
	}
	for sizes := range strings.SplitSeq(brackets, "[") {
		t = arrayOf(t, strings.Count(sizes, ",")+1)
	}
	return t.Array
}
