package page

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/jsonxml"
)

// parseJSON makes elements of JSON by the rules of package jsonxml, as scripts have it.
func (p *Page) parseJSON(options Options) error {
	text, err := charsets.Decode(p.Reply.Body, options.Charset)
	if err != nil {
		return p.Reply.Unreadable("JSON", err)
	}
	budget := request.From(p.ctx).Budget
	value, err := jsonxml.Decode(text, budget.XML())
	if errors.Is(err, limits.ErrPassed) {
		return err
	}
	// Sites also give this type to their error pages, and to JSON inside a call of a function.
	if err != nil {
		p.medium = sniff(p.Reply.Body)
		p.whyBare = fmt.Errorf("the reply is not JSON: %w", err)
		return p.parse(options)
	}

	p.Page = htmltree.Page{Root: &html.Node{Type: html.DocumentNode}, Source: text, Charset: "utf-8"}
	p.isXML = true
	p.emptyLists = map[string]bool{}
	p.nulls = map[*html.Node]bool{}
	b := treeBuilder{meter: budget}
	p.fillFromJSON(&b, p.Root, value)
	return b.err
}

// fillFromJSON adds what is inside a value to its element.
func (p *Page) fillFromJSON(b *treeBuilder, n *html.Node, v jsonxml.Value) {
	switch v.Kind {
	case jsonxml.Null:
		p.nulls[n] = true
	case jsonxml.Scalar:
		b.addText(n, v.Text)
	case jsonxml.Array:
		p.addFromJSON(b, n, "item", v.Parts)
	case jsonxml.Object:
		for i, member := range v.Parts {
			values := v.Parts[i : i+1]
			if member.Kind == jsonxml.Array {
				values = member.Parts
			}
			p.addFromJSON(b, n, jsonxml.ElementName(member.Key), values)
		}
	}
}

// addFromJSON adds an element for each value.
func (p *Page) addFromJSON(b *treeBuilder, parent *html.Node, name string, values []jsonxml.Value) {
	if len(values) == 0 {
		p.emptyLists[strings.ToLower(name)] = true
	}
	for _, v := range values {
		if b.err != nil {
			return
		}
		p.fillFromJSON(b, b.add(parent, html.ElementNode, name), v)
	}
}

// IsNull reports whether a match is a null of JSON.
func (p *Page) IsNull(m Match) bool { return p.nulls[m.node] }
