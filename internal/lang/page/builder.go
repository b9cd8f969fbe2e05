package page

import (
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/xml/xmltree"
)

// treeBuilder makes nodes, and charges for them. Its user stops at its first error.
type treeBuilder struct {
	meter xmltree.Meter
	err   error
}

func (b *treeBuilder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	if b.err == nil {
		b.err = b.meter.Spend(int(unsafe.Sizeof(html.Node{})) + len(data))
	}
	n := &html.Node{Type: kind, Data: data}
	parent.AppendChild(n)
	return n
}

func (b *treeBuilder) addText(parent *html.Node, text string) {
	if text != "" {
		b.add(parent, html.TextNode, text)
	}
}

func (b *treeBuilder) addHTML(parent *html.Node, tag atom.Atom) *html.Node {
	n := b.add(parent, html.ElementNode, tag.String())
	n.DataAtom = tag
	return n
}
