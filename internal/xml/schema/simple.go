package schema

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/schema/pattern"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

func (r *Reader) readSimpleType(t *Type, n node) {
	t.Base = builtins["anySimpleType"]
	t.Text = t.Base.Text
	body, has := n.child("restriction", "list", "union")
	switch {
	case !has:
		r.doubt(n, "the simpleType needs a restriction, a list or a union")
	case body.Data == "restriction":
		t.Base = r.builtOn(body, "base")
		r.restrict(t, r.textOf(body, t.Base), body)
	default:
		r.readCombination(t, body)
	}
}

// readCombination reads a list or a union. Either is text, whatever is wrong with its parts.
func (r *Reader) readCombination(t *Type, body node) {
	defer func() {
		for i := range t.flaws {
			t.flaws[i].spoilsShape = false
		}
	}()
	if body.Data == "list" {
		item := r.builtOn(body, "itemType")
		t.Text = simple.List(r.textOf(body, item))
		t.inner = item
		return
	}
	var members []*Type
	for written := range strings.FieldsSeq(body.attribute("memberTypes")) {
		members = append(members, r.readNamed(body, written))
	}
	for _, inline := range body.children() {
		members = append(members, r.readNow(body, inline))
	}
	var texts []*simple.Type
	for _, member := range members {
		texts = append(texts, r.textOf(body, member))
	}
	union, err := simple.Union(texts)
	if err != nil {
		r.doubt(body, "%v", err)
		return
	}
	t.Text = union
	t.members = members
}

// textOf returns that of a type which must be simple.
func (r *Reader) textOf(user node, t *Type) *simple.Type {
	if t.Text == nil {
		r.doubt(user, "the %s needs a simple type", user.Data)
		return builtins["anySimpleType"].Text
	}
	return t.Text
}

// restrict gives t the text of a base, with the facets that stand in a restriction.
func (r *Reader) restrict(t *Type, base *simple.Type, restriction node) {
	made := base.Restrict()
	for _, facet := range restriction.children() {
		value, _ := xmltree.Attribute(facet.Node, "", "value")
		switch {
		case facet.Data == "pattern":
			p := pattern.New(value)
			made.AddPattern(p)
			t.patterns = append(t.patterns, placedPattern{Pattern: p, at: facet})
		case slices.Contains(facetNames, facet.Data):
			if err := made.Add(facet.Data, value, r.scopes.At(facet.Node)); err != nil {
				r.doubt(facet, badFacet, facet.Data, value, err)
			}
		}
	}
	t.Text = made.Type()
}

const badFacet = "the %s %.100q cannot be used: %v"
