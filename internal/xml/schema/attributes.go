package schema

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
)

// attributeList is the attributes that stand in a type's declaration, or in an attributeGroup.
type attributeList struct {
	uses []*Attribute
	// prohibited has the names of those that a restriction takes away.
	prohibited []xmltree.Name
	wildcard   *Wildcard

	// These are for one that is declared at the top level.
	flaws  flaws
	isRead bool
}

// readAttributes gives t those of its base, and those under owner.
func (r *Reader) readAttributes(t *Type, owner node) {
	own := new(attributeList)
	r.readAttributeList(own, owner)

	t.AnyAttribute = own.wildcard
	isTaken := map[xmltree.Name]bool{}
	if t.Method == Extension {
		t.AnyAttribute = combined(own.wildcard, t.Base.AnyAttribute, either)
	} else {
		for _, name := range own.prohibited {
			isTaken[name] = true
		}
	}
	// Of two with one name, the later stands.
	for _, a := range slices.Backward(slices.Concat(t.Base.Attributes, own.uses)) {
		if !isTaken[a.Name] {
			isTaken[a.Name] = true
			t.Attributes = append(t.Attributes, a)
		}
	}
	slices.Reverse(t.Attributes)
}

func (r *Reader) readAttributeList(list *attributeList, owner node) {
	if n, has := owner.child("anyAttribute"); has {
		list.wildcard = wildcard(n)
	}
	for _, n := range owner.children() {
		switch n.Data {
		case "attribute":
			r.addAttribute(list, n)
		case "attributeGroup":
			group := r.attributeGroup(n)
			list.uses = append(list.uses, group.uses...)
			list.wildcard = combined(list.wildcard, group.wildcard, both)
			r.size += len(group.uses)
		}
		if len(list.uses) > maxTypeSize || r.size > maxSetSize {
			r.fail(n, "a type may have at most %d attributes, and all types together %d", maxTypeSize, maxSetSize)
			list.uses = nil
			return
		}
	}
}

// attributeGroup returns the one that a reference names, or an empty list.
func (r *Reader) attributeGroup(reference node) *attributeList {
	ref := reference.attribute("ref")
	if namespace := r.resolve(reference, "", ref).namespace; IsBuiltIn(namespace) {
		// Such as xml:specialAttrs, which has all the attributes of its namespace.
		return &attributeList{wildcard: &Wildcard{Namespaces: []string{namespace}, Process: Lax}}
	}
	n, isKnown := r.find(reference, "attributeGroup", ref)
	if !isKnown {
		return new(attributeList)
	}
	if r.attributeGroups[n] == nil {
		r.readAttributeGroup(n)
	}
	group := r.attributeGroups[n]
	if !group.isRead {
		r.fail(reference, "the attributeGroup %s contains itself", ref)
		return new(attributeList)
	}
	r.noted.add(group.flaws...)
	return group
}

func (r *Reader) readAttributeGroup(n node) {
	group := new(attributeList)
	r.attributeGroups[n] = group
	defer r.noteIn(&group.flaws)()
	r.checkGrammar(n)
	r.readAttributeList(group, n)
	group.isRead = true
}

// addAttribute adds the one that n declares or refers to.
func (r *Reader) addAttribute(list *attributeList, n node) {
	a := r.referredAttribute(n)
	switch use := n.attribute("use"); {
	case a == nil:
	case use == "prohibited":
		list.prohibited = append(list.prohibited, a.Name)
	default:
		a.Required = use == "required"
		a.Default = cmp.Or(r.defaultOf(n), a.Default)
		a.Documentation = cmp.Or(n.documentation(), a.Documentation)
		list.uses = append(list.uses, a)
	}
}

// referredAttribute follows n's ref, if it has one. It returns nil if that leads nowhere.
func (r *Reader) referredAttribute(n node) *Attribute {
	ref := n.attribute("ref")
	if ref == "" {
		return r.attribute(n)
	}
	k := r.resolve(n, "attribute", ref)
	if _, isDeclared := r.declared[k]; !isDeclared && predefinedAttribute(k.qualified) != nil {
		return &Attribute{Name: r.Name(k.namespace, k.local), Type: predefinedAttribute(k.qualified)}
	}
	declaration, isKnown := r.find(n, "attribute", ref)
	if !isKnown {
		return nil
	}
	if r.attributes[declaration] == nil {
		global := new(attributeList)
		restore := r.noteIn(&global.flaws)
		global.uses = []*Attribute{r.attribute(declaration)}
		restore()
		r.attributes[declaration] = global
	}
	global := r.attributes[declaration]
	r.noted.add(global.flaws...)
	return new(*global.uses[0])
}

// attribute reads the declaration of one. Its flaws are those of whatever uses it.
func (r *Reader) attribute(n node) *Attribute {
	r.checkDeclaration(n)
	a := &Attribute{Name: r.Name(n.namespace(), n.attribute("name")), Default: r.defaultOf(n), Documentation: n.documentation()}
	a.Type = cmp.Or(r.declaredType(n), builtins["anySimpleType"])
	if a.Type.IsComplex {
		r.doubt(n, "the attribute needs a simple type")
		a.Type = builtins["anySimpleType"]
	}
	return a
}
