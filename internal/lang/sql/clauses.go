package sql

// shape is what the order of a statement's calls can depend on.
type shape struct {
	// erratic: leaving out a view's rows can bring about calls, as with LEFT JOIN.
	erratic bool
	// limited: the statement may end without needing every call.
	limited bool
	// compound: a result column can come from several places, and so has no one type.
	compound bool
	// testsForEmpty: it holds the empty string, so an empty parameter may be meant.
	testsForEmpty bool
}

const (
	aggregates = "avg count group_concat json_group_array json_group_object max min string_agg sum total"
	maxNesting = 100
)

// frame is the inside of a pair of parentheses, or of a CASE.
type frame struct {
	opener        int
	clause, outer string
	inSubquery    bool
	// joins: the clause is an ON of this frame's own, which a comma ends.
	joins bool
}

// outline gives each token its depth, clause and parent, and each ( and CASE its closer.
func (ts tokens) outline() (s shape, err error) {
	stack := []frame{{opener: -1, outer: "from"}}
	for i := range ts {
		t, top := &ts[i], &stack[len(stack)-1]
		t.parent = top.opener
		if len(stack) > 1 && (t.is(")") || t.is("end") && ts[top.opener].is("case") && ts.at(i-1).endsOperand()) {
			ts[top.opener].closer, stack = i, stack[:len(stack)-1]
			top = &stack[len(stack)-1]
		}
		if !ts.at(i - 1).is(".") {
			top.advance(*t, ts.at(i-1), len(stack) > 1)
			s.note(ts, i, top)
		}
		t.depth, t.clause = len(stack)-1, top.clause
		if t.is("( case") {
			inner := frame{opener: i, clause: top.clause, outer: top.clause, inSubquery: top.inSubquery}
			if (t.is("case") || ts.at(i-1).isName() || ts.at(i-1).is("using")) && (top.clause == "from" || top.clause == "with") {
				inner.clause, inner.outer = "arguments", "arguments"
			}
			if stack = append(stack, inner); len(stack) > maxNesting {
				return s, errorAt(*t, "the statement nests more than %d deep", maxNesting)
			}
		}
	}
	if len(stack) > 1 {
		open := ts[stack[len(stack)-1].opener]
		return s, errorAt(open, "this %s is never closed", open.source)
	}
	return s, nil
}

func (f *frame) advance(t, previous token, nested bool) {
	switch {
	case t.is("from") && previous.is("distinct"):
	case t.is("join"), t.is(",") && f.clause == "on" && f.joins:
		f.clause = "from"
	case t.is("with select values from on where group having window order limit"):
		f.clause, f.joins = t.value, t.is("on")
		f.inSubquery = f.inSubquery || nested && t.is("select values")
	}
}

func (s *shape) note(ts tokens, i int, f *frame) {
	t, next := ts[i], ts.at(i+1)
	inExpression := f.outer != "from" && f.outer != "with"
	s.erratic = s.erratic || t.is("left right full except") || t.is("select") && inExpression ||
		f.inSubquery && (t.is("limit group over") || t.is(aggregates) && next.is("("))
	takesFirstRow := t.is("select") && inExpression && !ts.at(f.opener-1).is("in") && !next.is(aggregates)
	s.limited = s.limited || t.is("limit") || takesFirstRow
	s.testsForEmpty = s.testsForEmpty || t.kind == literal && t.value == ""
	s.compound = s.compound || t.is("union except intersect")
}

func (t token) endsOperand() bool {
	return t.isName() || t.kind == literal || t.kind == number || t.kind == parameter || t.is(")")
}

// operandEnd returns the index of the last token of the operand that starts at i.
func (ts tokens) operandEnd(i int) int {
	for ts.at(i).is("+ - ~") {
		i++
	}
	for ts.at(i + 1).is(".") {
		i += 2
	}
	if ts.at(i).kind == word && !ts.at(i).is("case") && ts.at(i+1).is("(") {
		i++
	}
	return max(i, ts.at(i).closer)
}

// closes reports whether token i is the ) or END of its parent.
func (ts tokens) closes(i int) bool { return i > 0 && ts.at(ts.at(i).parent).closer == i }

// operandStart returns the index of the first token of the operand that ends at i.
func (ts tokens) operandStart(i int) int {
	if ts.closes(i) {
		if i = ts[i].parent; ts[i].is("(") && ts.at(i-1).isName() {
			i--
		}
	}
	for ts.at(i - 1).is(".") {
		i -= 2
	}
	return i
}

// chainStart is operandStart for a whole chain of arithmetic.
func (ts tokens) chainStart(i int) int {
	for i = ts.operandStart(i); ts.at(i - 1).is(arithmetic); {
		if i--; ts.at(i - 1).endsOperand() {
			i = ts.operandStart(i - 1)
		}
	}
	return i
}
