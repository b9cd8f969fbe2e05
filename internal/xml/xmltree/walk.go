package xmltree

import "github.com/antchfx/xmlquery"

// Visitor is told of a fragment's elements and text, in document order. An error ends the walk.
type Visitor interface {
	// Start may read the element's name, its attributes and its Order. It may keep strings, but not the node.
	Start(element *Node, scope *Scope) error
	Text(text string)
	End() error
}

// MarkupVisitor is a Visitor that is told of comments and processing instructions too.
type MarkupVisitor interface {
	Visitor
	Comment(text string)
	Instruction(target, text string)
}

// Walk goes through all of f. Unlike Nodes, it copies nothing and keeps nothing of what was
// skimmed, so it takes the same little memory for a document of any size.
func (f Fragment) Walk(v Visitor) error {
	if err := f.Pin(); err != nil {
		return err
	}
	defer f.Unpin()
	w := walker{visitor: v}
	w.markup, _ = v.(MarkupVisitor)
	for _, n := range f.raw() {
		if err := w.node(n, w.scopes.At(n.Parent)); err != nil {
			return err
		}
	}
	return nil
}

type walker struct {
	visitor Visitor
	markup  MarkupVisitor // nil if the visitor is none
	// scopes is asked only about nodes that outlast the walk, which those of a fold do not.
	scopes Scopes
}

func (w *walker) node(n *Node, outer *Scope) error {
	switch n.Type {
	case xmlquery.ElementNode:
		return w.element(n, outer.Inside(n))
	case xmlquery.TextNode:
		w.visitor.Text(n.Data)
	case xmlquery.CommentNode:
		if w.markup != nil {
			w.markup.Comment(n.Data)
		}
	case xmlquery.ProcessingInstruction:
		if w.markup != nil {
			w.markup.Instruction(n.Data, n.ProcInst.Inst)
		}
	case linkNode:
		return w.node(n.FirstChild, w.scopes.At(n.FirstChild.Parent))
	case foldNode, elementsFoldNode:
		return w.fold(n, outer)
	}
	return nil
}

func (w *walker) element(n *Node, scope *Scope) error {
	if err := w.visitor.Start(n, scope); err != nil {
		return err
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if err := w.node(child, scope); err != nil {
			return err
		}
	}
	return w.visitor.End()
}

func (w *walker) fold(fold *Node, outer *Scope) error {
	for n := range w.scopes.unfoldBriefly(fold) {
		if err := w.node(n, outer); err != nil {
			return err
		}
	}
	return nil
}
