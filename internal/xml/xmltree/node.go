package xmltree

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/antchfx/xmlquery"
)

// Namespaces that several packages name.
const (
	NamespaceXML = "http://www.w3.org/XML/1998/namespace"
	NamespaceXSD = "http://www.w3.org/2001/XMLSchema"
	NamespaceXSI = "http://www.w3.org/2001/XMLSchema-instance"
)

const (
	nodeSize = int(unsafe.Sizeof(Node{}))
	attrSize = int(unsafe.Sizeof(Attr{}))
)

// A Meter is told of memory before it is taken, and may refuse it.
type Meter interface {
	Spend(bytes int) error
}

// Unmetered is the Meter that allows everything.
var Unmetered Meter = unmetered{}

type unmetered struct{}

func (unmetered) Spend(int) error { return nil }

// Name is an element's or attribute's name.
type Name struct {
	Prefix, Local, Namespace string
}

// NameOf returns an element's name.
func NameOf(n *Node) Name {
	return Name{Prefix: n.Prefix, Local: n.Data, Namespace: n.NamespaceURI}
}

// AttrName returns an attribute's name.
func AttrName(a Attr) Name {
	return Name{Prefix: a.Name.Space, Local: a.Name.Local, Namespace: a.NamespaceURI}
}

// String returns the name as it is written.
func (n Name) String() string {
	if n.Prefix == "" {
		return n.Local
	}
	return n.Prefix + ":" + n.Local
}

// A node's LineNumber holds two numbers: its Order in the high bits, and its
// plainLength in the low plainBits. A table beside the tree would double the cost
// of parsing. On a 32-bit machine there is room only for the Order.
const (
	plainBits = (bits.UintSize - 32) * 3 / 4
	maxPlain  = 1<<plainBits - 1
)

// Order is a number that grows in document order within one tree. In a parsed
// tree it is the node's offset in the text.
func Order(n *Node) int { return n.LineNumber >> plainBits }

// plainLength is the length in the source of a parsed element's content, if the
// source spells it byte for byte as the writer would. The writer then copies it
// whole. Otherwise plainLength is zero.
func plainLength(n *Node) int { return n.LineNumber & maxPlain }

// OwnSize returns the bytes of a node's text and its attributes.
func OwnSize(n *Node) int {
	size := len(n.Data)
	if n.Type == xmlquery.ProcessingInstruction {
		size += len(n.ProcInst.Inst)
	}
	for _, a := range n.Attr {
		size += attrSize + len(a.Value)
	}
	return size
}

// IsElement reports whether n is an element.
func IsElement(n *Node) bool { return n.Type == xmlquery.ElementNode }

// IsText reports whether n is text.
func IsText(n *Node) bool { return n.Type == xmlquery.TextNode }

// rawMark is the Prefix of a text that [Builder.RawText] has added.
const rawMark = "raw"

// IsRaw reports whether a text is to be written without escapes.
func IsRaw(text *Node) bool { return text.Prefix == rawMark }

// Children yields the children of parent.
func Children(parent *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for n := parent.FirstChild; n != nil && yield(n); {
			n = n.NextSibling
		}
	}
}

// Elements yields the children of parent that are elements.
func Elements(parent *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			if IsElement(n) && !yield(n) {
				return
			}
		}
	}
}

// FirstElement returns the first child that is an element, or nil.
func FirstElement(parent *Node) *Node {
	for n := range Elements(parent) {
		return n
	}
	return nil
}

// Child returns the first child element with that local name, or nil.
// The parent may be nil, so that calls can be nested.
func Child(parent *Node, local string) *Node {
	if parent == nil {
		return nil
	}
	for n := range Elements(parent) {
		if n.Data == local {
			return n
		}
	}
	return nil
}

// Attribute returns the value of one of n's attributes.
func Attribute(n *Node, namespace, local string) (value string, found bool) {
	for _, a := range n.Attr {
		if a.Name.Local == local && a.NamespaceURI == namespace {
			return a.Value, true
		}
	}
	return "", false
}

// SetValue changes an element's index'th attribute, in a tree that nothing else shares.
func SetValue(element *Node, index int, value string) {
	element.Attr[index].Value = value
	markChanged(element.Parent)
}

// RemoveAttr takes away an element's index'th attribute, in a tree that nothing else shares.
func RemoveAttr(element *Node, index int) {
	element.Attr = slices.Delete(element.Attr, index, index+1)
	markChanged(element.Parent)
}

// SetText replaces all that is in an element, in a tree that nothing else shares.
func SetText(element *Node, text string) {
	element.FirstChild = nil
	element.LastChild = nil
	if text != "" {
		appendChild(element, &Node{Type: xmlquery.TextNode, Data: text, LineNumber: (Order(element) + 1) << plainBits})
	}
	markChanged(element)
}

// markChanged notes that the content of n and of its ancestors no longer matches the source.
func markChanged(n *Node) {
	for ; n != nil; n = n.Parent {
		n.LineNumber &^= maxPlain
	}
}

// IsNil reports whether an element is marked xsi:nil.
func IsNil(n *Node) bool {
	value, _ := Attribute(n, NamespaceXSI, "nil")
	return value == "true" || value == "1"
}

// Text returns the string value of n as XPath defines it, or "" for nil.
func Text(n *Node) string {
	switch {
	case n == nil:
		return ""
	case n.Type == xmlquery.ProcessingInstruction:
		return n.ProcInst.Inst
	case n.Type == xmlquery.TextNode || n.Type == xmlquery.CommentNode:
		return n.Data
	case n.FirstChild != nil && n.FirstChild == n.LastChild && IsText(n.FirstChild):
		return n.FirstChild.Data // the usual case, which needs no copy
	}
	return n.InnerText()
}

// TrimSpace removes XML's four white space characters from both ends.
func TrimSpace(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t\r\n")
}

func appendChild(parent, n *Node) {
	n.Parent = parent
	if last := parent.LastChild; last != nil {
		last.NextSibling = n
		n.PrevSibling = last
	} else {
		parent.FirstChild = n
	}
	parent.LastChild = n
}
