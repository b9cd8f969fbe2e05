package htmltree

import (
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const nodeSize = int(unsafe.Sizeof(html.Node{}))

type openTag struct {
	name atom.Atom
	raw  string
}

// treeSize estimates the memory of a page's tree before the parser, which has no
// limit of its own, builds it. The length alone will not do: each formatting
// element left open, such as font, is copied into every later paragraph.
func treeSize(text string) int {
	var (
		open     []openTag
		outside  [][]openTag // a table's cells do not inherit what is open around it
		size, at int
		reopens  bool
	)
	for z := html.NewTokenizer(strings.NewReader(text)); ; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return size + 2*len(text)
		}
		raw := text[at : at+len(z.Raw())]
		at += len(raw)
		if kind != html.EndTagToken {
			size += nodeSize
			for i := 0; reopens && i < len(open); i++ {
				size += nodeSize + len(open[i].raw)
			}
			reopens = false
		}
		name, _ := z.TagName()
		switch tag := atom.Lookup(name); tag {
		case 0, atom.Br, atom.Img, atom.Input:
		case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
			open = afterFormatting(open, openTag{tag, raw}, kind == html.EndTagToken)
		case atom.Table:
			if kind != html.EndTagToken {
				open, outside = nil, append(outside, open)
			} else if last := len(outside) - 1; last >= 0 {
				open, outside = outside[last], outside[:last]
			}
		case atom.Td, atom.Th:
			if len(outside) > 0 {
				open = open[:0]
			}
		default:
			reopens = true
		}
	}
}

// maxOpen is the depth at which the parser gives up.
const maxOpen = 512

func afterFormatting(open []openTag, tag openTag, closes bool) []openTag {
	alike := 0
	for i, other := range slices.Backward(open) {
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
