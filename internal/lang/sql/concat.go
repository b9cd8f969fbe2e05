package sql

const arithmetic = "+ - * / % ||"

// concatenation turns a + beside a string into ||, as WSMED reads it. SQLite would
// add the strings as zeros, and silently find no rows.
type concatenation struct {
	*statement
	out tokens
	// joined marks both parentheses of a group whose content was rewritten.
	joined map[int]bool
}

// rewrite works on the tokens from first up to end, and reports whether it changed
// a chain that stands directly among them.
func (c *concatenation) rewrite(first, end int) (changed bool, err error) {
	ts := c.out
	for i := first; i < end; i = max(i, ts[i].closer) + 1 {
		if ts[i].closer == 0 {
			continue
		}
		inner, err := c.rewrite(i+1, ts[i].closer)
		if err != nil {
			return false, err
		}
		if inner && ts[i].is("(") && !ts.at(i-1).isName() && !ts[i+1].is("select with values") {
			c.joined[i], c.joined[ts[i].closer] = true, true
		}
	}
	for i := first; i < end; i = max(i, ts.at(i).closer) + 1 {
		var chain []int
		for ; i < end && ts[i].is(arithmetic) && ts.at(i-1).endsOperand(); i = ts.operandEnd(i+1) + 1 {
			chain = append(chain, i)
		}
		joined, err := c.join(chain)
		if changed = changed || joined; err != nil {
			return false, err
		}
	}
	return changed, nil
}

// join rewrites a chain of operators, if a + in it is beside a string.
func (c *concatenation) join(chain []int) (joined bool, err error) {
	ts := c.out
	isString := func(i int) bool { return ts.at(i).kind == literal || c.joined[i] }
	isTextColumn := func(i int) bool { return isText(c.columnAt(i).Type) }
	doubtful, betweenTexts := -1, -1
	for _, i := range chain {
		left, right := i-1, ts.operandEnd(i+1)
		switch {
		case ts[i].is("+") && (isString(i-1) || isString(i+1)):
			joined = true
		case ts[i].is("||"):
		case ts[i].is("+") && (isTextColumn(left) && (isTextColumn(right) || ts.at(right).kind == parameter) || ts[left].kind == parameter && isTextColumn(right)):
			betweenTexts = i
		default:
			doubtful = i
		}
	}
	if joined && doubtful >= 0 {
		return false, errorAt(ts[doubtful], "this %s is in a chain where + joins strings; join them with ||, and put arithmetic in parentheses", ts[doubtful].source)
	}
	if !joined && betweenTexts >= 0 {
		return false, errorAt(ts[betweenTexts], "this + has text on both sides; join them with ||, or add them with cast(... as numeric)")
	}
	for _, i := range chain {
		if joined {
			ts[i].source = "||"
		}
	}
	return joined, nil
}
