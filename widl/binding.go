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

const (
	defaultMaxPages = 20
	defaultRetries  = 3
)

// binding is an output binding.
type binding struct {
	node       *xmltree.Node
	conditions []condition
	variables  []*variable
	next       page.Query
	maxPages   int
	rebind     *binding // tried if a variable cannot be found
}

const (
	onSuccess = "Success"
	onFailure = "Failure"
	onRetry   = "Retry"
	onLogin   = "Login"
)

type condition struct {
	kind       string
	query      page.Query
	pattern    *regexp.Regexp // nil if any match will do
	reason     page.Query
	reasonText string
	rebind     *binding
	chain      *operation
	wait       time.Duration
	retries    int // negative to go by the service
}

// variable is an output VARIABLE or a RECORD.
type variable struct {
	name     string
	query    page.Query // nil for a constant
	constant string
	depth    int // 1 for a list, 2 for a list of lists
	nullOK   bool
	mask     *regexp.Regexp
	spelling spellingOnPage
	fields   []*variable // of a record
}

type regions = map[string]*page.Region

func (c *compiler) outputBinding(b *binding, e element) {
	children, named := c.children(e.node, "VARIABLE", "RECORD", "CONDITION", "REGION"), regions{}
	for _, n := range children {
		if kindOf(n) == "REGION" {
			c.children(n)
			r := c.element(n, "REGION")
			// Compiled before it is declared, so that it can lie in an earlier region but not in itself.
			region := page.Region{Name: c.name(r), Start: c.reference(c.required(r, "START"), named), End: c.reference(r.get("END"), named)}
			if page.IsLines(region.Start) || page.IsLines(region.End) {
				c.Errorf(n, "a REGION starts and ends at elements; for lines of text use a range such as line[3-end]")
			}
			*declare(c, r, named) = region
		}
	}
	*b = binding{
		node: e.node, variables: c.variables(children, named),
		next: c.reference(e.get("NEXT"), named), maxPages: c.Count(e.get("MAXPAGES"), 1, defaultMaxPages),
		rebind: lookup(c, e.get("REBIND"), "output binding", c.outputs),
	}
	for _, n := range children {
		if kindOf(n) == "CONDITION" {
			cond := c.condition(c.element(n, "CONDITION"), named)
			if cond.chain != nil && b.chain() != nil {
				c.Errorf(n, "every Success condition must be met, so only one can name a SERVICE; choose between services with REBIND")
			}
			b.conditions = append(b.conditions, cond)
		}
	}
}

func (c *compiler) condition(e element, named regions) condition {
	c.children(e.node)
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

func (c *compiler) variables(elements []*xmltree.Node, named regions) (variables []*variable) {
	for _, n := range elements {
		var v *variable
		switch kindOf(n) {
		case "VARIABLE":
			v = c.variable(c.element(n, "output VARIABLE"), named)
		case "RECORD":
			e := c.element(n, "RECORD")
			v = &variable{name: c.name(e), query: c.query(e, named), depth: 1, nullOK: c.Flag(e.get("NULLOK"))}
			if v.fields = c.variables(c.children(n, "VARIABLE", "RECORD"), named); len(v.fields) == 0 {
				c.Errorf(n, "the RECORD %s has no VARIABLE", v.name)
			}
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

func (c *compiler) variable(e element, named regions) *variable {
	c.children(e.node)
	v := &variable{name: c.name(e), nullOK: c.Flag(e.get("NULLOK")), constant: e.get("VALUE").Text}
	v.spelling, v.depth = c.spelling(e)
	if !e.get("VALUE").Given() || slices.ContainsFunc(queryAttributes, func(name string) bool { return e.get(name).Given() }) {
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

var queryAttributes = []string{"REFERENCE", "REF", "XPATH", "CSS"}

// query compiles whichever one of the query attributes an element has.
func (c *compiler) query(e element, named regions) page.Query {
	given := slices.DeleteFunc(slices.Clone(queryAttributes), func(name string) bool { return !e.get(name).Given() })
	if len(given) != 1 {
		c.Errorf(e.node, "%s needs exactly one of REFERENCE, XPATH and CSS", e.node.Data)
		return nil
	}
	switch v := e.get(given[0]); given[0] {
	case "XPATH":
		return c.parsed(v, func(text string) (page.Query, error) { return page.ParseXPath(text, kindOf(e.node.Parent) == "RECORD") })
	case "CSS":
		return c.parsed(v, page.ParseCSS)
	default:
		return c.reference(v, named)
	}
}

// reference returns nil for an absent attribute.
func (c *compiler) reference(v source.Value, named regions) page.Query {
	if !v.Given() {
		return nil
	}
	return c.parsed(v, func(text string) (page.Query, error) { return page.ParseReference(text, named) })
}

func (c *compiler) parsed(v source.Value, parse func(string) (page.Query, error)) page.Query {
	query, err := parse(v.Text)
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
