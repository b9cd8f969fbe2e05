package xpath

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Index lists nodes by strings, as a key of XSLT does.
type Index struct {
	// The nodes of the ith value are nodes[starts[i]:starts[i+1]].
	numbers map[string]int32
	starts  []int32
	nodes   []Node

	// document, unless nil, is the one that the nodes are wanted in. moved has the lists that were.
	document *document
	moved    map[int32]NodeSet
}

// Under returns the index for another root of the same fragment. That one is for one goroutine.
func (x *Index) Under(root Node) *Index {
	return &Index{numbers: x.numbers, starts: x.starts, nodes: x.nodes, document: root.document, moved: map[int32]NodeSet{}}
}

// Find returns the nodes that have a value.
func (x *Index) Find(value string) NodeSet {
	i, exists := x.numbers[value]
	if !exists {
		return nil
	}
	end := x.starts[i+1]
	nodes := x.nodes[x.starts[i]:end:end]
	if x.document == nil {
		return nodes
	}
	if x.moved[i] == nil {
		moved := slices.Clone(nodes)
		for j := range moved {
			moved[j].document = x.document
		}
		x.moved[i] = moved
	}
	return x.moved[i]
}

// FindAll returns the nodes that have any of some values.
func (x *Index) FindAll(values []string) NodeSet {
	slices.Sort(values)
	var all NodeSet
	for _, value := range slices.Compact(values) {
		all = append(all, x.Find(value)...)
	}
	return InDocumentOrder(all)
}

// IndexBuilder takes nodes in document order.
type IndexBuilder struct {
	Meter xmltree.Meter

	numbers map[string]int32
	values  []indexedValue
	entries []indexEntry
}

type indexedValue struct {
	count     int32
	lastEntry int32
}

type indexEntry struct {
	node  Node
	value int32
}

// Has reports whether any node has been added under a value.
func (b *IndexBuilder) Has(value string) bool {
	_, exists := b.numbers[value]
	return exists
}

// Add lists a node under a value, once.
func (b *IndexBuilder) Add(value string, n Node) error {
	size := 4 * nodeSize
	number, exists := b.numbers[value]
	if !exists {
		if b.numbers == nil {
			b.numbers = map[string]int32{}
		}
		number = int32(len(b.values))
		b.numbers[value] = number
		b.values = append(b.values, indexedValue{})
		size += bucketSize + len(value)
	} else if b.entries[b.values[number].lastEntry].node == n {
		return nil
	}
	b.values[number].count++
	b.values[number].lastEntry = int32(len(b.entries))
	if len(b.entries) == cap(b.entries) {
		b.entries = slices.Grow(b.entries, max(len(b.entries), 64)) // append grows a long list by only a quarter
	}
	b.entries = append(b.entries, indexEntry{node: n, value: number})
	return b.Meter.Spend(size)
}

// Index puts all the lists into one array.
func (b *IndexBuilder) Index() *Index {
	x := &Index{numbers: b.numbers, starts: make([]int32, len(b.values)+1), nodes: make([]Node, len(b.entries))}
	for i, value := range b.values {
		x.starts[i+1] = x.starts[i] + value.count
	}
	for _, entry := range b.entries {
		left := &b.values[entry.value].count
		x.nodes[x.starts[entry.value+1]-*left] = entry.node
		*left--
	}
	return x
}

// Key is an xsl:key: the nodes that match a pattern are listed by the values of an expression.
type Key struct {
	Match []*Pattern
	Use   *Expr
}

// BuildIndex goes through a document once.
func (v *Evaluator) BuildIndex(root Node, keys []Key, meter xmltree.Meter) (*Index, error) {
	w := keyWalk{Evaluator: v, keys: keys, builder: IndexBuilder{Meter: meter}}
	for _, key := range keys {
		for _, alternative := range key.Match {
			kinds, _ := alternative.Matchable()
			for _, kind := range kinds {
				w.wanted[kind] = true
			}
		}
	}
	w.subtree(root)
	return w.builder.Index(), w.err
}

type keyWalk struct {
	*Evaluator
	keys    []Key
	wanted  [NodeKinds]bool
	builder IndexBuilder
	err     error
}

func (w *keyWalk) subtree(n Node) {
	if w.wanted[n.Kind()] {
		w.visit(n)
	}
	if w.wanted[AttributeNode] {
		walkAttributes(n, w.visit)
	}
	if !n.IsWhole() {
		for c, ok := n.child(forwards); ok && w.err == nil; c, ok = c.sibling(forwards) {
			w.subtree(c)
		}
		return
	}
	for c := n.tree.FirstChild; c != nil && w.err == nil; c = c.NextSibling {
		if xmltree.IsElement(c) || w.wanted[kindOfType(c.Type)] {
			w.subtree(n.at(c))
		}
	}
}

func (w *keyWalk) visit(n Node) bool {
	for _, key := range w.keys {
		for _, alternative := range key.Match {
			matches, err := w.Matches(alternative, n)
			if matches && err == nil {
				err = w.addUses(key.Use, n)
			}
			if err != nil {
				w.err = err
				return false
			}
		}
	}
	return true
}

func (w *keyWalk) addUses(use *Expr, n Node) error {
	outer := w.enter(use, n)
	e := &w.e
	add := func(value string) {
		if err := w.builder.Add(value, n); err != nil {
			e.fail(err)
		}
	}
	at := focus{node: n, position: 1, size: 1}
	if text, nodes, isOne := e.texts(use.root, at); isOne {
		add(text)
	} else {
		e.each(nodes, add)
	}
	e.proceed()
	return w.leave(outer)
}

// texts evaluates t as one string, unless it is a node-set that has not just one node.
func (e *evaluation) texts(t term, f focus) (text string, nodes NodeSet, isOne bool) {
	if only, isFound := e.firstOf(t, f.node, true); isFound {
		return e.text(only), nil, true
	}
	value := t.eval(e, f)
	if nodes, isNodes := value.(NodeSet); isNodes && len(nodes) != 1 {
		return "", nodes, false
	}
	return value.String(), nil, true
}

// lookUp is a call of an [Extension] that has an Index.
func (c *call) lookUp(e *evaluation, f focus) NodeSet {
	name := c.arguments[0].eval(e, f)
	text, nodes, isOne := e.texts(c.arguments[1], f)
	if !e.proceed() {
		return nil
	}
	x, err := c.function.index(e.frame, f.node, name)
	switch {
	case err != nil:
		e.fail(err)
		return nil
	case isOne:
		return x.Find(text)
	case len(nodes) == 0:
		return nil
	}
	return e.remember(&c.site, nodes, []Value{name, e.listOf(f.node.Root())}, func() Value {
		var values []string
		e.each(nodes, func(text string) { values = append(values, text) })
		found := x.FindAll(values)
		e.work += len(found)
		return found
	}).(NodeSet)
}
