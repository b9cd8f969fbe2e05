package htmltree

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// ErrNotXML is the error of [ParseXHTML] for a page that is not well formed.
var ErrNotXML = errors.New("it is not well-formed XML")

var declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)

// ParseXHTML reads a page as XML, so that <script/> is an empty element. The tree is like
// one that [Parse] gives: a table's rows are in a tbody.
//
// Package xmltree cannot do this, as it refuses entities such as &nbsp;.
func ParseXHTML(ctx context.Context, data []byte, label string) (*Page, error) {
	_, name := charset.Lookup(cmp.Or(label, xmltree.DeclaredCharset(data), "utf-8"))
	text, err := charsets.Decode(data, name)
	if err != nil {
		return nil, err
	}
	// Package xml would refuse the declaration's charset, and any version but 1.0.
	decoder := xml.NewDecoder(cancellable{ctx, strings.NewReader(text[len(declaration.FindString(text)):])})
	decoder.Entity = xml.HTMLEntity

	r := xhtmlReader{open: []*html.Node{{Type: html.DocumentNode}}}
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return r.page(ctx, cmp.Or(name, "utf-8"))
		case ctx.Err() != nil:
			return nil, fault.Ended(ctx)
		case err != nil, len(r.open) > maxOpen:
			return nil, ErrNotXML
		}
		if err := request.From(ctx).Budget.Spend(nodeSize + int(decoder.InputOffset()-start)); err != nil {
			return nil, err
		}
		r.add(token)
	}
}

// xhtmlReader builds a tree from tokens.
type xhtmlReader struct {
	open []*html.Node // the document, and the elements that have not ended
	// hasStrays means that something, usually a form, stands between a table and its cells.
	hasStrays bool
}

// page returns what has been read. It has no Source unless HTML's parser has had to sort out its tables.
func (r *xhtmlReader) page(ctx context.Context, charsetName string) (*Page, error) {
	if !r.hasStrays {
		return &Page{Root: r.open[0], Charset: charsetName}, nil
	}
	var source strings.Builder
	if html.Render(&source, r.open[0]) != nil {
		return nil, ErrNotXML
	}
	page, err := ParseString(ctx, source.String())
	if err != nil {
		return nil, err
	}
	page.Charset = charsetName
	return page, nil
}

// isStray reports whether a part of a table is in an element that cannot hold it.
func isStray(n, parent *html.Node) bool {
	switch n.DataAtom {
	case atom.Td, atom.Th:
		return parent.DataAtom != atom.Tr
	case atom.Tr:
		return parent.DataAtom != atom.Tbody && parent.DataAtom != atom.Thead && parent.DataAtom != atom.Tfoot
	case atom.Tbody, atom.Thead, atom.Tfoot:
		return parent.DataAtom != atom.Table
	}
	return false
}

func (r *xhtmlReader) add(token xml.Token) {
	parent := r.open[len(r.open)-1]
	switch token := token.(type) {
	case xml.StartElement:
		n := newElement(token.Name.Local)
		for _, a := range token.Attr {
			if a.Name.Space != "xmlns" {
				n.Attr = append(n.Attr, html.Attribute{Key: a.Name.Local, Val: a.Value})
			}
		}
		if n.DataAtom == atom.Tr && parent.DataAtom == atom.Table {
			parent = bodyOf(parent)
		}
		r.hasStrays = r.hasStrays || isStray(n, parent)
		parent.AppendChild(n)
		r.open = append(r.open, n)
	case xml.EndElement:
		r.open = r.open[:len(r.open)-1]
	case xml.CharData:
		if parent.Type == html.ElementNode && (parent.DataAtom != atom.Table || len(bytes.TrimSpace(token)) > 0) {
			parent.AppendChild(&html.Node{Type: html.TextNode, Data: string(token)})
		}
	}
}

func newElement(name string) *html.Node {
	name = strings.ToLower(name)
	return &html.Node{Type: html.ElementNode, Data: name, DataAtom: atom.Lookup([]byte(name))}
}

// bodyOf returns the tbody that a table ends with, and adds one if there is none.
func bodyOf(table *html.Node) *html.Node {
	if table.LastChild == nil || table.LastChild.DataAtom != atom.Tbody {
		table.AppendChild(newElement("tbody"))
	}
	return table.LastChild
}
