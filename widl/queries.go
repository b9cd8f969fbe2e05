package widl

import (
	"errors"
	"strings"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/source"
)

// queryAttributes returns the names of the attributes of e that say where on a page to look.
func (e element) queryAttributes() (given []string) {
	for _, name := range []string{"REFERENCE", "REF", "XPATH", "CSS"} {
		if e.get(name).Given() {
			given = append(given, name)
		}
	}
	return given
}

// query compiles whichever one of the query attributes an element has.
func (c *compiler) query(e element, named regions) page.Query {
	given := e.queryAttributes()
	if len(given) != 1 {
		c.Errorf(e.node, "%s needs exactly one of REFERENCE, XPATH and CSS", e.node.Data)
		return nil
	}
	v := e.get(given[0])
	switch given[0] {
	case "XPATH":
		query, err := page.ParseXPath(v.Text, isInRecord(e.node))
		return c.checkQuery(v, query, err)
	case "CSS":
		query, err := page.ParseCSS(v.Text)
		return c.checkQuery(v, query, err)
	default:
		query, err := page.ParseQuery(v.Text, named, isInRecord(e.node))
		return c.checkQuery(v, query, err)
	}
}

// reference compiles an object reference, or a selector after css: or xpath:. It returns nil for an absent attribute.
func (c *compiler) reference(v source.Value, named regions) page.Query {
	if !v.Given() {
		return nil
	}
	query, err := page.ParseQuery(v.Text, named, false)
	return c.checkQuery(v, query, err)
}

// checkQuery takes the result of parsing v. It returns nil after reporting an error.
func (c *compiler) checkQuery(v source.Value, query page.Query, err error) page.Query {
	if err == nil {
		return query
	}
	offset := 0
	if syntax, is := errors.AsType[*page.SyntaxError](err); is {
		offset = syntax.Offset
	}
	c.ValueErrorf(v, offset, "%s: %v", strings.ToUpper(v.Name()), err)
	return nil
}
