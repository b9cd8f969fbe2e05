package xpath

import "github.com/antchfx/xmlquery"

// Pattern is one alternative of an XSLT pattern. A node is matched against it from the last
// step to the first.
type Pattern struct {
	expr *Expr
	// anchor is what the first step must stand under: nil, the root, or a call of id() or key().
	anchor term
	steps  []patternStep
}

type patternStep struct {
	*step
	// afterDoubleSlash means that what comes before may be any ancestor, and not just the parent.
	afterDoubleSlash bool
}

// CompilePattern parses a pattern into its alternatives, with the names of [CompileStandard].
// Its error is a [*SyntaxError].
func CompilePattern(source string, names Names) ([]*Pattern, error) {
	p := parser{scanner: scanner{source: source}, names: names, isStandard: true}
	alternatives := []*Pattern{p.pattern()}
	for p.take("|") {
		alternatives = append(alternatives, p.pattern())
	}
	if p.rest() != "" {
		p.expected("/, [ or | in a pattern")
	}
	if p.err != nil {
		return nil, p.err
	}
	return alternatives, nil
}

func (p *parser) pattern() *Pattern {
	p.terms = 1 // the alternatives are not nested, so each has the limit to itself
	t := &Pattern{anchor: p.anchor()}
	if t.anchor == nil {
		t.steps = append(t.steps, patternStep{step: p.patternStep()})
	}
	if _, isRoot := t.anchor.(rootTerm); isRoot && !p.sees("//") {
		p.take("/")
		if !p.seesStep() {
			t.expr = p.expr(rootTerm{})
			return t
		}
		t.steps = append(t.steps, patternStep{step: p.patternStep()})
	}
	for p.sees("/") {
		isDouble := p.take("//")
		if !isDouble {
			p.take("/")
		}
		t.steps = append(t.steps, patternStep{step: p.patternStep(), afterDoubleSlash: isDouble})
	}
	t.expr = p.expr(rootTerm{})
	return t
}

// anchor takes a call, but leaves a slash.
func (p *parser) anchor() term {
	if p.sees("/") {
		return rootTerm{}
	}
	start := p.at
	primary := p.primary()
	if primary != nil && !isCallOf("id", primary) && !isCallOf("key", primary) {
		p.failAt(start, "a pattern must start with a name, /, id() or key()")
	}
	return primary
}

func (p *parser) patternStep() *step {
	p.skipSpace()
	start := p.at
	p.terms++
	if p.terms > maxTerms {
		p.failAt(start, "the pattern has more than %d terms", maxTerms)
	}
	s := p.step()
	if s.axis != child && s.axis != attribute {
		p.failAt(start, "a pattern may use only the child and attribute axes, except in a predicate")
	}
	s.plan()
	return s
}

// ForbidTextOrder is [Expr.WithoutTextOrder] for a pattern that is not yet in use.
func (t *Pattern) ForbidTextOrder() (isPossible bool) {
	t.expr.ordersNoText = true
	whole := &path{}
	for _, s := range t.steps {
		whole.steps = append(whole.steps, s.step)
	}
	return !ordersText(whole)
}

// Priority returns the one that XSLT gives a rule by default.
func (t *Pattern) Priority() float64 {
	if t.anchor != nil || len(t.steps) > 1 || t.steps[0].bare != nil {
		return 0.5
	}
	switch test := t.steps[0].test; {
	case test.local != "":
		return 0
	case test.kind == xmlquery.ElementNode && !test.anyNamespace:
		return -0.25
	}
	return -0.5
}

// Matchable returns the kinds of node that the pattern can match, and their local name if
// they must all have one.
func (t *Pattern) Matchable() (kinds []NodeKind, local string) {
	if len(t.steps) == 0 {
		if _, isRoot := t.anchor.(rootTerm); isRoot {
			return []NodeKind{RootNode}, ""
		}
		return []NodeKind{RootNode, ElementNode, AttributeNode, TextNode, CommentNode, InstructionNode}, ""
	}
	switch last := t.steps[len(t.steps)-1]; {
	case last.axis == attribute:
		return []NodeKind{AttributeNode}, last.test.local
	case last.test.kind == xmlquery.DocumentNode:
		return []NodeKind{ElementNode, TextNode, CommentNode, InstructionNode}, ""
	default:
		return []NodeKind{kindOfType(last.test.kind)}, last.test.local
	}
}

// Matches reports whether a node matches a pattern.
func (v *Evaluator) Matches(t *Pattern, n Node) (bool, error) {
	last := len(t.steps) - 1
	if last >= 0 && !t.steps[last].mayHave(n) {
		return false, nil
	}
	if last == 0 && t.anchor == nil && t.steps[0].bare == nil {
		return true, nil // a name alone
	}
	outer := v.enter(t.expr, n)
	outcome := t.match(&v.e, last, n)
	return outcome == matched, v.leave(outer)
}

type matchOutcome int

const (
	matched matchOutcome = iota
	notHere
	// notHereOrAbove keeps a//b//c from trying every combination of ancestors.
	notHereOrAbove
)

// match tests n against the steps up to the ith.
func (t *Pattern) match(e *evaluation, i int, n Node) matchOutcome {
	if i < 0 {
		if t.isAnchor(e, n) {
			return matched
		}
		return notHere
	}
	s := t.steps[i]
	if !s.mayHave(n) || !s.has(e, n) {
		return notHere
	}
	above, hasParent := n.Parent()
	if !s.afterDoubleSlash {
		return t.match(e, i-1, above)
	}
	for ; hasParent && e.proceed(); above, hasParent = above.Parent() {
		if outcome := t.match(e, i-1, above); outcome != notHere {
			return outcome
		}
	}
	return notHereOrAbove
}

func (t *Pattern) isAnchor(e *evaluation, n Node) bool {
	switch t.anchor.(type) {
	case nil:
		return true
	case rootTerm:
		return n.tree == nil
	}
	return e.nodes(t.anchor, focus{node: n}, "a pattern").Contains(n)
}

// mayHave reports whether n is on the step's axis from its parent, and passes the node test.
func (s patternStep) mayHave(n Node) bool {
	if s.axis == attribute {
		return n.part > 0 && s.test.matches(n, attribute)
	}
	return n.part == 0 && n.tree != nil && s.test.matchesTree(n.tree)
}

// has tests the predicates. Where position matters it takes the whole step, whose result the
// cache keeps for the siblings.
func (s patternStep) has(e *evaluation, n Node) bool {
	if !e.allHold(s.filters, n) {
		return false
	}
	if len(s.positional) == 0 {
		return true
	}
	above, _ := n.Parent()
	return s.take(e, origin{nodes: NodeSet{above}, flat: true}, false).Contains(n)
}
