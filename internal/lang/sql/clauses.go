package sql

// shape is what the order of a statement's calls can depend on, and what else its words give away.
type shape struct {
	// nonMonotonic means that leaving out a view's rows can bring about calls, as with LEFT JOIN.
	nonMonotonic bool
	// mayEndEarly means that the statement may end without needing every call.
	mayEndEarly bool
	// compound means that a result column can come from several places, and so has no one type.
	compound bool
	// testsForEmpty means that it holds the empty string, so an empty parameter may be meant.
	testsForEmpty bool
}

const (
	aggregates = "avg count group_concat json_group_array json_group_object max min string_agg sum total"
	maxNesting = 100
)

// frame is the inside of a group: a pair of parentheses, or a CASE.
type frame struct {
	// opener is the index of its ( or CASE, and -1 for the whole statement.
	opener int
	// clause is the one that the frame has come to, and outer the one that it stands in.
	clause, outer string
	inSubquery    bool
	// inOwnOn means that the clause is an ON of this frame's own, which a comma ends.
	inOwnOn bool
}

// outline gives each token its depth, clause and parent, and each ( and CASE its closer.
func (ts tokens) outline() (s shape, err error) {
	stack := []frame{{opener: -1, outer: "from"}}
	for i := range ts {
		t := &ts[i]
		top := &stack[len(stack)-1]
		t.parent = top.opener
		if len(stack) > 1 && ts.endsGroup(i, top.opener) {
			ts[top.opener].closer = i
			stack = stack[:len(stack)-1]
			top = &stack[len(stack)-1]
		}
		// After a dot, even a keyword is a name.
		if !ts.at(i - 1).is(".") {
			top.advance(*t, ts.at(i-1), len(stack) > 1)
			s.note(ts, i, top)
		}
		t.depth = len(stack) - 1
		t.clause = top.clause

		if t.is("( case") {
			stack = append(stack, top.enter(ts, i))
			if len(stack) > maxNesting {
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

// endsGroup reports whether token i ends the group of an opener. END may also name a column.
func (ts tokens) endsGroup(i, opener int) bool {
	return ts[i].is(")") || ts[i].is("end") && ts[opener].is("case") && ts.at(i-1).endsOperand()
}

// enter returns the frame of the group that token i opens.
func (f *frame) enter(ts tokens, i int) frame {
	clause := f.clause
	// Among tables, a CASE or a list of arguments or columns must not pass for more tables.
	previous := ts.at(i - 1)
	holdsNoTables := ts[i].is("case") || previous.isName() || previous.is("using")
	if holdsNoTables && (clause == "from" || clause == "with") {
		clause = "arguments"
	}
	return frame{opener: i, clause: clause, outer: clause, inSubquery: f.inSubquery}
}

// advance moves the frame on to the clause that t starts, if it starts one.
func (f *frame) advance(t, previous token, nested bool) {
	switch {
	case t.is("from") && previous.is("distinct"):
		// IS DISTINCT FROM is an operator.
	case t.is("join"), t.is(",") && f.clause == "on" && f.inOwnOn:
		f.clause = "from"
	case t.is("with select values from on where group having window order limit"):
		f.clause = t.value
		f.inOwnOn = t.is("on")
		if nested && t.is("select values") {
			f.inSubquery = true
		}
	}
}

// note adds what token i, in the frame f, tells about the statement.
func (s *shape) note(ts tokens, i int, f *frame) {
	t := ts[i]
	next := ts.at(i + 1)
	startsExpression := t.is("select") && f.outer != "from" && f.outer != "with"

	summarises := f.inSubquery && (t.is("limit group over") || t.is(aggregates) && next.is("("))
	if t.is("left right full except") || startsExpression || summarises {
		s.nonMonotonic = true
	}
	takesFirstRow := startsExpression && !ts.at(f.opener-1).is("in") && !next.is(aggregates)
	if t.is("limit") || takesFirstRow {
		s.mayEndEarly = true
	}
	if t.kind == literal && t.value == "" {
		s.testsForEmpty = true
	}
	if t.is("union except intersect") {
		s.compound = true
	}
}

// endsOperand reports whether an operand can end with t, so that a + after it is no sign.
func (t token) endsOperand() bool {
	return t.isName() || t.kind == literal || t.kind == number || t.kind == parameter || t.is(")")
}

// nextSibling returns the index after token i, or after the whole group if it opens one.
func (ts tokens) nextSibling(i int) int { return max(i, ts.at(i).closer) + 1 }

// isSubquery reports whether the group that starts at token open holds a query.
func (ts tokens) isSubquery(open int) bool { return ts.at(open + 1).is("select with values") }

// operandEnd returns the index of the last token of the operand that starts at i.
func (ts tokens) operandEnd(i int) int {
	for ts.at(i).is("+ - ~") {
		i++
	}
	for ts.at(i + 1).is(".") {
		i += 2
	}
	isCall := ts.at(i).kind == word && !ts.at(i).is("case") && ts.at(i+1).is("(")
	if isCall {
		i++
	}
	return max(i, ts.at(i).closer)
}

// closes reports whether token i is the ) or END of its parent.
func (ts tokens) closes(i int) bool { return i > 0 && ts.at(ts.at(i).parent).closer == i }

// operandStart returns the index of the first token of the operand that ends at i.
func (ts tokens) operandStart(i int) int {
	if ts.closes(i) {
		i = ts[i].parent
		if ts[i].is("(") && ts.at(i-1).isName() { // a function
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
	i = ts.operandStart(i)
	for ts.at(i - 1).is(arithmetic) {
		i--
		if ts.at(i - 1).endsOperand() { // else the operator is a sign
			i = ts.operandStart(i - 1)
		}
	}
	return i
}
