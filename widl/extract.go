package widl

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// extraction writes the values of variables on one page as elements.
type extraction struct {
	page *page.Page
	out  *xmltree.Builder
	// tallies count, for each variable, the entries of a list that had it and that lacked it.
	tallies map[*variable]*tally
	// The latest entry of tallies is kept at hand, to save a lookup for each cell of a column.
	lastCounted *variable
	lastTally   *tally
}

type tally struct {
	found, lacking int
	why            error // of the last entry that lacked it
}

// missingError is a variable that the page does not have. A REBIND can recover from it.
type missingError struct {
	variable *variable
	why      error
	// isWholeList means that the page has no rows for a list, and not that a row lacks something.
	isWholeList bool
}

func (m *missingError) Error() string {
	return fmt.Sprintf("the page has no %s (%s): %v", m.variable.name, m.variable.query, m.why)
}

// noListError is the fault for a page that has no rows at all for a list.
type noListError struct{ error }

func (e noListError) Unwrap() error { return e.error }

func (m *missingError) fault(p *page.Page) error {
	f := fault.Backend("%v", p.Explain(m))
	if m.isWholeList {
		return noListError{f}
	}
	return f
}

// extract returns the elements of one top-level variable.
func extract(p *page.Page, v *variable, meter xmltree.Meter) (xmltree.Fragment, error) {
	x := extraction{page: p, out: xmltree.NewBuilder(meter), tallies: map[*variable]*tally{}}
	if err := x.variable(v, page.Match{}, false); err != nil {
		return xmltree.Fragment{}, err
	}
	if err := x.checkTallies(v); err != nil {
		return xmltree.Fragment{}, err
	}
	return x.out.Fragment()
}

// checkTallies refuses a column that is absent from every one of several rows:
// that is a changed page, not a run of gaps.
func (x *extraction) checkTallies(v *variable) error {
	if t := x.tallies[v]; t != nil && t.found == 0 && t.lacking > 1 && !v.nullOK {
		return &missingError{variable: v, why: fmt.Errorf("in all %d rows, %w", t.lacking, t.why)}
	}
	for _, field := range v.fields {
		if err := x.checkTallies(field); err != nil {
			return err
		}
	}
	return nil
}

// tally returns the counts for v, which start at zero.
func (x *extraction) tally(v *variable) *tally {
	if v != x.lastCounted {
		if x.tallies[v] == nil {
			x.tallies[v] = &tally{}
		}
		x.lastCounted = v
		x.lastTally = x.tallies[v]
	}
	return x.lastTally
}

// variable writes v as it is found from a row of a record, or from the whole page.
func (x *extraction) variable(v *variable, from page.Match, inRecord bool) (err error) {
	switch {
	case v.query == nil:
		return x.text(v, v.name, v.constant, nil, true)
	case v.isFile():
		x.page.Reply.AddAsFile(x.out, v.name)
		return nil
	case v.depth > 0:
		err = x.list(v, from)
	default:
		var first page.Match
		if first, err = x.page.First(v.query, from); err == nil {
			return x.value(v, v.name, first, inRecord)
		}
	}
	miss, missed := err.(*page.Miss) //nolint:errorlint // a wrapped one is a field's
	if !missed {
		return err
	}
	// One row may lack a field that other rows have. checkTallies sees whether any has it.
	mayLack := v.nullOK || inRecord && !miss.Everywhere
	if !mayLack {
		return &missingError{variable: v, why: miss, isWholeList: v.depth > 0 && !inRecord}
	}
	if v.depth == 0 {
		x.null(v, v.name, miss)
	}
	return nil
}

// list writes an element for each match. In a list of lists, each inner list is an element
// whose entries are named item.
func (x *extraction) list(v *variable, from page.Match) error {
	var (
		failure error
		row     = -1 // the inner list whose element is open, if any
		name    = v.name
	)
	if v.depth == 2 {
		name = "item"
	}
	err := x.page.Find(v.query, from, func(m page.Match) bool {
		if m.Empty {
			failure = x.checkHeadings(v, m)
			return false
		}
		if v.depth == 2 && m.Row != row {
			if row >= 0 {
				x.out.End()
			}
			x.out.Start(xmltree.Name{Local: v.name})
			row = m.Row
		}
		switch {
		case m.Vacant: // an inner list with no entries
		case m.Lacks != "":
			x.null(v, name, &page.Miss{Step: m.Lacks})
		case v.fields != nil:
			failure = x.record(v, m)
		default:
			failure = x.values(v, name, m)
		}
		return failure == nil && x.out.Err() == nil
	})
	if row >= 0 {
		x.out.End()
	}
	if failure != nil {
		return failure
	}
	return err
}

// checkHeadings tells a table that has no rows of data from a table that is not the one meant.
func (x *extraction) checkHeadings(record *variable, empty page.Match) error {
	for _, field := range record.fields {
		if err := x.page.CheckHeading(field.query, empty); err != nil && !field.nullOK && !record.nullOK {
			return &missingError{variable: field, why: err, isWholeList: true}
		}
	}
	return nil
}

// record writes one entry of a RECORD.
func (x *extraction) record(v *variable, row page.Match) error {
	if slices.ContainsFunc(v.fields, func(field *variable) bool { return x.page.SpansTable(row, field.query) }) {
		return nil
	}
	x.tally(v).found++
	x.out.Start(xmltree.Name{Local: v.name})
	defer x.out.End()
	for _, field := range v.fields {
		if err := x.variable(field, row, true); err != nil {
			return err
		}
	}
	return nil
}
