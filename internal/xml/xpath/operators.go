package xpath

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
)

// The terms that are neither paths nor calls.
type (
	constant struct{ value Value }
	variable struct {
		name string
		slot int
	}
	negation struct{ operand term }
	binary   struct {
		operator    string
		left, right term
		isDisjoint  bool // of a union, if no node can be on both sides
		// comparesIdentities means generate-id(a) = generate-id(b), which needs no strings.
		comparesIdentities bool
		site
	}
)

func (c *constant) eval(*evaluation, focus) Value { return c.value }

func (v *variable) eval(e *evaluation, _ focus) Value {
	value := e.frame.Variable(v.slot)
	if value == nil {
		return e.failf("$%s has no value: %w", v.name, ErrUnset)
	}
	if nodes, is := value.(NodeSet); is && len(nodes) > 0 && nodes[0].isReleased() {
		return e.fail(xmltree.ErrReleased)
	}
	return value
}

func (n *negation) eval(e *evaluation, f focus) Value {
	return e.numeric(n.operand.eval(e, f)).negated().value()
}

func (b *binary) eval(e *evaluation, f focus) Value {
	// These two evaluate their right side only if they must.
	switch b.operator {
	case "or":
		return Boolean(e.holds(b.left, f) || e.holds(b.right, f))
	case "and":
		return Boolean(e.holds(b.left, f) && e.holds(b.right, f))
	case "|":
		return e.nodes(b, f, "|")
	}
	if b.comparesIdentities {
		return Boolean(e.identity(b.left, f) == e.identity(b.right, f))
	}

	left := b.left.eval(e, f)
	right := b.right.eval(e, f)
	switch b.operator {
	case "+", "-", "*", "div", "mod":
		return e.calculate(b.operator, e.numeric(left), e.numeric(right)).value()
	}
	if e.expr.ordersNoText && b.orders() && isText(left) && isText(right) {
		return e.failf("XSLT 1.0 orders two texts as numbers, and later versions as strings; use number(), or say version 1.0")
	}
	return Boolean(b.compare(e, f, left, right))
}

func isText(value Value) bool {
	nodes, _ := value.(NodeSet)
	_, isString := value.(String)
	return isString || len(nodes) > 0
}

func isIdentity(t term) bool {
	c, is := t.(*call)
	return is && c.function.isIdentity
}

// identity returns the node that such a call would give a string for, or the zero Node.
func (e *evaluation) identity(t term, f focus) Node {
	c := t.(*call)
	if first, isFound := e.firstOf(c.arguments[0], f.node, false); isFound {
		return first
	}
	if nodes := e.nodes(c.arguments[0], f, c.name); len(nodes) > 0 {
		return nodes[0]
	}
	return Node{}
}

// union is "|".
func (b *binary) union(e *evaluation, left, right NodeSet) NodeSet {
	if len(left) == 0 || len(right) == 0 || len(left)+len(right) < e.few {
		return e.unite(left, right)
	}
	return e.remember(&b.site, left, []Value{right}, func() Value { return e.unite(left, right) }).(NodeSet)
}

// unite returns the nodes of all the sets. If only one has any, it is not copied.
func (e *evaluation) unite(sets ...NodeSet) NodeSet {
	sets = slices.DeleteFunc(sets, func(s NodeSet) bool { return len(s) == 0 })
	if len(sets) == 1 {
		return sets[0]
	}
	all := slices.Concat(sets...)
	e.work += len(all)
	return InDocumentOrder(all)
}

// count returns the size of a node-set.
func (e *evaluation) count(t term, f focus) int {
	if b, is := t.(*binary); is && b.operator == "|" {
		return b.countUnion(e, f)
	}
	return len(e.nodes(t, f, "count()"))
}

// countUnion avoids making the union. count(. | $set) is how XPath 1.0 asks whether a node is in a set.
func (b *binary) countUnion(e *evaluation, f focus) int {
	if b.isDisjoint {
		return e.count(b.left, f) + e.count(b.right, f)
	}
	shorter := e.nodes(b.left, f, "|")
	longer := e.nodes(b.right, f, "|")
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	if len(shorter) >= e.few || len(longer) < e.few {
		return len(b.union(e, shorter, longer))
	}
	count := len(longer)
	for _, n := range shorter {
		if !longer.Contains(n) {
			count++
		}
	}
	return count
}

// each visits the string value of every node, unless the evaluation fails first.
func (e *evaluation) each(nodes NodeSet, visit func(string)) {
	for _, n := range nodes {
		if !e.proceed() {
			return
		}
		visit(e.text(n))
	}
}

// some reports whether the string value of any node passes.
func (e *evaluation) some(nodes NodeSet, passes func(string) bool) bool {
	for _, n := range nodes {
		if !e.proceed() {
			break
		}
		if passes(e.text(n)) {
			return true
		}
	}
	return false
}
