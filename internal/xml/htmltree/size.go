package htmltree

import (
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const nodeSize = int(unsafe.Sizeof(html.Node{}))

// openTag is a formatting element, such as b or font, that has not been closed.
type openTag struct {
	name atom.Atom
	raw  string // the start tag as it is written
}

// treeSize estimates the memory of a page's tree before the parser, which has no
// limit of its own, builds it. The length alone will not do: each formatting
// element left open, such as font, is copied into every later paragraph.
func treeSize(text string) int {
	var e estimate
	at := 0
	tokenizer := html.NewTokenizer(strings.NewReader(text))
	for {
		kind := tokenizer.Next()
		if kind == html.ErrorToken {
			return e.size + 2*len(text)
		}
		// The tokenizer reuses its buffer, so take the token's text from the source.
		raw := text[at : at+len(tokenizer.Raw())]
		at += len(raw)

		closes := kind == html.EndTagToken
		if !closes {
			e.addNode()
		}
		name, _ := tokenizer.TagName()
		e.track(openTag{name: atom.Lookup(name), raw: raw}, closes)
	}
}

// estimate follows a rough form of the HTML standard's "list of active formatting elements".
type estimate struct {
	size    int
	open    []openTag
	outside [][]openTag // what is open around each open table, which its cells do not inherit
	reopens bool        // a block has begun or ended, so the next node copies all that is open
}

func (e *estimate) addNode() {
	e.size += nodeSize
	if e.reopens {
		for _, tag := range e.open {
			e.size += nodeSize + len(tag.raw)
		}
		e.reopens = false
	}
}

// track notes what a token does to the open formatting elements.
func (e *estimate) track(tag openTag, closes bool) {
	switch tag.name {
	case 0, atom.Br, atom.Img, atom.Input:
		// Text, unknown tags and these empty ones close nothing.
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I,
		atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		e.open = afterFormatting(e.open, tag, closes)
	case atom.Table:
		if !closes {
			e.outside = append(e.outside, e.open)
			e.open = nil
		} else if last := len(e.outside) - 1; last >= 0 {
			e.open = e.outside[last]
			e.outside = e.outside[:last]
		}
	case atom.Td, atom.Th:
		if len(e.outside) > 0 {
			e.open = e.open[:0]
		}
	default:
		e.reopens = true
	}
}

// maxOpen is the depth at which the parser gives up.
const maxOpen = 512

// afterFormatting returns what is open after a formatting element's start or end tag.
func afterFormatting(open []openTag, tag openTag, closes bool) []openTag {
	alike := 0
	for i, other := range slices.Backward(open) {
		// Links do not nest, so a new one closes the last.
		if other.name == tag.name && (closes || tag.name == atom.A) {
			open = slices.Delete(open, i, i+1)
			break
		}
		if other == tag {
			alike++
		}
	}
	// The standard keeps three identical ones at most.
	if closes || alike >= 3 || len(open) == maxOpen {
		return open
	}
	return append(open, tag)
}
