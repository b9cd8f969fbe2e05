package widl

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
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
}

func (m *missingError) Error() string {
	return fmt.Sprintf("the page has no %s (%s): %v", m.variable.name, m.variable.query, m.why)
}

var errMask = errors.New("its MASK does not match")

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
		return x.value(v, v.name, v.constant, true)
	case v.depth > 0:
		err = x.list(v, from)
	default:
		var first page.Match
		if first, err = x.page.First(v.query, from); err == nil {
			return x.value(v, v.name, x.page.Text(first), inRecord)
		}
	}
	miss, missed := err.(*page.Miss) //nolint:errorlint // a wrapped one is a field's
	if !missed {
		return err
	}
	// One row may lack a field that other rows have. checkTallies sees whether any has it.
	mayLack := v.nullOK || inRecord && !miss.Everywhere
	if !mayLack {
		return &missingError{variable: v, why: miss}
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
			failure = x.value(v, name, x.page.Text(m), true)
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
			return &missingError{variable: field, why: err}
		}
	}
	return nil
}

// record writes one entry of a RECORD.
func (x *extraction) record(v *variable, row page.Match) error {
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

// value writes one value: its text is cut by the MASK, and then read as its type. In a list,
// a blank that does not fit is a null and not a mistake.
func (x *extraction) value(v *variable, name, text string, inList bool) error {
	if !utf8.ValidString(text) {
		return fault.Backend("%s is not UTF-8, though the page says that it is; set CHARSET on the SERVICE", v.name)
	}
	if v.mask != nil {
		groups := v.mask.FindStringSubmatch(text)
		mayLack := v.nullOK || inList && text == ""
		if groups == nil && !mayLack {
			return &missingError{variable: v, why: fmt.Errorf("%w %.60q", errMask, text)}
		}
		if groups == nil {
			x.null(v, name, errMask)
			return nil
		}
		text = groups[min(1, len(groups)-1)] // the first group, or else the whole match
	}
	x.tally(v).found++
	if text == "" && v.format.kind != service.String && (inList || v.nullOK) {
		x.null(v, name, nil)
		return nil
	}
	typed, fits := v.format.read(text)
	if !fits {
		return fault.Backend("%s should be %s, but the page has %.60q", v.name, v.format.description, text)
	}
	x.out.Leaf(name, typed)
	return nil
}

// null writes an element with xsi:nil, and counts it against v.
func (x *extraction) null(v *variable, name string, why error) {
	t := x.tally(v)
	t.lacking++
	t.why = why
	x.out.Start(xmltree.Name{Local: name})
	x.out.Nil()
	x.out.End()
}
