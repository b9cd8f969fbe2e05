package pattern

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

// span is the characters from first to last.
type span struct{ first, last rune }

// class is a set of characters, as spans that are in order and do not touch. It is never changed.
type class []span

func classOf(runes ...rune) (c class) {
	for _, r := range runes {
		c = append(c, span{first: r, last: r})
	}
	return c.merged()
}

func classOfTables(tables ...*unicode.RangeTable) (c class) {
	add := func(first, last, stride rune) {
		if stride == 1 {
			c = append(c, span{first: first, last: last})
			return
		}
		for r := first; r <= last; r += stride {
			c = append(c, span{first: r, last: r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return c.merged()
}

// nameClass returns the characters that may stand in an XML name, or at its start.
func nameClass(atStart bool) (c class) {
	for r := range unicode.MaxRune {
		switch {
		case r != ':' && !xmltree.IsNameRune(r, atStart):
		case len(c) > 0 && c[len(c)-1].last == r-1:
			c[len(c)-1].last = r
		default:
			c = append(c, span{first: r, last: r})
		}
	}
	return c
}

// escapedClasses are by the letter after the backslash. Its capital means the complement.
var escapedClasses = map[rune]func() class{
	's': func() class { return classOf(' ', '\t', '\n', '\r') },
	'i': sync.OnceValue(func() class { return nameClass(true) }),
	'c': sync.OnceValue(func() class { return nameClass(false) }),
	'd': sync.OnceValue(func() class { return classOfTables(unicode.Nd) }),
	'w': sync.OnceValue(func() class { return classOfTables(unicode.P, unicode.Z, unicode.C).complement() }),
}

// merged makes a class of spans in any order.
func (c class) merged() (merged class) {
	byStart := func(a, b span) int { return cmp.Compare(a.first, b.first) }
	for _, s := range slices.SortedFunc(slices.Values(c), byStart) {
		if end := len(merged) - 1; end >= 0 && s.first <= merged[end].last+1 {
			merged[end].last = max(merged[end].last, s.last)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (c class) complement() (others class) {
	var next rune
	for _, s := range c {
		if s.first > next {
			others = append(others, span{first: next, last: s.first - 1})
		}
		next = s.last + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, span{first: next, last: unicode.MaxRune})
	}
	return others
}

func (c class) without(other class) class {
	return slices.Concat(c.complement(), other).merged().complement()
}

// String returns the class in Go's syntax.
func (c class) String() string {
	if len(c) == 0 {
		return `[^\x00-\x{10FFFF}]`
	}
	text := []byte{'['}
	for _, s := range c {
		text = appendEscaped(text, s.first)
		if s.last > s.first {
			text = append(text, '-')
			text = appendEscaped(text, s.last)
		}
	}
	return string(append(text, ']'))
}

func appendEscaped(text []byte, r rune) []byte {
	if r >= utf8.RuneSelf && utf8.ValidRune(r) {
		return utf8.AppendRune(text, r)
	}
	return fmt.Appendf(text, `\x{%X}`, r)
}
