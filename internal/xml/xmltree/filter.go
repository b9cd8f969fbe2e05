package xmltree

import "github.com/antchfx/xmlquery"

// Without returns a copy of f that lacks some of the nodes below its top. The copies have the
// Order and the namespaces of their originals, and are lent by p unless that is nil.
func (p *Pool) Without(f Fragment, isLeftOut func(*Node) bool, meter Meter) (Fragment, error) {
	if err := f.Pin(); err != nil {
		return Fragment{}, err
	}
	defer f.Unpin()
	nodes, err := f.Nodes(meter)
	if err != nil || len(nodes) == 0 {
		return f, err
	}

	b := p.NewBuilder(meter)
	b.covers = b.covers.join(f.list.lease) // the attributes are shared
	b.Note(f.Notes())
	for _, n := range nodes {
		top := b.copyWithout(n, isLeftOut)
		top.Parent = n.Parent // which is read only for its declarations
		b.place(top)
	}
	return b.Fragment()
}

func (b *Builder) copyWithout(n *Node, isLeftOut func(*Node) bool) *Node {
	clone := b.node(n.Type, n.Data)
	clone.Prefix = n.Prefix
	clone.NamespaceURI = n.NamespaceURI
	clone.Attr = n.Attr
	clone.LineNumber = Order(n) << plainBits
	if n.Type == xmlquery.ProcessingInstruction {
		clone.ProcInst = n.ProcInst
	}
	for child := n.FirstChild; child != nil && b.err == nil; child = child.NextSibling {
		if !isLeftOut(child) {
			appendChild(clone, b.copyWithout(child, isLeftOut))
		}
	}
	return clone
}
