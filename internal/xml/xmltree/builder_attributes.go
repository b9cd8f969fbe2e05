package xmltree

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
)

// Nil marks the open element xsi:nil.
func (b *Builder) Nil() {
	b.Attr(Name{Prefix: "xsi", Local: "nil", Namespace: NamespaceXSI}, "true")
}

// SetType gives the open element an xsi:type.
func (b *Builder) SetType(name Name) {
	b.QualifiedAttr(Name{Prefix: "xsi", Local: "type", Namespace: NamespaceXSI}, name, "")
}

// QualifiedAttr sets an attribute whose value is a name and a suffix, and declares the name's namespace.
func (b *Builder) QualifiedAttr(attribute, value Name, suffix string) {
	if value.Namespace != "" {
		value.Prefix = b.declareAttrPrefix(value.Prefix, value.Namespace)
	}
	b.Attr(attribute, value.String()+suffix)
}

// TakesAttr reports whether an element is open, and still empty.
func (b *Builder) TakesAttr() bool {
	return b.open != nil && b.open.FirstChild == nil && b.text.first == ""
}

// Attr sets an attribute of the open element, which must still be empty.
// It declares the attribute's namespace, under another prefix if it has to.
func (b *Builder) Attr(name Name, value string) {
	if !b.TakesAttr() {
		b.fail(fmt.Errorf("the attribute %s must come inside an element, before its content", name))
		return
	}
	if name.Namespace != "" && name.Prefix != "xml" {
		name.Prefix = b.declareAttrPrefix(name.Prefix, name.Namespace)
	}

	a := Attr{Name: xml.Name{Space: name.Prefix, Local: name.Local}, Value: value, NamespaceURI: name.Namespace}
	if i := b.findAttr(a); i >= 0 {
		b.open.Attr[i] = a
	} else {
		b.addAttr(a)
	}
}

// declareAttrPrefix binds the wanted prefix, or makes one up if that is taken or
// empty: the default namespace does not apply to attributes.
func (b *Builder) declareAttrPrefix(wanted, namespace string) string {
	prefix := wanted
	for i := 1; prefix == "" || !b.Declare(prefix, namespace); i++ {
		prefix = "ns" + wanted + strconv.Itoa(len(b.open.Attr)+i)
	}
	return prefix
}

// Declare binds a prefix on the open element, and reports false if it is bound
// to another namespace there.
func (b *Builder) Declare(prefix, namespace string) bool {
	if prefix == notePrefix {
		return false
	}
	if prefix == b.open.Prefix {
		return namespace == b.open.NamespaceURI
	}
	a := declaration(prefix, namespace)
	if i := b.findAttr(a); i >= 0 {
		return b.open.Attr[i].Value == namespace
	}
	b.addAttr(a)
	return true
}

// CopyDeclarations gives the open element those of another. Call it before copying
// any attributes, so that they find their prefixes bound.
func (b *Builder) CopyDeclarations(original *Node) {
	for _, a := range original.Attr {
		if prefix, declares := Declares(a); declares {
			b.Declare(prefix, a.Value)
		}
	}
}

// DeclareMentioned binds on the open element the prefixes of scope that text
// uses, in case it holds qualified names.
func (b *Builder) DeclareMentioned(text string, scope *Scope) {
	if b.open == nil || b.open.FirstChild != nil {
		return
	}
	for prefix := range prefixesIn(text) {
		if namespace := scope.Lookup(prefix); namespace != "" && prefix != "xml" {
			b.Declare(prefix, namespace)
		}
	}
}

// DeclareQualifiedName binds on the open element the prefix of a text of owner, if that is all one such name.
func (b *Builder) DeclareQualifiedName(owner *Node, text string) {
	if prefix, local, _ := strings.Cut(TrimSpace(text), ":"); IsName(local) && IsName(prefix) {
		b.DeclareMentioned(text, b.scopes.At(owner))
	}
}

// CopyAttr gives the open element an attribute of owner, unless it is a
// namespace declaration.
func (b *Builder) CopyAttr(owner *Node, a Attr) {
	if _, is := Declares(a); is {
		return
	}
	b.Attr(AttrName(a), a.Value)
	if strings.Contains(a.Value, ":") {
		b.DeclareMentioned(a.Value, b.scopes.At(owner))
	}
}

// findAttr returns the index of the open element's attribute of a's name, or -1.
func (b *Builder) findAttr(a Attr) int {
	if b.attrIndex == nil {
		return findAttr(b.open.Attr, attrKey(a))
	}
	return b.attrIndex[attrKey(a)] - 1
}

func (b *Builder) addAttr(a Attr) {
	b.spend(attrSize + len(a.Value))
	if b.open.Attr == nil && b.pool != nil {
		b.open.Attr = b.roomForAttrs()
	}
	b.open.Attr = append(b.open.Attr, a)
	if len(b.open.Attr) <= fewAttributes {
		return
	}
	if b.attrIndex == nil {
		b.attrIndex = map[Name]int{}
	}
	for i := len(b.attrIndex); i < len(b.open.Attr); i++ {
		b.attrIndex[attrKey(b.open.Attr[i])] = i + 1
	}
}

// roomForAttrs lends room for as many as most elements have.
func (b *Builder) roomForAttrs() []Attr {
	const usual = 2
	if len(b.attrSlab) < usual {
		b.attrSlab = b.pool.takeAttrs(usual, b.count)
	}
	room := b.attrSlab[:0:usual]
	b.attrSlab = b.attrSlab[usual:]
	return room
}
