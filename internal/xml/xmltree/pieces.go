package xmltree

import "github.com/antchfx/xmlquery"

// Pieces is a fragment laid out for a reader that would rather follow links than have
// [Fragment.Nodes] copy all that they lead to.
type Pieces struct {
	// Nodes are in document order. Each is a whole subtree, or an element whose children are pieces.
	Nodes []*Node
	// Joints say how they stand to each other. The first is the fragment's own, and the rest go with Nodes.
	Joints []Joint
}

// Joint has indexes into Pieces.Nodes, or NoPiece.
type Joint struct {
	Parent, Previous, Next int32
	// These are NoPiece for a whole subtree, whose children are its own.
	First, Last int32
}

// NoPiece is also the parent of a piece at the top.
const NoPiece = -1

// Of returns the joint of a piece, or for NoPiece the fragment's.
func (p *Pieces) Of(piece int32) *Joint { return &p.Joints[piece+1] }

// Pieces takes an element apart if it may have links below it. The pieces are good only as long as f is.
func (f Fragment) Pieces(meter Meter) (*Pieces, error) {
	if err := f.Pin(); err != nil {
		return nil, err
	}
	defer f.Unpin()
	p := &Pieces{Joints: []Joint{{First: NoPiece, Last: NoPiece}}}
	for _, n := range f.raw() {
		if err := p.add(NoPiece, n, f.list.linked[n], meter); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Pieces) add(parent int32, n *Node, mayHaveLinks bool, meter Meter) error {
	switch {
	case n.Type == linkNode:
		return p.add(parent, n.FirstChild, !isParsed(n.FirstChild), meter)
	case isFolded(n):
		built, err := appendBuilt(nil, n)
		for i := 0; i < len(built) && err == nil; i++ {
			err = p.add(parent, built[i], false, meter)
		}
		return err
	}

	own := int32(len(p.Nodes))
	previous := p.Of(parent).Last
	p.Nodes = append(p.Nodes, n)
	p.Joints = append(p.Joints, Joint{Parent: parent, Previous: previous, Next: NoPiece, First: NoPiece, Last: NoPiece})
	p.Of(parent).Last = own
	if previous == NoPiece {
		p.Of(parent).First = own
	} else {
		p.Of(previous).Next = own
	}

	err := meter.Spend(2 * listEntrySize)
	for child := n.FirstChild; mayHaveLinks && child != nil && err == nil; child = child.NextSibling {
		err = p.add(own, child, true, meter)
	}
	return err
}

// isParsed reports whether n is under a document node, as no built node is.
func isParsed(n *Node) bool {
	for n.Parent != nil {
		n = n.Parent
	}
	return n.Type == xmlquery.DocumentNode
}
