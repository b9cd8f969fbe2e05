package widl

import (
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// defaultRetries applies where a Retry condition and its service both lack RETRIES.
const defaultRetries = 3

// binding is an output binding: how to tell what kind of page came, and what to take from it.
type binding struct {
	node       *xmltree.Node
	conditions []condition
	variables  []*variable
	empty      page.Query // what a page with no results shows, or nil
	delimiter  rune
	forFile    bool // see wantsOnlyFile
	rowList    int  // see findRowList
	paging     paging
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
	status     int // zero for the usual one

	rebind  *binding   // takes the page in place of a fault
	chain   *operation // runs after a binding that succeeds
	wait    time.Duration
	retries int // negative to go by the service
}

// variable is an output VARIABLE or a RECORD.
type variable struct {
	name     string
	comment  string
	query    page.Query // nil for a constant
	constant string
	depth    int // 1 for a list, 2 for a list of lists
	nullOK   bool
	empty    page.Query // as a binding's, for one list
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
		empty:     c.reference(e.get("EMPTY"), named),
		delimiter: c.delimiter(e.get("DELIMITER")),
		paging:    c.paging(e, named),
		rebind:    lookup(c, e.get("REBIND"), "output binding", c.outputs),
	}
	b.rowList = b.findRowList()
	c.onlyWith(e, b.rowList >= 0, "a RECORD or a list", "PAGE", "TOTAL", "EMPTY")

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
	b.forFile = b.wantsOnlyFile()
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
		status:     c.Count(e.get("STATUS"), 1, 0),
		rebind:     lookup(c, e.get("REBIND"), "output binding", c.outputs),
		chain:      lookup(c, e.get("SERVICE"), "SERVICE", c.operations),
		wait:       c.Duration(e.get("WAIT")),
		retries:    c.Count(e.get("RETRIES"), 0, -1),
	}
	if cond.status != 0 && (cond.status < http.StatusBadRequest || cond.status > 599) {
		c.ValueErrorf(e.get("STATUS"), 0, "STATUS must be from 400 to 599")
	}
	if cond.chain != nil {
		cond.chain.isChained = true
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
	v.comment = commentOf(e.node)
	v.empty = c.emptyQuery(e, named, v)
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
	v.comment = commentOf(e.node)
	kind, depth := c.valueType(e.get("TYPE"))
	v.format = c.valueFormat(e, kind)
	v.depth = depth
	v.mask = c.mask(e.get("MASK"))
	v.empty = c.emptyQuery(e, named, v)
	if !e.get("VALUE").Given() || len(e.queryAttributes()) > 0 {
		v.query = c.query(e, named)
	}
	if v.query != nil && e.get("VALUE").Given() {
		c.ValueErrorf(e.get("VALUE"), 0, "an output has a VALUE or a reference, not both")
	}
	if v.depth == 2 && (v.query == nil || v.query.Lists() < 2) {
		c.ValueErrorf(e.get("TYPE"), 0, "a list of lists needs a REFERENCE with two list steps, such as tr[].td[]")
	}
	if v.isFile() && (v.depth > 0 || v.mask != nil || !page.IsWhole(v.query) || isInRecord(e.node)) {
		c.ValueErrorf(e.get("TYPE"), 0, `a File is the reply itself: one value, with REFERENCE="doc" and no MASK; `+
			"to download what a page links to, chain to a SERVICE with FOLLOW")
	}
	return v
}

func (v *variable) isFile() bool { return v.format.Type == service.Binary }

func isInRecord(n *xmltree.Node) bool { return kindOf(n.Parent) == "RECORD" }

// emptyQuery reads the EMPTY of a list. Inside a RECORD, a list with no match is empty anyway.
func (c *compiler) emptyQuery(e element, named regions, v *variable) page.Query {
	c.onlyWith(e, v.depth > 0 && !isInRecord(e.node), "a list that is in no RECORD", "EMPTY")
	return c.reference(e.get("EMPTY"), named)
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

// findRowList returns the index of the variable whose entries are the rows of a page: the first
// RECORD, or else the first list. It is -1 if there is none.
func (b *binding) findRowList() int {
	if i := slices.IndexFunc(b.variables, func(v *variable) bool { return v.fields != nil }); i >= 0 {
		return i
	}
	return slices.IndexFunc(b.variables, func(v *variable) bool { return v.depth > 0 })
}

// wantsOnlyFile reports whether b takes a reply as it is, and looks into it only for signs of trouble.
func (b *binding) wantsOnlyFile() bool {
	readsPage := func(v *variable) bool { return v.query != nil && !v.isFile() && !page.IsAddress(v.query) }
	needsPage := func(cond condition) bool { return cond.kind == onSuccess && !page.IsAddress(cond.query) }
	return slices.ContainsFunc(b.variables, (*variable).isFile) &&
		!slices.ContainsFunc(b.variables, readsPage) && !slices.ContainsFunc(b.conditions, needsPage)
}
