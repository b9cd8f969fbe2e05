package xmltree

// A tree takes 10 to 15 times the size of its text, which is wasted on a message that is
// only passed on. So Skim builds a skeleton: the large elements, and between them folds,
// each of which stands for a run of small ones. fold.go reads a fold again when it is needed.
const (
	// skimFrom is the size below which a tree is cheaper than reading the text twice.
	skimFrom = 256 << 10
	// foldSize is the most text that one fold stands for.
	foldSize = 16 << 10
)

// Skim checks all of a document as Parse does, but leaves most of a large one unbuilt. Its
// Fragment behaves like any other, and builds the rest if something asks for its Nodes.
//
// Code that walks down from Root sees only the elements that keep has asked for, and some
// others. It may read their names and attributes, and hand them to [Of], [Inside],
// [ElementsInside] and [Builder.Share]. For anything more, it must first call [Document.Built].
//
// Keep may be nil. It is given each element of a large document as that ends.
func Skim(data []byte, label string, limits Limits, keep func(element *Node) bool) (*Document, error) {
	text, err := decode(data, label)
	if err != nil {
		return nil, err
	}
	if len(text) < skimFrom {
		return ParseString(text, limits)
	}
	text = normalizeLineEnds(text)
	limits = limits.OrDefault()
	if isCopy(text, data) {
		if err := limits.Meter.Spend(len(text)); err != nil {
			return nil, err
		}
	}
	return read(text, limits, &skimmer{keep: keep, foldSize: foldSize})
}

// skimmer folds elements as a reader closes them, and gives their nodes to the next ones.
type skimmer struct {
	keep     func(*Node) bool
	foldSize int
	source   *skimmed
	// spare is a list of nodes, linked by NextSibling.
	spare *Node
	// lastKept is the offset of the latest element that was not folded.
	lastKept int
}

// node returns an empty node, which may have room in its Attr.
func (s *skimmer) node(meter Meter) (*Node, error) {
	n := s.spare
	if n == nil {
		return new(Node), meter.Spend(nodeSize)
	}
	s.spare = n.NextSibling
	*n = Node{Attr: n.Attr[:0]}
	return n, nil
}

// keepAttributes gives n a copy of attrs.
func (s *skimmer) keepAttributes(n *Node, attrs []Attr, meter Meter) error {
	room := cap(n.Attr)
	n.Attr = append(n.Attr, attrs...)
	return meter.Spend((cap(n.Attr) - room) * attrSize)
}

// closed is told of each element that r has just read to its end.
func (s *skimmer) closed(r *reader, n *Node) {
	parent := n.Parent
	if !s.stays(n, r.at) {
		// The stamp is how isFolded knows that there is a fold in it.
		parent.ProcInst = s.source.stamp()
		s.fold(r, n)
		return
	}
	s.lastKept = Order(n)
	if isFolded(n) && IsElement(parent) {
		parent.ProcInst = s.source.stamp()
	}
}

// stays reports whether an element that ends at an offset is a part of the skeleton.
func (s *skimmer) stays(n *Node, end int) bool {
	start := Order(n)
	isWanted := s.keep != nil && s.keep(n)
	isRoot := !IsElement(n.Parent)
	holdsKept := s.lastKept > start
	// What comes first, such as the header of a message, is the likeliest to be looked into.
	isEarly := start < 2*s.foldSize
	return isWanted || isRoot || holdsKept || isEarly || end-start >= s.foldSize
}

// fold adds n, the last child so far, to the fold before it, or else makes it a new fold. So a
// fold begins and ends with an element, and its text never has to be joined to a neighbour's.
func (s *skimmer) fold(r *reader, n *Node) {
	s.recycle(n, n.FirstChild)

	fold := n.PrevSibling
	for fold != nil && !IsElement(fold) && fold.Type != foldNode {
		fold = fold.PrevSibling
	}
	if fold != nil && fold.Type == foldNode && r.at-Order(fold) < s.foldSize {
		s.recycle(n.Parent, fold.NextSibling)
	} else {
		fold = n
		fold.Type = foldNode
		fold.Attr = fold.Attr[:0]
		fold.ProcInst = s.source.stamp()
	}

	start := Order(fold)
	fold.Data = r.text[start:r.at]
	fold.LineNumber = start << plainBits // its Order and plainLength; see plainBits
	if r.respelled < start && len(fold.Data) <= maxPlain {
		fold.LineNumber |= len(fold.Data)
	}
}

// recycle takes from parent a child, which may be nil, and all that follow it.
func (s *skimmer) recycle(parent, first *Node) {
	if first == nil {
		return
	}
	last := parent.LastChild
	parent.LastChild = first.PrevSibling
	if first.PrevSibling == nil {
		parent.FirstChild = nil
	} else {
		first.PrevSibling.NextSibling = nil
	}
	last.NextSibling = s.spare
	s.spare = first
}
