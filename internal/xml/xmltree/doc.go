// Package xmltree reads, builds and writes XML as trees of [xmlquery.Node].
//
// A finished tree is never changed, so any number of goroutines can share its
// subtrees. [Parse] makes a tree from text, and a [Builder] makes one from new nodes
// and links to parts of other trees. Either gives a [Fragment], the read-only list
// of nodes that the rest of Weft passes around, and [Append] writes that as XML.
// Adjacent text and CDATA are always one text node. Memory is charged to a [Meter]
// as it is taken, and may be lent by a [Pool] for the length of one request. [Skim] is Parse
// for a message that may only be passed on, and puts off building most of its tree.
//
// Start reading at fragment.go. The parser begins in reader.go, and goes on in
// tags.go and text.go. namespaces.go works out which declarations a subtree needs
// when it leaves its document, and lease.go stops lent nodes from being read too late.
// skim.go and fold.go are the two halves of skimming.
package xmltree

import "github.com/antchfx/xmlquery"

type (
	// Node is an element, text, a comment, a processing instruction or a document.
	// This package has its own uses for LineNumber (see Order) and, in all but
	// processing instructions, for ProcInst. So tell a node's kind only by its Type.
	Node = xmlquery.Node
	// Attr is an attribute. Its Name.Space is its prefix.
	Attr = xmlquery.Attr
)
