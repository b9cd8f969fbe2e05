package wsdl

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// pending is the children of a value that have not been written yet. The schema decides
// their order, so they are taken by name.
type pending struct {
	owner  *xmltree.Node
	byName map[string][]*xmltree.Node
	left   int // how many byName holds
	// hasLists means that they come from JSON, which keeps those of one name together whatever their order.
	hasLists bool
	// strangers are those of them that are for a wildcard.
	strangers []*xmltree.Node
}

// pendingIn lists the children of a value, but for those that stand for xsi:type and xsi:nil.
func pendingIn(value *xmltree.Node) *pending {
	p := &pending{owner: value, byName: map[string][]*xmltree.Node{}}
	for n := range xmltree.Elements(value) {
		if n.Data != typeChild && n.Data != nilChild {
			p.byName[n.Data] = append(p.byName[n.Data], n)
			p.left++
			p.hasLists = p.hasLists || inputs.StartsList(n)
		}
	}
	return p
}

// take removes the first child of that name. It returns nil if there is none left.
func (p *pending) take(name string) *xmltree.Node {
	waiting := p.byName[name]
	if len(waiting) == 0 {
		return nil
	}
	p.byName[name] = waiting[1:]
	p.left--
	return waiting[0]
}

// next returns the child that take would.
func (p *pending) next(leaf schema.Leaf) *xmltree.Node {
	if leaf.Element == nil || len(p.byName[leaf.Element.Name.Local]) == 0 {
		return nil
	}
	return p.byName[leaf.Element.Name.Local][0]
}

// takeLabels returns the name and the type of a file, which JSON gives as children.
func (p *pending) takeLabels() types.File {
	file := types.FileAt(p.owner, "")
	file.Name = cmp.Or(xmltree.Text(p.take(jsonxml.ElementName("@filename"))), file.Name)
	file.ContentType = cmp.Or(xmltree.Text(p.take(jsonxml.ElementName("@content-type"))), file.ContentType)
	return file
}

// attribute returns one that the value itself has.
func (p *pending) attribute(name string) (string, bool) {
	for _, a := range p.owner.Attr {
		_, isXmlns := xmltree.Declares(a)
		if a.Name.Local == name && !isXmlns && a.NamespaceURI != xmltree.NamespaceXSI {
			return a.Value, true
		}
	}
	return "", false
}

// text takes the value's own text, whether it is given bare or as a #text child.
func (p *pending) text() string {
	var text strings.Builder
	text.WriteString(xmltree.Text(p.take(textChild)))
	for n := range xmltree.Children(p.owner) {
		if xmltree.IsText(n) {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

// offer is what comes next for each of a particle's elements.
type offer struct {
	// nulls are those that the schema allows, and blanks those that only mean that there is no element.
	values, nulls, blanks int
	// first is the place of the earliest that is not a blank.
	first int
}

func (o offer) elements() int { return o.values + o.nulls }

func (p *pending) offerFor(particle *schema.Particle) offer {
	o := offer{first: math.MaxInt}
	for leaf := range particle.Leaves {
		switch n := p.next(leaf); {
		case n == nil:
		case !xmltree.IsNil(n):
			o.values++
			o.first = min(o.first, xmltree.Order(n))
		case leaf.Element.Nillable:
			o.nulls++
			o.first = min(o.first, xmltree.Order(n))
		default:
			o.blanks++
		}
	}
	return o
}

// dropNulls takes what comes next for each of a particle's elements, if it is a null and is chosen.
func (p *pending) dropNulls(particle *schema.Particle, isChosen func(*schema.Element) bool) {
	var names []string
	for leaf := range particle.Leaves {
		if n := p.next(leaf); n != nil && xmltree.IsNil(n) && isChosen(leaf.Element) {
			names = append(names, n.Data)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p.take(name)
	}
}

// waiting returns the children that are left for a group, in the order in which they were given.
func (p *pending) waiting(group *schema.Particle) (nodes []*xmltree.Node) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(namesIn(group)))) {
		nodes = append(nodes, p.byName[name]...)
	}
	if group.HasWildcard() {
		nodes = append(nodes, p.strangers...)
	}
	slices.SortFunc(nodes, func(a, b *xmltree.Node) int { return cmp.Compare(xmltree.Order(a), xmltree.Order(b)) })
	return nodes
}

// findStrangers lists the children that are left and that a model has no element for.
func (p *pending) findStrangers(whole *schema.Particle) {
	for n := range xmltree.Elements(p.owner) {
		if len(p.byName[n.Data]) > 0 && whole.Declared(n.Data) == nil {
			p.strangers = append(p.strangers, n)
		}
	}
}
