// Package page finds things in a fetched page: by object reference, XPath or CSS
// selector, and the fields that a form would submit.
package page

import (
	"context"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Page is a parsed page. It remembers what searches work out, so only one
// goroutine may use it.
type Page struct {
	htmltree.Page
	URL *url.URL

	ctx        context.Context
	isXML      bool
	steps      int // taken since ctx was last asked
	stopped    bool
	base       *url.URL
	positions  map[*html.Node]int
	columns    map[columnKey]*column
	lastColumn *column
	regions    map[*Region]*span
	views      [withoutTbody + 1]map[*html.Node]*html.Node
	originals  map[*html.Node]*html.Node // of the nodes of views
	mirrors    map[*html.Node]*mirror    // by root
	firsts     map[Query]first
}

// Parse reads a reply as HTML, unless its type says XML or plain text. A charset
// that is not empty overrides the one that the reply gives.
func Parse(ctx context.Context, reply *backend.Reply, charset string) (*Page, error) {
	p := &Page{URL: reply.URL, ctx: ctx}
	mediaType, declared := reply.MediaType()
	if charset == "" {
		charset = declared
	}
	if p.isXML = mediatype.IsXML(mediaType) && mediaType != "application/xhtml+xml"; p.isXML {
		document, err := xmltree.Parse(reply.Body, charset, request.From(ctx).Budget.XML())
		if err != nil {
			return nil, reply.Unreadable("XML", err)
		}
		p.Root, p.Charset = fromXML(document.Root.Parent, html.DocumentNode), "utf-8"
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

// fromXML drops prefixes, and leaves atoms unset so that HTML's rules for tables
// and controls do not apply.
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

// proceed counts a step of a search, and reports whether there is still time.
func (p *Page) proceed() bool {
	if p.steps++; p.steps > 4096 {
		p.steps, p.stopped = 0, p.ctx.Err() != nil
	}
	return !p.stopped
}

// position numbers the nodes in document order.
func (p *Page) position(n *html.Node) int {
	if p.positions == nil {
		p.positions = map[*html.Node]int{}
		for node := range p.Root.Descendants() {
			p.positions[node] = len(p.positions) + 1
		}
	}
	return p.positions[n]
}

var urlNoise = strings.NewReplacer("\t", "", "\r", "", "\n", "")

// Resolve makes a link absolute, as a browser does.
func (p *Page) Resolve(link string) (*url.URL, error) {
	if p.base == nil {
		p.base = p.URL
		for n := range p.Root.Descendants() {
			if href, has := attribute(n, "href"); has && n.DataAtom == atom.Base {
				if base, err := p.URL.Parse(strings.TrimSpace(href)); err == nil {
					p.base = base
				}
				break
			}
		}
	}
	link, fragment, hasFragment := strings.Cut(urlNoise.Replace(strings.TrimSpace(link)), "#")
	link, query, hasQuery := strings.Cut(link, "?")
	if link = strings.ReplaceAll(link, `\`, "/"); hasQuery {
		encoded, err := Encode(query, sendable(p.Charset))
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
