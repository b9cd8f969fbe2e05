package xmltree

import (
	"iter"
	"math"
	"strings"
	"sync"

	"github.com/antchfx/xmlquery"
)

// The types of the nodes that stand for a run of siblings, whose text is their Data. See Skim.
const (
	foldNode xmlquery.NodeType = 100 + iota
	// elementsFoldNode stands for just the elements of the run.
	elementsFoldNode
)

func isFold(n *Node) bool { return n.Type == foldNode || n.Type == elementsFoldNode }

// isFolded reports whether n is a fold, or an element with one somewhere in it.
func isFolded(n *Node) bool { return skimmedOf(n) != nil }

// skimmed is a document that has folds.
type skimmed struct {
	// marker is what its folded nodes are stamped with, in place of lease.
	marker lease
	lease  *lease
	text   string
	limits Limits
	root   *Node

	mu sync.Mutex
	// whole is nil until something has looked into the document. It then has, for the
	// offset of each folded node, the node that starts there in the whole tree.
	whole map[int]*Node
}

func newSkimmed(text string, limits Limits, borrowed *lease) *skimmed {
	s := &skimmed{text: text, limits: limits, lease: borrowed}
	s.marker.skimmed = s
	return s
}

func (s *skimmed) stamp() *xmlquery.ProcInstData { return s.marker.stamp() }

// skimmedOf returns nil unless n is folded.
func skimmedOf(n *Node) *skimmed {
	if n.ProcInst == nil || n.Type == xmlquery.ProcessingInstruction {
		return nil
	}
	return stampOf(n).skimmed
}

// inWhole returns the first node of the whole tree that a folded node stands for. That tree is
// built once, and charged to whoever has read the document.
func (s *skimmed) inWhole(folded *Node) (*Node, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whole == nil {
		document, err := read(s.text, s.limits, nil)
		if err != nil {
			return nil, err
		}
		s.whole = map[int]*Node{}
		s.match(s.root, document.Root)
	}
	return s.whole[Order(folded)], nil
}

// match pairs the folded nodes of the skeleton with those of the whole tree.
func (s *skimmed) match(folded, built *Node) {
	s.whole[Order(folded)] = built
	next := built.FirstChild
	for child := range Children(folded) {
		if !isFolded(child) {
			continue
		}
		for Order(next) < Order(child) {
			next = next.NextSibling
		}
		s.match(child, next)
	}
}

// appendBuilt adds to nodes all of the whole tree's that a folded node stands for.
func appendBuilt(nodes []*Node, folded *Node) ([]*Node, error) {
	first, err := skimmedOf(folded).inWhole(folded)
	if err != nil {
		return nil, err
	}
	if !isFold(folded) {
		return append(nodes, first), nil
	}
	for n := range runFrom(first, folded) {
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// runFrom yields the siblings that a fold stands for, given the first.
func runFrom(first, fold *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		end := Order(fold) + len(fold.Data)
		for n := first; n != nil && Order(n) < end; n = n.NextSibling {
			isLeftOut := fold.Type == elementsFoldNode && !IsElement(n)
			if !isLeftOut && !yield(n) {
				return
			}
		}
	}
}

// unfoldBriefly yields the nodes of a fold, which end with the loop. So going through a whole
// document in this way takes the memory of one fold.
func (s *Scopes) unfoldBriefly(fold *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		pool := new(Pool)
		defer pool.Release()
		s.unfold(fold, pool)(yield)
	}
}

// unfold reads a fold's text again. The pool may be nil.
func (s *Scopes) unfold(fold *Node, pool *Pool) iter.Seq[*Node] {
	source := skimmedOf(fold)
	scope := s.At(fold.Parent)
	holder := new(Node)
	r := reader{
		text:      source.text[:Order(fold)+len(fold.Data)],
		at:        Order(fold),
		limits:    Limits{Depth: math.MaxInt, Meter: Unmetered, Pool: pool},
		stamp:     source.lease.stamp(),
		open:      holder,
		bindings:  Bindings{unprefixed: scope.Lookup(""), outer: scope},
		nodesLeft: strings.Count(fold.Data, "<"),
	}
	for r.at < len(r.text) {
		if err := r.next(); err != nil {
			panic("xmltree: text that was checked cannot be read again: " + err.Error())
		}
	}
	for n := range Children(holder) {
		n.Parent = fold.Parent
	}
	return runFrom(holder.FirstChild, fold)
}
