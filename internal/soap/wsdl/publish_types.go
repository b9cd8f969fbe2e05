package wsdl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// setType gives the open declaration its type. An anonymous complex one is named after its owner,
// so that it can be in its own namespace, and refer to itself.
func (im importer) setType(t *schema.Type, owner xmltree.Name) {
	if t.IsComplex || t.Name.Local != "" || len(optionsOf(t)) == 0 {
		im.optional("type", im.referTo(t, owner))
	} else {
		im.enumeration(im.referTo(t.Base, owner), optionsOf(t))
	}
}

// optionsOf leaves out those whose meaning depends on what is not published.
func optionsOf(t *schema.Type) []string {
	if t.Text.Item != nil || slices.Contains([]string{"QName", "NOTATION", "anySimpleType"}, t.Text.Builtin) {
		return nil
	}
	return t.Text.Options
}

// asStrings are the built-in types that need declarations of their own, or that toolkits do not know.
var asStrings = []string{"NOTATION", "ENTITY", "ENTITIES", "timeInstant"}

// referTo returns the name of a type, and has it declared if it is new.
func (im importer) referTo(t *schema.Type, owner xmltree.Name) string {
	isBuiltIn := t.Name.Namespace == xmltree.NamespaceXSD
	switch {
	case t.Open:
		im.publishAll()
		return "xs:anyType"
	case t == schema.SwARef: // Weft puts the attachment in its place
		return "xs:base64Binary"
	case isBuiltIn && slices.Contains(asStrings, t.Name.Local):
		return "xs:string"
	case isBuiltIn:
		return "xs:" + t.Name.Local
	case !t.IsComplex && t.Name.Local == "":
		return im.referToSimpleBase(t)
	}
	return im.refer(im.nameOf(t, owner))
}

// referToSimpleBase gives a list or a union as a string, as its signature does.
func (im importer) referToSimpleBase(t *schema.Type) string {
	if t.Base.IsComplex || t.Base.Name.Local == "anySimpleType" {
		return "xs:string"
	}
	return im.referTo(t.Base, t.Name)
}

// publishAll declares every named type of the set, since a value of anyType may name any.
func (im importer) publishAll() {
	if im.isWhole[im.set] {
		return
	}
	im.isWhole[im.set] = true
	for _, t := range im.set.Types() {
		im.publish(t)
	}
}

// publish declares a named type that only a message may refer to.
func (im importer) publish(t *schema.Type) {
	if !t.Open && xmltree.IsName(t.Name.Local) && !schema.IsBuiltIn(t.Name.Namespace) {
		// Some toolkits read only the schemas that the first one leads to, so that one imports the type's.
		first := publisher{schemas: im.schemas, home: im.own}
		first.refer(im.nameOf(t, t.Name))
	}
}

// nameOf keeps a type's own, unless another WSDL on the route has given that to a different type.
func (im importer) nameOf(t *schema.Type, owner xmltree.Name) xmltree.Name {
	if name, isKnown := im.names[t]; isKnown {
		return name
	}
	name := xmltree.Name{Local: t.Name.Local, Namespace: t.Name.Namespace}
	other, isTaken := im.taken[name]
	isShared := other != nil && shapeOf(other) == shapeOf(t)
	switch {
	case name.Local == "" || schema.IsBuiltIn(name.Namespace):
		name = im.claim(xmltree.Name{Local: owner.Local + "Type", Namespace: im.homeOf(t, owner)}, im.set)
	case !isTaken:
		im.taken[name] = t
	case !isShared:
		name = im.claim(name, im.set)
	}
	im.names[t] = name
	im.waiting = append(im.waiting, func() {
		if !isShared {
			im.declare(name.Namespace, func(im importer) { im.typeDeclaration(t, name) })
		}
		for _, derived := range t.Derived {
			im.publish(derived)
		}
	})
	return name
}

// homeOf chooses the namespace for a type that has no name.
func (im importer) homeOf(t *schema.Type, owner xmltree.Name) string {
	for leaf := range t.Content.Leaves {
		if leaf.Element != nil && im.namespaceOf(leaf.Element) != "" {
			return leaf.Element.Name.Namespace
		}
	}
	return cmp.Or(owner.Namespace, im.home)
}

// shapeOf returns a text that is equal for the copies of one type in several WSDLs.
func shapeOf(t *schema.Type) string {
	shape := fmt.Appendln(nil, t.Base.Name.Local)
	if t.Text != nil {
		shape = fmt.Appendln(shape, t.Text.Builtin, t.Text.Options)
	}
	if t.Array != nil {
		shape = fmt.Appendln(shape, t.Array.Item.Type.Name.Local)
	}
	for _, a := range t.Attributes {
		shape = fmt.Appendln(shape, a.Name.Local, a.Type.Name.Local)
	}
	for leaf := range t.Content.Leaves {
		if e := leaf.Element; e != nil {
			shape = fmt.Appendln(shape, e.Name.Namespace, e.Name.Local, e.Type.Name.Local, leaf.Optional, leaf.Repeated)
		}
	}
	return string(shape)
}

func (im importer) typeDeclaration(t *schema.Type, name xmltree.Name) {
	if !t.IsComplex {
		im.enumeration(im.referToSimpleBase(t), optionsOf(t), "name", name.Local)
		return
	}
	im.start("xs", "complexType", "name", name.Local)
	defer im.End()
	im.flag("abstract", t.Abstract && !im.encoded)
	im.flag("mixed", t.Mixed && t.Text == nil)
	switch {
	case t.DataSet:
		im.start("xs", "sequence")
		im.empty("xs", "any", "minOccurs", "0", "maxOccurs", "unbounded", "processContents", "skip")
		im.End()
	case t.Array != nil:
		im.start("xs", "sequence")
		im.element(&schema.Particle{Kind: schema.Single, Max: schema.Unbounded, Element: t.Array.Item})
		im.End()
	case t.Text != nil:
		im.textContent(t, name)
	case t.Base.Open:
		im.model(t, t.Content)
		im.attributes(t, nil)
	default:
		im.derivedContent(t, name)
	}
}

// textContent writes a restriction as an extension by nothing, since it could only add facets.
func (im importer) textContent(t *schema.Type, name xmltree.Name) {
	base := "xs:string"
	var inherited *schema.Type
	if t.Base.Text != nil {
		base = im.referTo(t.Base, name)
		inherited = t.Base
	}
	im.start("xs", "simpleContent")
	im.start("xs", "extension", "base", base)
	im.attributes(t, inherited)
	im.End()
	im.End()
}

func (im importer) derivedContent(t *schema.Type, name xmltree.Name) {
	tag := "restriction"
	var inherited *schema.Type
	if t.Method == schema.Extension {
		tag = "extension"
		inherited = t.Base
	}
	im.start("xs", "complexContent")
	im.start("xs", tag, "base", im.referTo(t.Base, name))
	im.model(t, t.Added)
	im.attributes(t, inherited)
	im.End()
	im.End()
}

// model writes the particle of a type, which may be nil.
func (im importer) model(t *schema.Type, p *schema.Particle) {
	if p == nil {
		return
	}
	// Toolkits take an all only where the standard does. Elsewhere it becomes a sequence.
	isOutOfPlace := func(part *schema.Particle) bool {
		_, isForeign := im.foreignName(part)
		return isForeign || part.Kind != schema.Single || part.Max > 1
	}
	if p.Kind == schema.All && t.Base.Open && len(t.Derived) == 0 && !slices.ContainsFunc(p.Parts, isOutOfPlace) {
		im.group("all", p)
	} else {
		im.particle(p)
	}
}

// attributes writes those that a type does not get from another, which may be nil.
func (im importer) attributes(t, inherited *schema.Type) {
	isInherited := map[xmltree.Name]bool{}
	if inherited != nil {
		for _, a := range inherited.Attributes {
			isInherited[a.Name] = true
		}
	}
	allowsOthers := t.AnyAttribute != nil
	for _, a := range t.Attributes {
		switch namespace := a.Name.Namespace; {
		case isInherited[a.Name], !xmltree.IsName(a.Name.Local):
		case schema.IsBuiltIn(namespace): // such as xml:lang, whose schema a client would have to fetch
			allowsOthers = true
		case namespace != "" && namespace != im.home:
			group := xmltree.Name{Local: a.Name.Local + "Group", Namespace: namespace}
			im.elsewhere("attributeGroup", group, func(im importer) { im.attribute(a) })
		default:
			im.attribute(a)
		}
	}
	if allowsOthers {
		im.empty("xs", "anyAttribute", "processContents", "lax")
	}
}

func (im importer) attribute(a *schema.Attribute) {
	im.start("xs", "attribute", "name", a.Name.Local)
	defer im.End()
	if a.Name.Namespace != "" {
		im.optional("form", "qualified")
	}
	if a.Required && a.Default == nil {
		im.optional("use", "required")
	}
	if a.Type.Text.Builtin != "QName" {
		im.optional("default", a.Default.Value())
	}
	im.setType(a.Type, a.Name)
}
