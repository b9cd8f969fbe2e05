package page

import (
	"hash/maphash"

	"github.com/antchfx/htmlquery"
	antchfx "github.com/antchfx/xpath"
)

// navigator stops moving once the page's deadline has passed.
type navigator struct {
	*htmlquery.NodeNavigator
	page *Page
}

func (n *navigator) MoveToChild() bool { return n.page.proceed() && n.NodeNavigator.MoveToChild() }

func (n *navigator) MoveToNext() bool { return n.page.proceed() && n.NodeNavigator.MoveToNext() }

func (n *navigator) MoveToPrevious() bool {
	return n.page.proceed() && n.NodeNavigator.MoveToPrevious()
}

// MoveToRoot goes to the document; htmlquery would go to where the search began.
func (n *navigator) MoveToRoot() {
	n.NodeNavigator = htmlquery.CreateXPathNavigator(rootOf(n.Current()))
}

func (n *navigator) Copy() antchfx.NodeNavigator {
	return &navigator{NodeNavigator: n.NodeNavigator.Copy().(*htmlquery.NodeNavigator), page: n.page}
}

func (n *navigator) MoveTo(other antchfx.NodeNavigator) bool {
	target, is := other.(*navigator)
	if is {
		n.NodeNavigator = target.NodeNavigator.Copy().(*htmlquery.NodeNavigator)
	}
	return is
}

var attributeSeed = maphash.MakeSeed()

// Identity lets antchfx/xpath tell nodes apart without counting the siblings before each.
func (n *navigator) Identity() uint64 {
	position := uint64(n.page.position(n.page.original(n.Current())))
	if n.NodeType() != antchfx.AttributeNode {
		return position
	}
	// The navigator does not say which attribute it is at.
	type attribute struct {
		owner       uint64
		name, value string
	}
	return maphash.Comparable(attributeSeed, attribute{owner: position, name: n.LocalName(), value: n.Value()}) | 1<<63
}
