package wsdl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// importer writes the types of an imported operation into the WSDL of a route. They keep their names,
// derivations and content models, because replies have those. Of the facets, only enumerations are kept.
type importer struct {
	publisher
	set *schema.Set
	// encoded makes every element optional, nillable and of no namespace. See [Origin.Literal].
	encoded bool
}

// importedInputs writes the type of a request element.
func (p publisher) importedInputs(o *Origin, fields []service.Field) {
	m := &o.op.input
	im := importer{publisher: p, set: o.op.set, encoded: m.encoded}
	content := m.wrapper.Type.Content
	p.start("xs", "complexType")
	defer p.End()
	p.start("xs", "sequence")
	defer p.End()
	if content != nil && content.HasManyOrders() {
		im.particle(inputModel(content, fields))
		fields = slices.DeleteFunc(slices.Clone(fields), func(f service.Field) bool { return content.Declared(f.Name) != nil })
	}
	for _, field := range fields {
		declared := cmp.Or(content.Declared(field.Name), m.header(field.Name))
		if declared == nil || field.Type == service.Binary {
			p.field(field, true)
			continue
		}
		p.startField(field, true)
		im.setType(declared.Type, declared.Name)
		p.End()
	}
}

// inputModel returns a content model with only the elements that are inputs, and those in no namespace.
func inputModel(p *schema.Particle, fields []service.Field) *schema.Particle {
	model := &schema.Particle{Kind: p.Kind, Min: p.Min, Max: p.Max, Wildcard: p.Wildcard}
	if e := p.Element; e != nil {
		if jsonxml.FieldNamed(fields, e.Name.Local) == nil {
			return sequenceOf(nil, 0)
		}
		model.Element = &schema.Element{Name: xmltree.Name{Local: e.Name.Local}, Type: e.Type, Nillable: e.Nillable}
	}
	for _, part := range p.Parts {
		model.Parts = append(model.Parts, inputModel(part, fields))
	}
	return model
}

// importedOutputs gives a response element its type. If its children have a namespace, the type must be in that.
func (p publisher) importedOutputs(op Operation) {
	im := importer{publisher: p, set: op.Origin.op.set, encoded: op.Origin.op.output.encoded}
	model := replyModel(op.Origin.op.output.wrapper.Type)
	write := func(im importer, attributes ...string) {
		im.start("xs", "complexType", attributes...)
		im.start("xs", "sequence")
		im.parts(model)
		for _, field := range op.Origin.otherOutputs(op.Signature.Outputs) {
			im.field(field, false)
		}
		im.End()
		im.End()
	}
	for leaf := range model.Leaves {
		if leaf.Element != nil && im.namespaceOf(leaf.Element) != "" {
			name := p.claim(xmltree.Name{Local: op.Name + "Reply", Namespace: leaf.Element.Name.Namespace}, im.set)
			im.declare(name.Namespace, func(im importer) { write(im, "name", name.Local) })
			p.optional("type", p.refer(name))
			return
		}
	}
	write(im)
}

// replyModel returns that of the contents which come from a wrapper: its attributes, its children, and
// those that its subtypes add.
func replyModel(wrapper *schema.Type) *schema.Particle {
	var attributes []*schema.Element
	added := &schema.Particle{Kind: schema.Choice, Max: schema.Unbounded}
	isListed := map[string]bool{}
	isNew := func(name string) bool {
		wasListed := isListed[name]
		isListed[name] = true
		return !wasListed && wrapper.Content.Declared(name) == nil
	}
	for _, t := range append([]*schema.Type{wrapper}, descendantsOf(wrapper)...) {
		for _, a := range t.Attributes {
			if isNew(a.Name.Local) {
				attributes = append(attributes, &schema.Element{Name: xmltree.Name{Local: a.Name.Local}, Type: a.Type})
			}
		}
		for leaf := range t.Added.Leaves {
			if leaf.Element != nil && isNew(leaf.Element.Name.Local) {
				added.Parts = append(added.Parts, &schema.Particle{Kind: schema.Single, Min: 1, Max: 1, Element: leaf.Element})
			}
		}
	}
	model := sequenceOf(attributes, 0)
	if wrapper.Content != nil {
		model.Parts = append(model.Parts, wrapper.Content)
	}
	if len(added.Parts) > 0 {
		model.Parts = append(model.Parts, added)
	}
	return model
}

func (im importer) declare(namespace string, write func(importer)) {
	im.publisher.declare(namespace, func(p publisher) { write(importer{publisher: p, set: im.set, encoded: im.encoded}) })
}

// elsewhere writes something in a named group of another namespace's schema, and refers to that. A
// schema cannot itself declare an element or an attribute in any namespace but its own.
func (im importer) elsewhere(tag string, wanted xmltree.Name, write func(importer)) {
	name := im.claim(wanted, im.set)
	im.declare(name.Namespace, func(im importer) {
		im.start("xs", tag, "name", name.Local)
		write(im)
		im.End()
	})
	im.empty("xs", tag, "ref", im.refer(name))
}

func (im importer) namespaceOf(e *schema.Element) string {
	if im.encoded {
		return ""
	}
	return e.Name.Namespace
}

var groupTags = map[schema.Kind]string{schema.Sequence: "sequence", schema.Choice: "choice", schema.All: "sequence"}

// parts writes those of a sequence. Toolkits give an operation plain parameters only if no other is nested in it.
func (im importer) parts(sequence *schema.Particle) {
	for _, part := range sequence.Parts {
		if groupTags[part.Kind] == "sequence" && part.Min == 1 && part.Max == 1 {
			im.parts(part)
		} else {
			im.particle(part)
		}
	}
}

func (im importer) particle(p *schema.Particle) {
	if foreign, isForeign := im.foreignName(p); isForeign {
		im.elsewhere("group", foreign, func(im importer) {
			im.start("xs", "sequence")
			im.particle(p)
			im.End()
		})
		return
	}
	switch p.Kind {
	case schema.Single:
		im.element(p)
	case schema.Any:
		im.wildcard(p)
	default:
		im.group(groupTags[p.Kind], p)
	}
}

// foreignName returns a name in the namespace whose schema must declare a leaf, if that is not this one.
func (im importer) foreignName(p *schema.Particle) (name xmltree.Name, isForeign bool) {
	switch {
	case p.Element != nil:
		name = xmltree.Name{Local: p.Element.Name.Local + "Group", Namespace: im.namespaceOf(p.Element)}
	case p.Wildcard != nil && p.Wildcard.Except && len(p.Wildcard.Namespaces) > 0: // it is ##other
		name = xmltree.Name{Local: "otherGroup", Namespace: p.Wildcard.Namespaces[0]}
	}
	return name, name.Namespace != "" && name.Namespace != im.home
}

func (im importer) group(tag string, p *schema.Particle) {
	im.start("xs", tag)
	im.counts(p.Min, p.Max)
	if tag == "sequence" {
		im.parts(p)
	} else {
		for _, part := range p.Parts {
			im.particle(part)
		}
	}
	im.End()
}

// counts writes large ones as unbounded, since toolkits write counts out.
func (im importer) counts(least, most int) {
	if least != 1 {
		im.optional("minOccurs", strconv.Itoa(min(least, largestCount)))
	}
	if most > largestCount {
		im.optional("maxOccurs", "unbounded")
	} else if most != 1 {
		im.optional("maxOccurs", strconv.Itoa(most))
	}
}

const largestCount = 100

func (im importer) element(p *schema.Particle) {
	e := p.Element
	if e.Abstract || e.Type == attached || !xmltree.IsName(e.Name.Local) {
		return
	}
	im.start("xs", "element", "name", e.Name.Local)
	defer im.End()
	if im.namespaceOf(e) != "" {
		im.optional("form", "qualified")
	}
	least := p.Min
	if im.encoded {
		least = 0
	}
	im.counts(least, p.Max)
	im.flag("nillable", e.Nillable || im.encoded)
	if e.Type.Text != nil && e.Type.Text.Builtin != "QName" {
		im.optional("default", e.Default.Value())
	}
	im.setType(e.Type, e.Name)
}

// wildcard is never strict, as the elements that it lets in are not published.
func (im importer) wildcard(p *schema.Particle) {
	w := p.Wildcard
	im.start("xs", "any", "processContents", "lax")
	defer im.End()
	im.counts(p.Min, p.Max)
	var namespaces []string
	for _, namespace := range w.Namespaces {
		namespaces = append(namespaces, cmp.Or(namespace, "##local"))
	}
	if !w.Except {
		im.optional("namespace", strings.Join(namespaces, " "))
	} else if len(namespaces) > 0 {
		im.optional("namespace", "##other")
	}
}
