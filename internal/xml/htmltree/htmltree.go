package htmltree

import (
	"cmp"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Page is a parsed page.
type Page struct {
	Root    *html.Node
	Source  string
	Charset string
}

// Parse reads a page in the charset that the HTML standard picks for it, given
// the label, if any, that it was served with.
func Parse(ctx context.Context, data []byte, label string) (*Page, error) {
	name, certain := charsetOf(data, label)
	page, err := parseAs(ctx, data, name)
	if err != nil || certain {
		return page, err
	}
	// DetermineEncoding reads 1,024 bytes. A browser starts again at a later meta.
	_, declared := charset.Lookup(cmp.Or(page.declaredCharset(), xmltree.DeclaredCharset(data)))
	if declared != "" && declared != name && !strings.HasPrefix(declared, "utf-16") {
		return parseAs(ctx, data, declared)
	}
	return page, nil
}

// ParseText reads plain text as a browser shows it: as a page with one pre. Its Source is the text.
func ParseText(ctx context.Context, data []byte, label string) (*Page, error) {
	text, name, err := DecodeText(data, label)
	if err != nil {
		return nil, err
	}
	page, err := ParseString(ctx, "<pre>\n"+html.EscapeString(strings.ReplaceAll(text, "\r\n", "\n")))
	if err != nil {
		return nil, err
	}
	page.Source = text
	page.Charset = name
	return page, nil
}

// DecodeText reads a reply that has no markup to name its charset in, and returns that too.
func DecodeText(data []byte, label string) (text, name string, err error) {
	name, certain := charsetOf(data, label)
	// DetermineEncoding reads 1,024 bytes, and an export's first accent may come far later.
	if !certain && utf8.Valid(data) {
		name = "utf-8"
	}
	text, err = charsets.Decode(data, name)
	return text, name, err
}

func charsetOf(data []byte, label string) (name string, certain bool) {
	_, name, certain = charset.DetermineEncoding(data, "text/html; charset="+label)
	return name, certain
}

func parseAs(ctx context.Context, data []byte, label string) (*Page, error) {
	text, err := charsets.Decode(data, label)
	if err != nil {
		return nil, err
	}
	page, err := ParseString(ctx, text)
	if err != nil {
		return nil, err
	}
	page.Charset = label
	return page, nil
}

// ParseString reads a page that is already text.
func ParseString(ctx context.Context, text string) (*Page, error) {
	if err := request.From(ctx).Budget.Spend(treeSize(text)); err != nil {
		return nil, err
	}
	// No script runs here, so what noscript holds is part of the page.
	root, err := html.ParseWithOptions(cancellable{ctx, strings.NewReader(text)}, html.ParseOptionEnableScripting(false))
	return &Page{Root: root, Source: text, Charset: "utf-8"}, err
}

// cancellable lets a deadline stop the parser.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, fault.Ended(c.ctx)
	}
	return c.Reader.Read(p)
}

func (p *Page) declaredCharset() string {
	for n := range p.Root.Descendants() {
		if n.DataAtom != atom.Meta {
			continue
		}
		if label := htmlquery.SelectAttr(n, "charset"); label != "" {
			return label
		}
		if strings.EqualFold(htmlquery.SelectAttr(n, "http-equiv"), "content-type") {
			_, params := mediatype.Parse(htmlquery.SelectAttr(n, "content"))
			return params["charset"]
		}
	}
	return ""
}

// Fragment returns the page as XML in no namespace. A tag or attribute whose
// name XML cannot write is left out; what such a tag holds is kept.
func (p *Page) Fragment(meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	build(b, p.Root)
	return b.Fragment()
}

func build(b *xmltree.Builder, n *html.Node) {
	if n.Type == html.TextNode {
		b.Text(n.Data)
	}
	if n.Type == html.ElementNode && xmltree.IsName(n.Data) {
		b.Start(xmltree.Name{Local: n.Data})
		defer b.End()
		for _, a := range n.Attr {
			if a.Namespace == "" && a.Key != "xmlns" && xmltree.IsName(a.Key) {
				b.Attr(xmltree.Name{Local: a.Key}, a.Val)
			}
		}
	}
	for child := n.FirstChild; child != nil && b.Err() == nil; child = child.NextSibling {
		build(b, child)
	}
}
