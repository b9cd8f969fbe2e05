package xpath

// needs says which parts of the focus a term reads, beside the document.
type needs uint8

const (
	needsNode needs = 1 << iota
	needsPosition
)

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

// kind is a term's type, as far as it is known before it runs.
type kind uint8

const (
	kindUnknown kind = iota
	kindString
	kindNumber
	kindBoolean
	kindNodeSet
)

func kindOf(t term) kind {
	switch t := t.(type) {
	case *constant:
		if _, is := t.value.(Number); is {
			return kindNumber
		}
		return kindString
	case *path, *filter, rootTerm:
		return kindNodeSet
	case *negation:
		return kindNumber
	case *invariant:
		return kindOf(t.inner)
	case *call:
		return t.function.result
	case *binary:
		switch t.operator {
		case "|":
			return kindNodeSet
		case "+", "-", "*", "div", "mod":
			return kindNumber
		}
		return kindBoolean
	}
	return kindUnknown
}

// addPredicate files a predicate by whether position matters to it.
func (s *step) addPredicate(predicate term) {
	kind := kindOf(predicate)
	if len(s.ranked) == 0 && kind != kindNumber && kind != kindUnknown && needsOf(predicate)&needsPosition == 0 {
		s.filters = append(s.filters, predicate)
		return
	}
	if len(s.ranked) == 0 {
		s.enough = highestPosition(predicate)
	}
	s.ranked = append(s.ranked, predicate)
}

// highestPosition returns 3 for [3], [position() = 3] and [position() <= 3], and
// 0 where it knows of no bound.
func highestPosition(predicate term) int {
	if b, is := predicate.(*binary); is && (b.operator == "=" || b.operator == "<" || b.operator == "<=") {
		if c, is := b.left.(*call); is && c.name == "position" {
			predicate = b.right
		}
	}
	if c, is := predicate.(*constant); is && c.value.Number() >= 1 && c.value.Number() < 1e9 {
		return int(c.value.Number())
	}
	return 0
}

// addStep reads //a as /descendant::a where that selects the same nodes, which
// saves listing every node on the way.
func (p *path) addStep(s *step) {
	if n := len(p.steps); n > 0 && s.axis == child && len(s.ranked) == 0 {
		last := p.steps[n-1]
		if last.axis == descendantOrSelf && last.test == (nodeTest{}) && len(last.filters)+len(last.ranked) == 0 {
			s.axis, p.steps = descendant, p.steps[:n-1]
		}
	}
	p.steps = append(p.steps, s)
}

// invariant is a part of a predicate that has the same value for every node of
// a document, and so is worked out once.
type invariant struct{ inner term }

type memoKey struct {
	term     *invariant
	document *document
}

type memo struct {
	value  Value
	digest *digest
}

func (i *invariant) eval(e *evaluation, f focus) Value { return i.memo(e, f).value }

func (i *invariant) memo(e *evaluation, f focus) *memo {
	key := memoKey{i, f.node.document}
	m := e.memos[key]
	if m == nil {
		m = &memo{value: i.inner.eval(e, f)}
		if e.memos == nil {
			e.memos = map[memoKey]*memo{}
		}
		e.memos[key] = m
	}
	return m
}
