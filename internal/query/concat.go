package query

import "github.com/weft/weft/service"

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
	isText := func(i int) bool {
		t := c.columnAt(i).Type
		return t == service.String || t == service.Date || t == service.DateTime
	}
	doubtful := -1
	for _, i := range chain {
		switch {
		case ts[i].is("+") && (isString(i-1) || isString(i+1)):
			joined = true
		case ts[i].is("||"), ts[i].is("+") && isText(i-1) && isText(ts.operandEnd(i+1)):
		default:
			doubtful = i
		}
	}
	if joined && doubtful >= 0 {
		return false, errorAt(ts[doubtful], "this %s is in a chain where + joins strings; join them with ||, and put arithmetic in parentheses", ts[doubtful].source)
	}
	for _, i := range chain {
		if joined {
			ts[i].source = "||"
		}
	}
	return joined, nil
}
