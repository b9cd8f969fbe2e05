package widl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// reading is what a binding made of a page.
type reading struct {
	binding *binding           // the one that took it, after any REBIND
	values  []xmltree.Fragment // by variable
	// again, if not nil, is a Retry or Login condition that was met instead.
	again *condition
}

// read tests the conditions in order, then takes the variables. The status fault
// is that of a page that came with an error status: only a Failure, Retry or Login
// condition can make something of such a page. listsOnly is for the pages after the
// first, which need not repeat the single values.
func (b *binding) read(p *page.Page, statusFault error, listsOnly bool, meter xmltree.Meter) (reading, error) {
	for i := range b.conditions {
		cond := &b.conditions[i]
		met, err := cond.met(p)
		if err != nil {
			return reading{}, err
		}
		passed := !met
		if cond.kind == onSuccess {
			passed = met || statusFault != nil // the status is the better explanation
		}
		switch {
		case passed:
			continue
		case cond.kind == onRetry || cond.kind == onLogin:
			return reading{again: cond}, nil
		case cond.rebind != nil:
			return cond.rebind.read(p, nil, listsOnly, meter)
		default:
			return reading{}, fault.Backend("%s", cond.explain(p))
		}
	}
	if statusFault != nil {
		return reading{}, statusFault
	}
	return b.readVariables(p, listsOnly, meter)
}

// readVariables hands the page to the binding's REBIND, if it has one, when a variable is missing.
func (b *binding) readVariables(p *page.Page, listsOnly bool, meter xmltree.Meter) (reading, error) {
	r := reading{binding: b, values: make([]xmltree.Fragment, len(b.variables))}
	for i, v := range b.variables {
		if listsOnly && v.depth == 0 {
			continue
		}
		value, err := extract(p, v, meter)
		missing, isMissing := errors.AsType[*missingError](err)
		switch {
		case isMissing && b.rebind != nil:
			return b.rebind.read(p, nil, listsOnly, meter)
		case isMissing:
			return reading{}, fault.Backend("%v", missing)
		case err != nil:
			return reading{}, err
		}
		r.values[i] = value
	}
	return r, nil
}

// met reports whether anything that the condition selects satisfies it.
func (c *condition) met(p *page.Page) (met bool, err error) {
	err = p.Find(c.query, page.Match{}, func(m page.Match) bool {
		met = c.accepts(p, m)
		return !met
	})
	return met, unlessMiss(err)
}

// accepts tests one match. Without a MATCH, anything will do but an XPath result that is false.
func (c *condition) accepts(p *page.Page, m page.Match) bool {
	if m.Lacks != "" || m.Vacant {
		return false
	}
	if c.pattern == nil {
		return !m.False
	}
	return c.pattern.MatchString(p.Text(m))
}

// unlessMiss drops an error that only says that a query found nothing.
func unlessMiss(err error) error {
	if _, is := errors.AsType[*page.Miss](err); is {
		return nil
	}
	return err
}

// maxReason keeps a REASONREF that selects a whole page out of the fault.
const maxReason = 500

// explain says why the condition stopped the binding, in the page's words if it can.
func (c *condition) explain(p *page.Page) string {
	var words []string
	if c.reasonText != "" {
		words = append(words, c.reasonText)
	}
	if c.reason != nil {
		if m, err := p.First(c.reason, page.Match{}); err == nil && p.Text(m) != "" {
			words = append(words, fmt.Sprintf("%.*s", maxReason, p.Text(m)))
		}
	}
	verb := "meets"
	if c.kind == onSuccess {
		verb = "does not meet"
	}
	return cmp.Or(strings.Join(words, ": "), fmt.Sprintf("the page %s the %s condition on %s", verb, c.kind, c.query))
}
