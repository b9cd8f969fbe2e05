package widl

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// These apply where MAXPAGES is absent, and where a Retry condition and its service both lack RETRIES.
const (
	defaultMaxPages = 20
	defaultRetries  = 3
)

// binding is an output binding: how to tell what kind of page came, and what to take from it.
type binding struct {
	node       *xmltree.Node
	conditions []condition
	variables  []*variable
	next       page.Query // the link to the next page, or nil
	maxPages   int
	rebind     *binding // tried if a variable cannot be found
}

// These are the kinds of condition. A page must meet every Success condition, and none of the others.
const (
	onSuccess = "Success"
	onFailure = "Failure"
	onRetry   = "Retry"
	onLogin   = "Login"
)

// condition is a CONDITION: a test of a page, and what follows from it.
type condition struct {
	kind    string
	query   page.Query
	pattern *regexp.Regexp // nil if any match will do

	// These explain the condition in a fault.
	reason     page.Query
	reasonText string

	rebind  *binding   // takes the page in place of a fault
	chain   *operation // runs after a binding that succeeds
	wait    time.Duration
	retries int // negative to go by the service
}

// variable is an output VARIABLE or a RECORD.
type variable struct {
	name     string
	query    page.Query // nil for a constant
	constant string
	depth    int // 1 for a list, 2 for a list of lists
	nullOK   bool
	mask     *regexp.Regexp
	format   valueFormat
	fields   []*variable // of a record
}

// regions are those of one binding, by their names in lower case.
type regions = map[string]*page.Region

// outputBinding fills b in. Regions come first, since the other parts refer to them.
func (c *compiler) outputBinding(b *binding, e element) {
	children := c.children(e.node, "VARIABLE", "RECORD", "CONDITION", "REGION")
	named := regions{}
	for _, n := range children {
		if kindOf(n) == "REGION" {
			c.region(n, named)
		}
	}
	*b = binding{
		node:      e.node,
		variables: c.variables(children, named),
		next:      c.reference(e.get("NEXT"), named),
		maxPages:  c.Count(e.get("MAXPAGES"), 1, defaultMaxPages),
		rebind:    lookup(c, e.get("REBIND"), "output binding", c.outputs),
	}
	for _, n := range children {
		if kindOf(n) != "CONDITION" {
			continue
		}
		cond := c.condition(c.element(n, "CONDITION"), named)
		if cond.chain != nil && b.chain() != nil {
			c.Errorf(n, "every Success condition must be met, so only one can name a SERVICE; choose between services with REBIND")
		}
		b.conditions = append(b.conditions, cond)
	}
}

// region adds a REGION to named. It is compiled before it is declared, so that it can lie
// in an earlier region but not in itself.
func (c *compiler) region(n *xmltree.Node, named regions) {
	c.expectEmpty(n)
	e := c.element(n, "REGION")
	region := page.Region{
		Name:  c.name(e),
		Start: c.reference(c.required(e, "START"), named),
		End:   c.reference(e.get("END"), named),
	}
	if page.IsLines(region.Start) || page.IsLines(region.End) {
		c.Errorf(n, "a REGION starts and ends at elements; for lines of text use a range such as line[3-end]")
	}
	*declare(c, e, named) = region
}

// condition compiles a CONDITION. One without a TYPE is a Success condition.
func (c *compiler) condition(e element, named regions) condition {
	c.expectEmpty(e.node)
	cond := condition{
		kind:       c.Choice(e.get("TYPE"), onSuccess, onFailure, onRetry, onLogin),
		query:      c.query(e, named),
		reason:     c.reference(e.get("REASONREF"), named),
		reasonText: e.get("REASONTEXT").Text,
		rebind:     lookup(c, e.get("REBIND"), "output binding", c.outputs),
		chain:      lookup(c, e.get("SERVICE"), "SERVICE", c.operations),
		wait:       c.Duration(e.get("WAIT")),
		retries:    c.Count(e.get("RETRIES"), 0, -1),
	}
	if match := e.get("MATCH"); match.Given() {
		var err error
		if cond.pattern, err = page.CompilePattern(match.Text); err != nil {
			c.ValueErrorf(match, 0, "%v", err)
		}
	}
	if cond.chain != nil && cond.kind != onSuccess {
		c.ValueErrorf(e.get("SERVICE"), 0, "only a Success condition can chain to a SERVICE")
	}
	if cond.rebind != nil && cond.kind != onSuccess && cond.kind != onFailure {
		c.ValueErrorf(e.get("REBIND"), 0, "only a Success or Failure condition can REBIND")
	}
	return cond
}

// variables compiles the VARIABLE and RECORD elements among those given.
func (c *compiler) variables(elements []*xmltree.Node, named regions) (variables []*variable) {
	for _, n := range elements {
		var v *variable
		switch kindOf(n) {
		case "VARIABLE":
			v = c.variable(c.element(n, "output VARIABLE"), named)
		case "RECORD":
			v = c.record(c.element(n, "RECORD"), named)
		default:
			continue
		}
		if slices.ContainsFunc(variables, func(other *variable) bool { return other.name == v.name }) {
			c.Errorf(n, "%s is declared twice", v.name)
		}
		variables = append(variables, v)
	}
	return variables
}

// record compiles a list whose fields are looked for in each of its entries.
func (c *compiler) record(e element, named regions) *variable {
	v := &variable{name: c.name(e), query: c.query(e, named), depth: 1, nullOK: c.Flag(e.get("NULLOK"))}
	v.fields = c.variables(c.children(e.node, "VARIABLE", "RECORD"), named)
	if len(v.fields) == 0 {
		c.Errorf(e.node, "the RECORD %s has no VARIABLE", v.name)
	}
	return v
}

// variable compiles an output VARIABLE, which is a constant VALUE or a query.
func (c *compiler) variable(e element, named regions) *variable {
	c.expectEmpty(e.node)
	v := &variable{name: c.name(e), nullOK: c.Flag(e.get("NULLOK")), constant: e.get("VALUE").Text}
	v.format, v.depth = c.valueFormat(e)
	if !e.get("VALUE").Given() || len(e.queryAttributes()) > 0 {
		v.query = c.query(e, named)
	}
	if v.query != nil && e.get("VALUE").Given() {
		c.ValueErrorf(e.get("VALUE"), 0, "an output has a VALUE or a reference, not both")
	}
	if v.depth == 2 && (v.query == nil || v.query.Lists() < 2) {
		c.ValueErrorf(e.get("TYPE"), 0, "a list of lists needs a REFERENCE with two list steps, such as tr[].td[]")
	}
	if mask := e.get("MASK"); mask.Given() {
		var err error
		if v.mask, err = regexp.Compile(mask.Text); err != nil {
			c.ValueErrorf(mask, 0, "%v", err)
		}
	}
	return v
}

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
		inRecord := kindOf(e.node.Parent) == "RECORD"
		query, err := page.ParseXPath(v.Text, inRecord)
		return c.checkQuery(v, query, err)
	case "CSS":
		query, err := page.ParseCSS(v.Text)
		return c.checkQuery(v, query, err)
	default:
		return c.reference(v, named)
	}
}

// reference compiles an object reference. It returns nil for an absent attribute.
func (c *compiler) reference(v source.Value, named regions) page.Query {
	if !v.Given() {
		return nil
	}
	query, err := page.ParseReference(v.Text, named)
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

// alternatives lists the bindings that b may hand a page to.
func (b *binding) alternatives() (others []*binding) {
	for _, cond := range b.conditions {
		if cond.rebind != nil {
			others = append(others, cond.rebind)
		}
	}
	if b.rebind != nil {
		others = append(others, b.rebind)
	}
	return others
}

// chain returns the service that runs after b has succeeded, or nil.
func (b *binding) chain() *operation {
	for _, cond := range b.conditions {
		if cond.chain != nil {
			return cond.chain
		}
	}
	return nil
}
