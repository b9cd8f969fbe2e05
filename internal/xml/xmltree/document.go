package xmltree

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/weft/weft/internal/xml/charsets"
)

// DefaultDepth is how deeply elements may nest unless Limits says otherwise.
const DefaultDepth = 256

// Limits bounds what a reader builds. The zero value allows DefaultDepth and
// any amount of memory.
type Limits struct {
	Depth int
	Meter Meter
	// Pool, unless nil, lends the memory of the nodes.
	Pool *Pool
}

// OrDefault fills in what l leaves unset.
func (l Limits) OrDefault() Limits {
	if l.Depth == 0 {
		l.Depth = DefaultDepth
	}
	if l.Meter == nil {
		l.Meter = Unmetered
	}
	return l
}

// Document is a parsed XML document.
type Document struct {
	// Root is the one top-level element. Its Parent is the document node.
	Root  *Node
	text  string
	lease *lease
}

// Position is a place in a document, counted in characters from 1.
type Position struct {
	Line, Column int
}

// SyntaxError says where and why a document is not acceptable XML.
type SyntaxError struct {
	Position
	Message string
	// TooDeep means that the document passes Limits.Depth, and may be well-formed.
	TooDeep bool
	// NeedsDTD means that the document declares entities or defaults, and may be well-formed.
	NeedsDTD bool
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

var encodingDeclaration = regexp.MustCompile(`^<\?xml\s[^>]*encoding\s*=\s*["']([^"']*)`)

// Parse reads a document. As in RFC 7303, its charset is given by its
// byte-order mark, else by label (from Content-Type), else by its declaration.
func Parse(data []byte, label string, limits Limits) (*Document, error) {
	text, err := decode(data, label)
	if err != nil {
		return nil, err
	}
	return ParseString(text, limits)
}

// Decode returns the text that Parse would read.
func Decode(data []byte) (string, error) {
	text, err := decode(data, "")
	return normalizeLineEnds(text), err
}

func decode(data []byte, label string) (string, error) {
	if label == "" {
		label = DeclaredCharset(data)
	}
	text, err := charsets.Decode(data, label)
	if err != nil {
		return "", &SyntaxError{Position: Position{Line: 1, Column: 1}, Message: err.Error()}
	}
	return text, nil
}

// isCopy reports whether text that was read from data takes memory of its own.
func isCopy(text string, data []byte) bool { return unsafe.StringData(text) != unsafe.SliceData(data) }

// DeclaredCharset returns the encoding that the XML declaration names, or "".
func DeclaredCharset(data []byte) string {
	head := bytes.TrimSpace(data[:min(len(data), 256)])
	if !bytes.HasPrefix(head, []byte("<?xml")) {
		return ""
	}
	match := encodingDeclaration.FindSubmatch(head)
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if match == nil || strings.HasPrefix(strings.ToLower(string(match[1])), "utf-16") {
		return ""
	}
	return string(match[1])
}

// ParseString reads a document that is already text, ignoring the charset that
// it declares.
func ParseString(text string, limits Limits) (*Document, error) {
	return read(normalizeLineEnds(text), limits.OrDefault(), nil)
}

// normalizeLineEnds reads every kind of line end as "\n", as XML does.
func normalizeLineEnds(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

// read builds the whole tree if the skimmer is nil.
func read(text string, limits Limits, s *skimmer) (*Document, error) {
	borrowed := limits.Pool.borrow()
	defer borrowed.unpin()
	if borrowed == nil {
		limits.Pool = nil
	}
	if s != nil {
		s.source = newSkimmed(text, limits, borrowed)
	}

	r := reader{text: text, limits: limits, stamp: borrowed.stamp(), marks: make([]int, 0, 8), skimmer: s}
	root, err := r.document()
	if err != nil {
		return nil, err
	}
	if s != nil {
		s.source.root = root
	}
	return &Document{Root: root, text: text, lease: borrowed}, nil
}

// Built returns a skimmed document with all of its tree, and any other as it is.
func (d *Document) Built() (*Document, error) {
	if !isFolded(d.Root) {
		return d, nil
	}
	root, err := skimmedOf(d.Root).inWhole(d.Root)
	if err != nil {
		return nil, err
	}
	return &Document{Root: root, text: d.text, lease: d.lease}, nil
}

// Fragment returns the root element alone.
func (d *Document) Fragment() Fragment {
	return Fragment{&list{nodes: []*Node{d.Root}, lease: d.lease, folded: isFolded(d.Root)}}
}

// Position returns where one of the document's nodes starts.
func (d *Document) Position(n *Node) Position { return PositionAt(d.text, Order(n)) }

// PositionOf is Position for a node of which only the [Order] has been kept.
func (d *Document) PositionOf(order int) Position { return PositionAt(d.text, order) }

// ValuePosition returns the place that lies offset bytes into the value of an
// element's index'th attribute.
func (d *Document) ValuePosition(element *Node, index, offset int) Position {
	at := d.valueStart(element, index)
	// A character of the value is either itself or a reference in the source.
	value := element.Attr[index].Value
	for _, r := range value[:min(offset, len(value))] {
		if d.text[at] == '&' {
			at += strings.IndexByte(d.text[at:], ';') + 1
		} else {
			at += utf8.RuneLen(r)
		}
	}
	return PositionAt(d.text, at)
}

// Text returns the document's own, with every line end as "\n". The [Order] of a node is an offset in it.
func (d *Document) Text() string { return d.text }

// ValueSpan returns the offsets in Text between the quotes of an element's index'th attribute.
func (d *Document) ValueSpan(element *Node, index int) (start, end int) {
	start = d.valueStart(element, index)
	return start, start + strings.IndexByte(d.text[start:], d.text[start-1])
}

// valueStart returns the offset just after an attribute's opening quote. The tree
// does not record it, so this counts pairs of quotes from the start of the tag.
func (d *Document) valueStart(element *Node, index int) int {
	at := Order(element)
	for i := 0; ; i++ {
		at += strings.IndexAny(d.text[at:], `"'`) + 1
		if i == index {
			return at
		}
		quote := d.text[at-1]
		at += strings.IndexByte(d.text[at:], quote) + 1
	}
}

// PositionAt returns the place of an offset in a text.
func PositionAt(text string, offset int) Position {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return Position{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
}
