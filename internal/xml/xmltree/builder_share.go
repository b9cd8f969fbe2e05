package xmltree

// Share adds a node of a finished tree without copying it.
func (b *Builder) Share(n *Node) {
	if !IsText(n) { // of which only the string is taken
		b.covers = b.covers.join(leaseOf(n))
	}
	b.share(n)
}

// share is Share for a node whose lease the caller has noted.
func (b *Builder) share(n *Node) {
	if IsText(n) {
		b.Text(n.Data)
		return
	}
	b.flush()
	if b.open == nil {
		b.folded = b.folded || isFolded(n)
		b.place(n)
		return
	}
	// A node has only one parent, so a link stands for it under the open element.
	link := b.node(linkNode, "")
	link.FirstChild = n
	b.markLinked(b.nodes[len(b.nodes)-1])
	b.place(link)
}

// ShareChildren adds the children of an element of a finished tree.
func (b *Builder) ShareChildren(parent *Node) {
	for n := parent.FirstChild; n != nil && b.err == nil; n = n.NextSibling {
		b.Share(n)
	}
}

// Append adds the nodes of a fragment without copying them. What is built then
// ends when f does. If f is released already, the Builder fails with ErrReleased.
func (b *Builder) Append(f Fragment) {
	if err := f.Pin(); err != nil {
		b.fail(err)
		return
	}
	defer f.Unpin()
	b.Note(f.Notes())
	for _, n := range f.raw() {
		if b.err != nil {
			return
		}
		if !IsText(n) {
			b.covers = b.covers.join(f.list.lease)
		}
		b.share(n)
		if f.list.linked[n] {
			b.markLinked(n)
		}
	}
}

// markLinked notes that n has links below it, so that Fragment.Nodes must copy it.
func (b *Builder) markLinked(n *Node) {
	if b.linked == nil {
		b.linked = map[*Node]bool{}
	}
	b.linked[n] = true
}

// Wrap returns one element that holds f.
func Wrap(name Name, f Fragment, meter Meter) (Fragment, error) {
	b := NewBuilder(meter)
	b.Start(name)
	b.Append(f)
	b.End()
	return b.Fragment()
}
