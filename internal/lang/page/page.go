// Package page finds things in a fetched page: by object reference, XPath or CSS
// selector, and the fields that a form would submit. Package widl is built on it.
//
// [Parse] reads a reply into a tree of html.Node, whether it is HTML, XML or text.
// [ParseReference], [ParseXPath] and [ParseCSS] each compile a [Query], and [Page.Find]
// runs one. A search tells a list that is empty from a page that has changed, which is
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
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// Page is a parsed page. It remembers what searches work out, so only one
// goroutine may use it.
type Page struct {
	htmltree.Page
	URL *url.URL

	isXML   bool
	ctx     context.Context
	steps   int  // taken since ctx was last asked
	stopped bool // ctx has ended, so searches give up

	searches int            // under way; more than one in the rows of a record
	cache    *xpath.Cache   // for those rows
	scratch  *limits.Budget // pays for what Release gives back

	// The rest are caches, each filled when a search first needs it.
	base       *url.URL           // what links are relative to
	positions  map[*html.Node]int // in document order
	columns    map[columnKey]*column
	lastColumn *column // saves a lookup in columns for each row
	regions    map[*Region]*span
	views      [withoutTbody + 1]map[*html.Node]*html.Node // each node's copy in each view
	originals  map[*html.Node]*html.Node                   // of the nodes of views
	mirrors    map[mirrorKey]*mirror                       // nil for one that there was no memory for
	firsts     map[Query]firstResult
	css        cssMemory
}

// Parse reads a reply as HTML, unless its type says XML or plain text. A charset
// that is not empty overrides the one that the reply gives.
func Parse(ctx context.Context, reply *backend.Reply, charset string) (*Page, error) {
	p := &Page{URL: reply.URL, ctx: ctx}
	mediaType, declared := reply.MediaType()
	if charset == "" {
		charset = declared
	}
	p.isXML = mediatype.IsXML(mediaType) && mediaType != "application/xhtml+xml"
	if p.isXML {
		document, err := xmltree.Parse(reply.Body, charset, request.From(ctx).Budget.XML())
		if err != nil {
			return nil, reply.Unreadable("XML", err)
		}
		p.Root = fromXML(document.Root.Parent, html.DocumentNode)
		p.Charset = "utf-8"
		return p, nil
	}
	parse := htmltree.Parse
	if mediaType == "text/plain" {
		parse = htmltree.ParseText
	}
	parsed, err := parse(ctx, reply.Body, charset)
	if err != nil {
		return nil, reply.Unreadable("HTML", err)
	}
	p.Page = *parsed
	return p, nil
}

// fromXML copies an XML tree. It drops prefixes, and leaves atoms unset so that HTML's
// rules for tables and controls do not apply.
func fromXML(source *xmltree.Node, kind html.NodeType) *html.Node {
	n := &html.Node{Type: kind, Data: source.Data}
	for _, a := range source.Attr {
		if _, declares := xmltree.Declares(a); !declares {
			n.Attr = append(n.Attr, html.Attribute{Key: a.Name.Local, Val: a.Value})
		}
	}
	for child := range xmltree.Children(source) {
		if xmltree.IsElement(child) {
			n.AppendChild(fromXML(child, html.ElementNode))
		} else if xmltree.IsText(child) {
			n.AppendChild(fromXML(child, html.TextNode))
		}
	}
	return n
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

// urlNoise removes what browsers ignore inside a URL.
var urlNoise = strings.NewReplacer("\t", "", "\r", "", "\n", "")

// Resolve makes a link absolute, as a browser does.
func (p *Page) Resolve(link string) (*url.URL, error) {
	if p.base == nil {
		p.base = p.findBase()
	}
	link = urlNoise.Replace(strings.TrimSpace(link))
	link, fragment, hasFragment := strings.Cut(link, "#")
	link, query, hasQuery := strings.Cut(link, "?")
	link = strings.ReplaceAll(link, `\`, "/")
	if hasQuery {
		// A query goes in the page's charset. The &#NNN; for a character that the charset
		// lacks must not be taken for a separator and a fragment.
		encoded, err := Encode(query, submissionCharset(p.Charset))
		if err != nil {
			return nil, err
		}
		link += "?" + backend.EscapeStrays(strings.ReplaceAll(encoded, "&#", "%26%23"))
	}
	if hasFragment {
		link += "#" + fragment
	}
	return p.base.Parse(link)
}

// findBase returns the href of the first base element that has one, or else the page's own URL.
func (p *Page) findBase() *url.URL {
	for n := range p.Root.Descendants() {
		if n.DataAtom != atom.Base || !has(n, "href") {
			continue
		}
		base, err := p.URL.Parse(strings.TrimSpace(attributeOr(n, "href", "")))
		if err != nil {
			break
		}
		return base
	}
	return p.URL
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
