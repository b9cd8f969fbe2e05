package widl

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/xml/xmltree"
)

// reading is what a binding made of a page.
type reading struct {
	binding *binding           // the one that took it, after any REBIND
	values  []xmltree.Fragment // by variable
	rows    int                // see binding.findRowList
	isEmpty bool               // the page shows the binding's EMPTY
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
			return reading{}, cond.fault(p, "")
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
	r.isEmpty = shows(p, b.empty)
	for i, v := range b.variables {
		if listsOnly && v.depth == 0 || v.depth > 0 && (r.isEmpty || shows(p, v.empty)) {
			continue
		}
		value, err := extract(p, v, meter)
		missing, isMissing := errors.AsType[*missingError](err)
		switch {
		case isMissing && b.rebind != nil:
			return b.rebind.read(p, nil, listsOnly, meter)
		case isMissing:
			return reading{}, missing.fault(p)
		case err != nil:
			return reading{}, err
		}
		r.values[i] = value
	}
	if b.rowList >= 0 {
		for range r.values[b.rowList].Top() {
			r.rows++
		}
	}
	return r, nil
}

// shows reports whether a page shows what an EMPTY selects, which may be nil. Many pages
// have their words for no results always, and hide them.
func shows(p *page.Page, empty page.Query) (isShown bool) {
	if empty == nil {
		return false
	}
	// A miss leaves isShown false. If the deadline has passed, the next search says so.
	_ = p.Find(empty, page.Match{}, func(m page.Match) bool {
		isShown = m.IsFound() && !m.False && !p.IsHidden(m)
		return !isShown
	})
	return isShown
}

// seesRefusal reports whether a page that is about to refresh shows a Failure, which the
// next page would hide. A computed test is left out, as one such as not(//table) holds of any stub.
func (b *binding) seesRefusal(p *page.Page) bool {
	return slices.ContainsFunc(b.conditions, func(cond condition) bool {
		if cond.kind != onFailure || page.IsComputed(cond.query) {
			return false
		}
		met, _ := cond.met(p) // if the deadline has passed, the next request says so
		return met
	})
}

// firstMet returns the first condition of one of the kinds that a page meets, or nil.
func (b *binding) firstMet(p *page.Page, kinds ...string) (*condition, error) {
	for i := range b.conditions {
		cond := &b.conditions[i]
		if !slices.Contains(kinds, cond.kind) {
			continue
		}
		met, err := cond.met(p)
		if err != nil {
			return nil, err
		}
		if met {
			return cond, nil
		}
	}
	return nil, nil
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
	if !m.IsFound() {
		return false
	}
	if c.pattern == nil {
		return !m.False
	}
	return p.Fits(m, c.pattern)
}

// unlessMiss drops an error that only says that a query found nothing.
func unlessMiss(err error) error {
	if _, is := errors.AsType[*page.Miss](err); is {
		return nil
	}
	return err
}
