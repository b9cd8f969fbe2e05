// Package page finds things in a fetched page: by object reference, XPath or CSS
// selector, and the fields that a form would submit. Package widl is built on it.
//
// [Parse] reads a reply into a tree of html.Node, whether it is HTML, XML, JSON, CSV or text.
// [ParseQuery], [ParseXPath] and [ParseCSS] each compile a [Query], and [Page.Find]
// runs one. [Page.Form] and [Page.Click] give the request that a browser would make next.
//
// A search tells a list that is empty from a page that has changed, which is
// a [Miss]. Start reading at Page.Find in find.go, and then at search.walk in search.go,
// which takes the steps of an object reference.
package page

import (
	"context"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// Page is a parsed page. It remembers what searches work out, so only one
// goroutine may use it.
type Page struct {
	htmltree.Page
	URL *url.URL
	// Reply is the one that the page was read from.
	Reply *backend.Reply

	medium medium
	// isXML means that HTML's rules do not apply to the tree, which is of XML or JSON.
	isXML bool
	// asBrowser is [Options.AsBrowser].
	asBrowser bool
	// whyBare, unless nil, is why the tree lacks what the reply has.
	whyBare error
	// delimiter is that of CSV.
	delimiter rune
	// emptyLists are the names of JSON's empty arrays, and nulls its nulls.
	emptyLists map[string]bool
	nulls      map[*html.Node]bool

	ctx     context.Context
	steps   int  // taken since ctx was last asked
	stopped bool // ctx has ended, so searches give up

	searches int            // under way; more than one in the rows of a record
	cache    *xpath.Cache   // for those rows
	scratch  *limits.Budget // pays for what Release gives back

	// The rest are caches, each filled when a search first needs it.
	base       *backend.Link             // what links are relative to
	whole      *html.Node                // see wholeText
	lineSeams  map[*html.Node][]int      // see lineNodes
	marked     *Page                     // see withOwners
	hrefOwners map[*html.Node]*html.Node // of the loose text that a path makes of an href
	positions  map[*html.Node]int        // in document order
	columns    map[columnKey]*column
	lastColumn *column // saves a lookup in columns for each row
	regions    map[*Region]*span
	views      [withoutTbody + 1]map[*html.Node]*html.Node // each node's copy in each view
	originals  map[*html.Node]*html.Node                   // of the nodes of views
	mirrors    map[mirrorKey]*mirror                       // nil for one that there was no memory for
	firsts     map[Query]firstResult
	css        cssMemory
}

// stepsPerCheck is how far a search goes between looks at its context, which are not free.
const stepsPerCheck = 4096

// proceed counts a step of a search, and reports whether there is still time.
func (p *Page) proceed() bool {
	p.steps++
	if p.steps > stepsPerCheck {
		p.steps = 0
		p.stopped = p.ctx.Err() != nil
	}
	return !p.stopped
}

// position returns n's place in document order. It is zero for the root, and for a node
// that is not in the tree.
func (p *Page) position(n *html.Node) int {
	if p.positions == nil {
		p.positions = map[*html.Node]int{}
		for node := range p.Root.Descendants() {
			p.positions[node] = len(p.positions) + 1
		}
	}
	return p.positions[n]
}

// attribute looks a name up in any letter case.
func attribute(n *html.Node, name string) (value string, found bool) {
	for i := range n.Attr {
		if strings.EqualFold(n.Attr[i].Key, name) {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

func attributeOr(n *html.Node, name, absent string) string {
	if value, found := attribute(n, name); found {
		return value
	}
	return absent
}

func has(n *html.Node, name string) bool {
	_, found := attribute(n, name)
	return found
}

// Under makes later searches obey another context, and returns p.
func (p *Page) Under(ctx context.Context) *Page {
	p.ctx = ctx
	p.stopped = false
	p.marked = nil
	return p
}

func (p *Page) elements(kind atom.Atom) (all []*html.Node) {
	for n := range p.Root.Descendants() {
		if n.DataAtom == kind {
			all = append(all, n)
		}
	}
	return all
}
