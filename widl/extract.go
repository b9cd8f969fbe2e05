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
	// tallies count, for each variable, the entries of a list that lacked it.
	tallies     map[*variable]*tally
	lastCounted *variable
	lastTally   *tally
}

type tally struct {
	found, lacking int
	why            error
}

// missing is a variable that the page does not have.
type missing struct {
	variable *variable
	why      error
}

func (m *missing) Error() string {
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
		return &missing{v, fmt.Errorf("in all %d rows, %w", t.lacking, t.why)}
	}
	for _, field := range v.fields {
		if err := x.checkTallies(field); err != nil {
			return err
		}
	}
	return nil
}

func (x *extraction) tally(v *variable) *tally {
	if v != x.lastCounted {
		if x.tallies[v] == nil {
			x.tallies[v] = &tally{}
		}
		x.lastCounted, x.lastTally = v, x.tallies[v]
	}
	return x.lastTally
}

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
	switch {
	case !missed:
		return err
	case !v.nullOK && (!inRecord || miss.Everywhere):
		return &missing{v, miss}
	case v.depth == 0:
		x.null(v, v.name, miss)
	}
	return nil
}

func (x *extraction) list(v *variable, from page.Match) error {
	var (
		failure error
		row     = -1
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
		case m.Vacant:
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

func (x *extraction) checkHeadings(record *variable, empty page.Match) error {
	for _, field := range record.fields {
		if err := x.page.CheckHeading(field.query, empty); err != nil && !field.nullOK && !record.nullOK {
			return &missing{field, err}
		}
	}
	return nil
}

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

func (x *extraction) value(v *variable, name, text string, inList bool) error {
	if !utf8.ValidString(text) {
		return fault.Backend("%s is not UTF-8, though the page says that it is; set CHARSET on the SERVICE", v.name)
	}
	if v.mask != nil {
		groups := v.mask.FindStringSubmatch(text)
		if groups == nil && (!inList || text != "") && !v.nullOK {
			return &missing{v, fmt.Errorf("%w %.60q", errMask, text)}
		} else if groups == nil {
			x.null(v, name, errMask)
			return nil
		}
		text = groups[min(1, len(groups)-1)]
	}
	x.tally(v).found++
	if text == "" && v.spelling.kind != service.String && (inList || v.nullOK) {
		x.null(v, name, nil)
		return nil
	}
	typed, fits := v.spelling.read(text)
	if !fits {
		return fault.Backend("%s should be %s, but the page has %.60q", v.name, v.spelling.description, text)
	}
	x.out.Leaf(name, typed)
	return nil
}

func (x *extraction) null(v *variable, name string, why error) {
	t := x.tally(v)
	t.lacking, t.why = t.lacking+1, why
	x.out.Start(xmltree.Name{Local: name})
	x.out.Nil()
	x.out.End()
}
