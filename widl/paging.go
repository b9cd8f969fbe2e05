package widl

import (
	"regexp"
	"strconv"

	"github.com/weft/weft/internal/lang/notation"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
)

// defaultMaxPages applies where MAXPAGES is absent.
const defaultMaxPages = 20

// paging is how a binding gets from one page to the next. The zero value is not at all.
type paging struct {
	next page.Query // what to click on, or nil
	// field, unless empty, is the one of the query that counts the pages.
	field      string
	from, step int
	maxPages   int

	total     page.Query // the site's own count of the rows, or nil
	totalMask *regexp.Regexp
}

func (c *compiler) paging(e element, named regions) paging {
	g := paging{
		next:      c.reference(e.get("NEXT"), named),
		field:     e.get("PAGE").Text,
		from:      c.Count(e.get("FROM"), 0, 1),
		step:      c.Count(e.get("STEP"), 1, 1),
		maxPages:  c.Count(e.get("MAXPAGES"), 1, defaultMaxPages),
		total:     c.reference(e.get("TOTAL"), named),
		totalMask: c.mask(e.get("TOTALMASK")),
	}
	c.onlyWith(e, g.field != "" && !e.get("NEXT").Given(), "the name of a field, and no NEXT beside it", "PAGE")
	c.onlyWith(e, g.field != "", "a PAGE", "FROM", "STEP")
	c.onlyWith(e, e.get("TOTAL").Given(), "a TOTAL", "TOTALMASK")
	return g
}

// numbered returns the request for the page after so many, if pages are numbered.
func (g *paging) numbered(s *page.Submission, pagesBefore int) *page.Submission {
	if g.field == "" {
		return s
	}
	return s.With(g.field, strconv.Itoa(g.from+pagesBefore*g.step))
}

// readTotal returns the site's own count.
func (g *paging) readTotal(p *page.Page) (int, error) {
	m, err := p.First(g.total, page.Match{})
	if err != nil {
		return 0, lacks(p, "TOTAL", g.total, err)
	}
	text := p.Text(m)
	from, to, matches := cut(g.totalMask, text)
	if !matches {
		return 0, fault.Backend("the page has no TOTAL (%s): its TOTALMASK does not match %.60q", g.total, text)
	}
	count, fits := notation.ReadCount(text[from:to])
	if !fits {
		return 0, fault.Backend("TOTAL should be a count, but the page has %.60q; a TOTALMASK can cut the number out", text[from:to])
	}
	return count, nil
}
