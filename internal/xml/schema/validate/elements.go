package validate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Start finds the element's declaration and type, and checks its attributes.
func (v *validator) Start(n *xmltree.Node, scope *xmltree.Scope) error {
	v.elements++
	if v.elements%64 == 0 {
		v.fail(v.ctx.Err())
	}
	if v.skipped > 0 {
		v.skipped++
		return v.err
	}
	declaration, isChecked := v.place(v.innermost(), n)
	if !isChecked {
		v.skipped++
		return v.err
	}

	f := v.push()
	f.namespace = n.NamespaceURI
	f.local = n.Data
	f.number = v.elements
	f.scope = scope
	f.declaration = declaration
	f.t = schema.AnyType
	if declaration != nil {
		f.t = declaration.Type
		v.fail(declaration.Flaw())
	}
	if len(n.Attr) > 0 {
		v.readInstanceAttributes(f, n)
	}
	v.fail(f.t.Flaw())
	v.checkAbstract(f)
	if f.t.Content != nil {
		f.children.Start(f.t.Content)
	}
	if f.t.Array != nil {
		f.item = v.itemOf(f, n)
	}
	v.startIdentities(f)
	v.checkAttributes(f, n.Attr)
	return v.err
}

// place fits an element among its parent's children. It reports false if there is nothing to check it against.
func (v *validator) place(parent *frame, n *xmltree.Node) (declaration *schema.Element, isChecked bool) {
	parent.hasChildren = true
	t := parent.t
	switch {
	case t.DataSet: // it brings its own schema
		return nil, false
	case t.Array != nil:
		return parent.item, true
	case len(v.frames) == 1 && v.Content == nil:
		return v.global(n, schema.Strict)
	case parent.isNil:
		return nil, false
	case t.Content == nil:
		v.reportMisplaced(parent, n)
		return nil, false
	}
	if !parent.isLost {
		leaf := v.next(parent, n)
		if leaf != nil && leaf.Wildcard != nil {
			return v.global(n, leaf.Wildcard.Process)
		}
		if leaf != nil {
			return leaf.Element, true
		}
		v.reportMisplaced(parent, n)
	}
	// What is inside it may still be worth telling of.
	declaration = t.Content.Declared(n.Data)
	return declaration, declaration != nil && (v.IsEncoded || declaration.Name.Namespace == n.NamespaceURI)
}

func (v *validator) next(parent *frame, n *xmltree.Node) (leaf *schema.Particle) {
	var err error
	if v.IsEncoded {
		leaf, err = parent.children.NextCalled(n.Data)
	} else {
		leaf, err = parent.children.Next(n.NamespaceURI, n.Data)
	}
	v.fail(err)
	return leaf
}

// global is place for an element that only a top-level declaration can describe.
func (v *validator) global(n *xmltree.Node, process schema.Process) (declaration *schema.Element, isChecked bool) {
	declaration = v.Set.Element(n.NamespaceURI, n.Data)
	_, hasType := xmltree.Attribute(n, xmltree.NamespaceXSI, "type")
	if declaration == nil && process == schema.Strict && !hasType {
		v.report(Finding{element: v.elements, Rule: "is not declared" + inNamespace(n.NamespaceURI)})
		return nil, false
	}
	return declaration, process != schema.Skip
}

func (v *validator) reportMisplaced(parent *frame, n *xmltree.Node) {
	if parent.isLost {
		return
	}
	parent.isLost = true
	var expected []*schema.Particle
	if parent.t.Content != nil {
		expected = parent.children.Expected()
	}
	rule := "is not expected here, where no element may stand"
	if len(expected) > 0 {
		rule = "is not expected here; expected " + describe(expected)
	}
	for _, leaf := range expected {
		if e := leaf.Element; e != nil && e.Name.Local == n.Data {
			rule = "must be" + inNamespace(e.Name.Namespace) + ", and is" + inNamespace(n.NamespaceURI)
		}
	}
	v.report(Finding{element: v.elements, Rule: rule})
}

// readInstanceAttributes reads xsi:type and xsi:nil.
func (v *validator) readInstanceAttributes(f *frame, n *xmltree.Node) {
	if written, isGiven := xmltree.Attribute(n, xmltree.NamespaceXSI, "type"); isGiven {
		v.readType(f, written)
	}
	written, isGiven := xmltree.Attribute(n, xmltree.NamespaceXSI, "nil")
	if !isGiven {
		return
	}
	at := site{element: f.number, attribute: "xsi:nil"}
	if _, isValid := v.read(at, simple.Builtin("boolean"), written, nil); !isValid || f.declaration == nil {
		return
	}
	if !f.declaration.Nillable && !v.IsEncoded {
		v.report(Finding{element: f.number, Rule: "is not nillable, so it cannot have xsi:nil"})
	}
	written = xmltree.TrimSpace(written)
	f.isNil = written == "true" || written == "1"
}

func (v *validator) readType(f *frame, written string) {
	var named *schema.Type
	if name, isValid := f.scope.Resolve(xmltree.TrimSpace(written)); isValid {
		named = v.Set.Type(name.Namespace, name.Local)
	}
	at := site{element: f.number, attribute: "xsi:type"}
	switch {
	case named != nil && (f.declaration == nil || f.declaration.Admits(named)):
		f.t = named
	case v.IsEncoded:
	case named == nil:
		v.report(at.finding(written, "must name a type that the schema has"))
	default:
		v.report(at.finding(written, "must name a type that may stand for "+cmp.Or(f.t.Name.Local, "the element's own")))
	}
}

func (v *validator) checkAbstract(f *frame) {
	switch {
	case f.declaration != nil && f.declaration.Abstract:
		v.report(Finding{element: f.number, Rule: "is abstract, so a member of its substitution group must stand in its place"})
	case f.t.Abstract && (!f.isNil || !v.IsEncoded):
		v.report(Finding{element: f.number, Rule: "has the abstract type " + f.t.Name.Local + ", so it needs an xsi:type that is derived from that"})
	}
}

// Text keeps what End will need. Of the text between elements, that is one piece which is more than layout.
func (v *validator) Text(text string) {
	f := v.innermost()
	mayBeValue := f.t.Text != nil || f.t.Mixed && !f.hasChildren
	switch {
	case v.skipped > 0:
	case mayBeValue || len(f.text) == 0:
		f.text = append(f.text, text)
	case xmltree.TrimSpace(f.text[0]) == "":
		f.text[0] = text
	}
}

// End checks the element's content.
func (v *validator) End() error {
	if v.skipped > 0 {
		v.skipped--
		return v.err
	}
	f := v.innermost()
	value := v.endContent(f)
	v.endIdentities(f, value)
	v.frames = v.frames[:len(v.frames)-1]
	return v.err
}

// endContent returns the element's value, if it has a simple one.
func (v *validator) endContent(f *frame) (value typedValue) {
	at := site{element: f.number}
	text := strings.Join(f.text, "")
	var fallback *schema.Default
	if f.declaration != nil {
		fallback = f.declaration.Default
	}
	isFixed := fallback != nil && fallback.IsFixed

	switch {
	case f.isNil && (f.hasChildren || text != ""):
		v.report(Finding{element: f.number, Rule: "is nil, so it must be empty"})
	case f.isNil && isFixed:
		v.report(Finding{element: f.number, Rule: "has a fixed value, so it cannot be nil"})
	case f.isNil, f.t.DataSet, f.t.Text != nil && f.hasChildren:
	case f.t.Text != nil && text == "" && fallback != nil:
		return v.readValue(at, f.t.Text, fallback.Text, fallback.Scope, nil)
	case f.t.Text != nil:
		return v.readValue(at, f.t.Text, text, f.scope, fallback)
	case isFixed && (f.hasChildren || text != "" && text != fallback.Text):
		v.report(at.finding(text, fmt.Sprintf("must be %.100q", fallback.Text)))
	default:
		v.checkChildren(f, text)
	}
	return value
}

func (v *validator) checkChildren(f *frame, text string) {
	at := site{element: f.number}
	t := f.t
	switch isEmptyType := t.Content == nil && t.Array == nil && f.number > 0; {
	case t.Mixed, text == "":
	case xmltree.TrimSpace(text) != "":
		v.report(at.finding(xmltree.TrimSpace(text), "is text, where none may stand"))
	case isEmptyType && !f.hasChildren:
		v.report(Finding{element: f.number, Rule: "must be empty, without even white space"})
	}
	if t.Content != nil && !f.isLost && !f.children.IsComplete() {
		v.report(Finding{element: f.number, Rule: "is incomplete; expected " + describe(f.children.Missing())})
	}
}
