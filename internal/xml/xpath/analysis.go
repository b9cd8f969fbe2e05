package xpath

import (
	"slices"
)

// needs says which parts of the focus a term reads, beside the document.
type needs uint8

const (
	needsNode needs = 1 << iota
	needsPosition
	needsSize
)

// needsOf leaves out a term's predicates, since each has a focus of its own.
func needsOf(t term) needs {
	switch t := t.(type) {
	case *path:
		if t.start == nil {
			return needsNode
		}
		return needsOf(t.start)
	case *filter:
		return needsOf(t.set)
	case *negation:
		return needsOf(t.operand)
	case *binary:
		return needsOf(t.left) | needsOf(t.right)
	case *call:
		all := t.function.needs
		for _, argument := range t.arguments {
			all |= needsOf(argument)
		}
		return all
	}
	return 0
}

// readsDocument reports whether t may look at the document of the context node.
func readsDocument(t term) bool {
	return needsOf(t)&needsNode != 0 || readsOf(t).root || callsCurrent(t)
}

func callsCurrent(t term) bool {
	return isCallOf("current", t) || slices.ContainsFunc(partsOf(t), callsCurrent)
}

// reads is what terms depend on beside their focus, counting their predicates too.
type reads struct {
	slots []int // of variables
	root  bool
	// volatile means current(), which differs in each round, or a host's function, which may.
	volatile bool
}

func readsOf(terms ...term) (r reads) {
	r.add(terms...)
	return r
}

func (r *reads) add(terms ...term) {
	for _, t := range terms {
		switch t := t.(type) {
		case rootTerm:
			r.root = true
		case *variable:
			if !slices.Contains(r.slots, t.slot) {
				r.slots = append(r.slots, t.slot)
			}
		case *call:
			r.volatile = r.volatile || t.function.volatile
			r.root = r.root || t.function.readsRoot
		}
		r.add(partsOf(t)...)
	}
}

// isFixed reports whether the terms always have the same value at the same focus.
func (r reads) isFixed() bool { return len(r.slots) == 0 && !r.volatile }

// partsOf returns the terms directly inside t.
func partsOf(t term) (parts []term) {
	switch t := t.(type) {
	case *path:
		if t.start != nil {
			parts = append(parts, t.start)
		}
		for _, s := range t.steps {
			parts = append(parts, s.filters...)
			parts = append(parts, s.positional...)
		}
	case *filter:
		parts = append([]term{t.set}, t.predicates...)
	case *negation:
		parts = []term{t.operand}
	case *binary:
		parts = []term{t.left, t.right}
	case *call:
		parts = t.arguments
	case *invariant:
		parts = []term{t.inner}
	}
	return parts
}

// operandsOf returns a, b and c for "a and b and c". Any other term is its own sole operand.
func operandsOf(operator string, t term) []term {
	if b, is := t.(*binary); is && b.operator == operator {
		return append(operandsOf(operator, b.left), operandsOf(operator, b.right)...)
	}
	return []term{t}
}

// areDisjoint reports whether the paths of a union end in names other than that of one more path.
func areDisjoint(union, other term) bool {
	name := finalName(other)
	mayOverlap := func(t term) bool { return finalName(t) == "" || finalName(t) == name }
	return name != "" && !slices.ContainsFunc(operandsOf("|", union), mayOverlap)
}

// finalName returns the local name of all the nodes that t selects, or "" if that is not known.
func finalName(t term) string {
	if p, is := t.(*path); is && len(p.steps) > 0 {
		return p.steps[len(p.steps)-1].test.local
	}
	return ""
}

func isCallOf(name string, t term) bool {
	c, is := t.(*call)
	return is && c.name == name
}

// WithoutTextOrder returns x with <, > and their like as failures between two texts. XPath 1.0
// compares those as numbers, and later versions as strings. It reports false if x is sure to have such a comparison.
func (x *Expr) WithoutTextOrder() (_ *Expr, isPossible bool) {
	strict := *x
	strict.ordersNoText = true
	return &strict, !ordersText(x.root)
}

// IsNumber reports whether the value is sure to be one.
func (x *Expr) IsNumber() bool { return kindOf(x.root) == KindNumber }

func ordersText(t term) bool {
	if b, is := t.(*binary); is && b.orders() && (kindOf(b.left) == KindString || kindOf(b.right) == KindString) {
		return true
	}
	return slices.ContainsFunc(partsOf(t), ordersText)
}

func (b *binary) orders() bool { return b.operator[0] == '<' || b.operator[0] == '>' }

// Kind is the type of a value, as far as it is known before a run.
type Kind uint8

// The kinds.
const (
	KindUnknown Kind = iota
	KindString
	KindNumber
	KindBoolean
	KindNodeSet
)

func kindOf(t term) Kind {
	switch t := t.(type) {
	case *constant:
		if isNumber(t.value) {
			return KindNumber
		}
		return KindString
	case *path, *filter, rootTerm:
		return KindNodeSet
	case *negation:
		return KindNumber
	case *invariant:
		return kindOf(t.inner)
	case *call:
		return t.function.result
	case *binary:
		switch t.operator {
		case "|":
			return KindNodeSet
		case "+", "-", "*", "div", "mod":
			return KindNumber
		}
		return KindBoolean
	}
	return KindUnknown
}

// addPredicate files a predicate by whether position matters to it. Once one does,
// the later ones must wait for it.
func (s *step) addPredicate(predicate term) {
	if len(s.positional) == 0 {
		if !dependsOnPosition(predicate) {
			s.filters = append(s.filters, predicate)
			return
		}
		s.limit = highestPosition(predicate)
	}
	s.positional = append(s.positional, predicate)
}

// dependsOnPosition allows for [n] meaning [position() = n] whenever n is a number.
func dependsOnPosition(predicate term) bool {
	kind := kindOf(predicate)
	return kind == KindNumber || kind == KindUnknown || needsOf(predicate)&(needsPosition|needsSize) != 0
}

// highestPosition returns 3 for [3], [position() = 3] and [position() <= 3], and
// 0 where it knows of no bound.
func highestPosition(predicate term) int {
	if b, is := predicate.(*binary); is && b.boundsPosition() {
		predicate = b.right
	}
	c, isConstant := predicate.(*constant)
	if !isConstant {
		return 0
	}
	if bound := c.value.Number(); bound >= 1 && bound < 1e9 {
		return int(bound)
	}
	return 0
}

// boundsPosition reports whether b can be true only where position() is at most its right side.
func (b *binary) boundsPosition() bool {
	if !isCallOf("position", b.left) {
		return false
	}
	return b.operator == "=" || b.operator == "<" || b.operator == "<="
}

// addStep reads //a as /descendant::a where that selects the same nodes, which
// saves listing every node on the way.
func (p *path) addStep(s *step) {
	if s.axis == self && s.isAnyNode() {
		return // "." goes nowhere
	}
	last := len(p.steps) - 1
	if last >= 0 && p.steps[last].isDoubleSlash() && s.axis == child && len(s.positional) == 0 {
		s.axis = descendant
		p.steps = p.steps[:last]
	}
	s.plan()
	p.steps = append(p.steps, s)
}

// isDoubleSlash reports whether s is descendant-or-self::node(), which "//" stands for.
func (s *step) isDoubleSlash() bool { return s.axis == descendantOrSelf && s.isAnyNode() }

// isAnyNode reports whether s takes all the nodes on its axis.
func (s *step) isAnyNode() bool {
	return s.test == (nodeTest{}) && len(s.filters) == 0 && len(s.positional) == 0
}
