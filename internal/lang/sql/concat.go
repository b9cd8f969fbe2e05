package sql

// arithmetic is the operators that make a chain, such as a + b * c.
const arithmetic = "+ - * / % ||"

// concatenation turns a + beside a string into ||, as WSMED reads it. SQLite would
// add the strings as zeros, and silently find no rows.
type concatenation struct {
	*statement
	// out is the copy of the tokens that it changes.
	out tokens
	// joined marks both parentheses of a group whose content was rewritten, and so is a string.
	joined map[int]bool
}

// rewrite works on the tokens from first up to end, and reports whether it changed
// a chain that stands directly among them.
func (c *concatenation) rewrite(first, end int) (changed bool, err error) {
	if err := c.rewriteGroups(first, end); err != nil {
		return false, err
	}
	ts := c.out
	i := first
	for i < end {
		var chain []int
		for i < end && ts[i].is(arithmetic) && ts.at(i-1).endsOperand() {
			chain = append(chain, i)
			i = ts.operandEnd(i+1) + 1
		}
		joined, err := c.join(chain)
		if err != nil {
			return false, err
		}
		changed = changed || joined
		i = ts.nextSibling(i)
	}
	return changed, nil
}

// rewriteGroups rewrites the inside of each group from first up to end.
func (c *concatenation) rewriteGroups(first, end int) error {
	ts := c.out
	for i := first; i < end; i = ts.nextSibling(i) {
		closer := ts[i].closer
		if closer == 0 {
			continue
		}
		changed, err := c.rewrite(i+1, closer)
		if err != nil {
			return err
		}
		// A function or a subquery may give a number, whatever is inside it.
		if changed && ts[i].is("(") && !ts.at(i-1).isName() && !ts.isSubquery(i) {
			c.joined[i] = true
			c.joined[closer] = true
		}
	}
	return nil
}

// join rewrites a chain of operators, if a + in it is beside a string. It refuses a chain
// whose meaning it would have to guess.
func (c *concatenation) join(chain []int) (joined bool, err error) {
	ts := c.out
	doubtful := -1
	betweenTexts := -1
	for _, i := range chain {
		switch {
		case ts[i].is("+") && (c.isString(i-1) || c.isString(i+1)):
			joined = true
		case ts[i].is("||"):
		case ts[i].is("+") && c.isBetweenTexts(i):
			betweenTexts = i
		default:
			doubtful = i
		}
	}

	if !joined {
		if betweenTexts >= 0 {
			return false, errorAt(ts[betweenTexts],
				"this + has text on both sides; join them with ||, or add them with cast(... as numeric)")
		}
		return false, nil
	}
	if doubtful >= 0 {
		return false, errorAt(ts[doubtful],
			"this %s is in a chain where + joins strings; join them with ||, and put arithmetic in parentheses",
			ts[doubtful].source)
	}
	for _, i := range chain {
		ts[i].source = "||"
	}
	return true, nil
}

// isString reports whether token i is a string, or a parenthesis of a group that has been found to be one.
func (c *concatenation) isString(i int) bool { return c.out.at(i).kind == literal || c.joined[i] }

// isBetweenTexts reports whether operator i has a text column on one side, and another or a
// parameter on the other.
func (c *concatenation) isBetweenTexts(i int) bool {
	left := i - 1
	right := c.out.operandEnd(i + 1)
	if isText(c.columnAt(left).Type) {
		return isText(c.columnAt(right).Type) || c.out.at(right).kind == parameter
	}
	return c.out[left].kind == parameter && isText(c.columnAt(right).Type)
}
