package soap

import "github.com/weft/weft/internal/xml/xmltree"

// rewriter copies XML with other content in some of its elements. It shares all that has none of those in it.
type rewriter struct {
	*xmltree.Builder
	isChosen func(element *xmltree.Node) bool
	// fill is called for a chosen element once its copy is open, and has its attributes. It may call copy.
	fill func(element *xmltree.Node)
	// keeps, unless nil, says which attributes a chosen element keeps.
	keeps func(xmltree.Attr) bool

	// changed has true for the chosen elements, and false for their ancestors.
	changed map[*xmltree.Node]bool
}

func (r *rewriter) rewrite(xml xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	nodes, err := xml.Nodes(meter)
	if err != nil {
		return xml, err
	}
	r.changed = map[*xmltree.Node]bool{}
	for _, n := range nodes {
		r.survey(n)
	}
	if len(r.changed) == 0 {
		return xml, nil
	}
	r.Builder = xmltree.NewBuilder(meter)
	for _, n := range nodes {
		r.copy(n)
	}
	return r.Fragment()
}

// survey reports whether n is chosen, or holds an element that is.
func (r *rewriter) survey(n *xmltree.Node) (changes bool) {
	if !xmltree.IsElement(n) {
		return false
	}
	for child := range xmltree.Elements(n) {
		changes = r.survey(child) || changes
	}
	isChosen := r.isChosen(n)
	if changes || isChosen {
		r.changed[n] = isChosen
	}
	return changes || isChosen
}

func (r *rewriter) copy(n *xmltree.Node) {
	isChosen, changes := r.changed[n]
	if !changes {
		r.Share(n)
		return
	}
	r.Start(xmltree.NameOf(n))
	defer r.End()
	r.CopyDeclarations(n)
	for _, a := range n.Attr {
		if !isChosen || r.keeps == nil || r.keeps(a) {
			r.CopyAttr(n, a)
		}
	}
	if isChosen {
		r.fill(n)
		return
	}
	for child := range xmltree.Children(n) {
		r.copy(child)
	}
}
