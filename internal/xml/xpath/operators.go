package xpath

import (
	"math"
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
	}
)

func (c *constant) eval(*evaluation, focus) Value { return c.value }

func (v *variable) eval(e *evaluation, _ focus) Value {
	value := e.frame.Variable(v.slot)
	if value == nil {
		return e.failf("$%s has no value: the instruction that sets it did not run", v.name)
	}
	if nodes, is := value.(NodeSet); is && len(nodes) > 0 && nodes[0].isReleased() {
		return e.fail(xmltree.ErrReleased)
	}
	return value
}

func (n *negation) eval(e *evaluation, f focus) Value { return Number(-n.operand.eval(e, f).Number()) }

func (b *binary) eval(e *evaluation, f focus) Value {
	// These two evaluate their right side only if they must.
	switch b.operator {
	case "or":
		return Boolean(e.holds(b.left, f) || e.holds(b.right, f))
	case "and":
		return Boolean(e.holds(b.left, f) && e.holds(b.right, f))
	}

	left := b.left.eval(e, f)
	right := b.right.eval(e, f)
	switch b.operator {
	case "|":
		return inDocumentOrder(slices.Concat(e.nodeSet(left, "|"), e.nodeSet(right, "|")))
	case "+":
		return Number(left.Number() + right.Number())
	case "-":
		return Number(left.Number() - right.Number())
	case "*":
		return Number(left.Number() * right.Number())
	case "div":
		return Number(left.Number() / right.Number())
	case "mod":
		return Number(math.Mod(left.Number(), right.Number()))
	}
	return Boolean(b.compare(e, f, left, right))
}

// compare follows section 3.4 of XPath 1.0: a comparison with a node-set is true
// if it is true of any one of the nodes.
func (b *binary) compare(e *evaluation, f focus, left, right Value) bool {
	leftSet, leftIsSet := left.(NodeSet)
	rightSet, rightIsSet := right.(NodeSet)
	_, leftIsBoolean := left.(Boolean)
	_, rightIsBoolean := right.(Boolean)
	switch {
	case leftIsSet && rightIsSet:
		return b.compareSets(e, f, leftSet, rightSet)
	case leftIsSet && rightIsBoolean, leftIsBoolean && rightIsSet:
		return b.compareAtoms(Boolean(left.Boolean()), Boolean(right.Boolean()))
	case leftIsSet:
		return e.some(leftSet, func(text string) bool {
			return b.compareAtoms(String(text), right)
		})
	case rightIsSet:
		return e.some(rightSet, func(text string) bool {
			return b.compareAtoms(left, String(text))
		})
	}
	return b.compareAtoms(left, right)
}

// compareAtoms compares two values of which neither is a node-set.
func (b *binary) compareAtoms(left, right Value) bool {
	switch b.operator {
	case "=":
		return equal(left, right)
	case "!=":
		return !equal(left, right)
	}
	return b.compareNumbers(left.Number(), right.Number())
}

func (b *binary) compareNumbers(left, right float64) bool {
	switch b.operator {
	case "<":
		return left < right
	case "<=":
		return left <= right
	case ">":
		return left > right
	}
	return left >= right
}

// equal compares as booleans if either side is one, else as numbers if either is one, else as strings.
func equal(left, right Value) bool {
	switch {
	case either[Boolean](left, right):
		return left.Boolean() == right.Boolean()
	case either[Number](left, right):
		return left.Number() == right.Number()
	}
	return left.String() == right.String()
}

func either[T Value](left, right Value) bool {
	_, leftIs := left.(T)
	_, rightIs := right.(T)
	return leftIs || rightIs
}

// digest is what comparisons need to know of a node-set.
type digest struct {
	texts           map[string]bool
	least, greatest float64 // of the texts that are numbers; NaN if none is
}

func (d *digest) add(text string) {
	d.texts[text] = true
	number := String(text).Number()
	if number < d.least || math.IsNaN(d.least) {
		d.least = number
	}
	if number > d.greatest || math.IsNaN(d.greatest) {
		d.greatest = number
	}
}

// compareSets digests one side, so that it costs the sum of the sizes and not
// their product.
func (b *binary) compareSets(e *evaluation, f focus, left, right NodeSet) bool {
	if len(right) == 1 && len(left) == 1 {
		return b.compareAtoms(String(left.String()), String(right.String()))
	}

	// The digest of an invariant is remembered, so that is the better side to take.
	var d *digest
	var others NodeSet
	_, leftIsDigested := b.left.(*invariant)
	if leftIsDigested {
		d = e.digest(b.left, f, left)
		others = right
	} else {
		d = e.digest(b.right, f, right)
		others = left
	}
	return e.some(others, func(text string) bool {
		switch b.operator {
		case "=":
			return d.texts[text]
		case "!=":
			return len(d.texts) > 1 || len(d.texts) == 1 && !d.texts[text]
		}
		number := String(text).Number()
		if leftIsDigested {
			return b.compareNumbers(d.least, number) || b.compareNumbers(d.greatest, number)
		}
		return b.compareNumbers(number, d.least) || b.compareNumbers(number, d.greatest)
	})
}

// digest returns the digest of nodes, which are the value of source.
func (e *evaluation) digest(source term, f focus, nodes NodeSet) *digest {
	known := &memo{}
	if i, is := source.(*invariant); is {
		known = i.memo(e, f)
	}
	if known.digest == nil {
		known.digest = &digest{texts: make(map[string]bool, len(nodes)), least: math.NaN(), greatest: math.NaN()}
		e.each(nodes, known.digest.add)
	}
	return known.digest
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
