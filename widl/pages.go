package widl

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// pages reads a service's first page, and those that NEXT or PAGE lead to.
func (v *visit) pages(ctx context.Context, p *prepared) (*results, error) {
	l := &listing{results: &results{service: p, values: map[string][]xmltree.Fragment{}}, total: noTotal}
	var next *move // nil for the first page, and after the last
	for l.pages == 0 || next != nil {
		number := l.pages + 1
		got, err := v.loadWithRetries(ctx, p, next)
		if err != nil && l.endsWith(err) {
			break
		}
		if err == nil {
			next, err = l.take(got)
			got.page.Release()
		}
		if err != nil {
			return nil, onPage(number, err)
		}
	}

	switch {
	case l.total != noTotal && l.total != l.rows:
		return nil, l.miscount()
	case l.total == noTotal && l.doubt != "":
		v.degrade(ctx, p, l.doubt)
	}
	return l.results, nil
}

// onPage makes a fault name its page, unless that is the first.
func onPage(number int, err error) error {
	if number == 1 || errors.Is(err, errRestartPages) || errors.Is(err, errRestartChain) {
		return err
	}
	f := fault.From(err)
	f.Message = fmt.Sprintf("page %d: %s", number, f.Message)
	return f
}

const noTotal = -1

// listing is the pages of one service, as far as they have been read.
type listing struct {
	*results
	pages, rows int
	total       int    // the site's own count, or noTotal
	doubt       string // unless empty, why there may be more rows

	// These are for NEXT. A last page often links to itself or to the first. The address
	// alone cannot show that, as a site may keep the page number in its session.
	seen      map[fingerprint]bool
	addresses map[string]bool

	// These are for PAGE.
	counter             *binding // nil until the first page has been read
	template            *page.Submission
	first, latest       fingerprint
	firstRows, lastRows int
}

// take adds a page, unless it shows that the list has ended, and returns the move to the next or nil.
func (l *listing) take(got loaded) (next *move, err error) {
	g := &got.binding.paging
	if l.pages == 0 && g.total != nil {
		l.total, err = g.readTotal(got.page)
		// A page with no results often has no count either.
		if err != nil && got.rows == 0 {
			l.total = noTotal
		} else if err != nil {
			return nil, err
		}
	}

	switch {
	case g.field != "":
		return l.takeNumbered(got), nil
	case g.next != nil && !got.isEmpty:
		return l.takeLinked(got)
	}
	l.add(got)
	return nil, nil
}

func (l *listing) add(got loaded) {
	l.pages++
	l.rows += got.rows
	l.results.add(got)
}

// takeLinked is take for a binding with NEXT.
func (l *listing) takeLinked(got loaded) (*move, error) {
	g := &got.binding.paging
	click, err := got.page.Click(g.next)
	if errors.Is(err, page.ErrNoAddress) {
		return nil, fault.Backend("the NEXT link (%s) %v", g.next, err)
	}
	if err != nil {
		return nil, err
	}

	// A form is sent to the same address for every page, and that may not be the first page's.
	place := page.Key(got.page.URL)
	if click.Submission != nil && !click.IsLink {
		place = click.Event
	}
	key := fingerprintOf(place, got.reading)
	if l.seen[key] {
		return nil, nil
	}
	if l.seen == nil {
		l.seen = map[fingerprint]bool{}
		l.addresses = map[string]bool{}
	}
	l.seen[key] = true
	l.addresses[page.Key(got.page.URL)] = true
	l.add(got)

	switch {
	case click.NeedsScript:
		l.doubt = fmt.Sprintf("only a script could follow the NEXT link (%s) of page %d", g.next, l.pages)
	case click.Submission == nil:
	case l.pages < g.maxPages:
		return &move{Submission: click.Submission, from: got.page}, nil
	case !l.linksBack(click):
		l.doubt = cutShort(g)
	}
	return nil, nil
}

// linksBack reports whether each page has had its own address, and a click leads to one of them.
func (l *listing) linksBack(click page.Click) bool {
	return click.IsLink && len(l.addresses) == l.pages && l.addresses[page.Key(click.Submission.URL)]
}

func cutShort(g *paging) string {
	return fmt.Sprintf("there are more pages than MAXPAGES, which is %d", g.maxPages)
}

// takeNumbered is take for a binding with PAGE. Only the page after the last shows where the
// list ends, so one more than MAXPAGES may be fetched.
func (l *listing) takeNumbered(got loaded) *move {
	g := &got.binding.paging
	key := fingerprintOf("", got.reading)
	switch {
	case l.pages == 0:
		l.counter = got.binding
		l.first = key
		l.firstRows = got.rows
		// Where a search has led to another address, that is the one with the pages.
		l.template = got.request
		if got.page.Reply.Method == http.MethodGet {
			l.template = page.Get(got.page.URL)
		}
	case got.rows == 0, key == l.latest, key == l.first: // past the end, a site shows its last page or its first
		return nil
	case l.pages >= g.maxPages:
		l.doubt = cutShort(g)
		return nil
	}
	l.latest = key
	l.lastRows = got.rows
	l.add(got)

	if got.rows == 0 || l.counter == nil {
		return nil
	}
	return &move{Submission: l.counter.paging.numbered(l.template, l.pages), from: got.page}
}

// endsWith reports whether the failure of a numbered page only means that there is no such page.
func (l *listing) endsWith(err error) bool {
	if l.counter == nil {
		return false
	}
	if refusal := backend.RefusalIn(err); refusal != nil {
		return refusal.Reply().Status == http.StatusNotFound
	}
	if _, hasNoList := errors.AsType[noListError](err); !hasNoList || l.counter.empty != nil {
		return false
	}
	// An error page has no list either. But no rows can follow a page that was not full.
	if l.lastRows >= l.firstRows {
		l.doubt = fmt.Sprintf("page %d has no list, and was taken for the end; EMPTY or TOTAL would make sure of that", l.pages+1)
	}
	return true
}

func (l *listing) miscount() error {
	f := fault.Backend("the site counts %d rows, but %d were read, up to page %d", l.total, l.rows, l.pages)
	if l.doubt != "" {
		f.Message += ": " + l.doubt
	}
	return f
}

// fingerprint identifies a page by its lists, and so ignores what changes on every request, such as a clock.
type fingerprint [sha256.Size]byte

func fingerprintOf(place string, read reading) fingerprint {
	hash := sha256.New()
	_, _ = io.WriteString(hash, place)
	for i, v := range read.binding.variables {
		if v.depth > 0 {
			_, _ = io.WriteString(hash, read.values[i].String())
		}
	}
	return fingerprint(hash.Sum(nil))
}
