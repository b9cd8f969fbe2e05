package xpath

import (
	"math"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

// words splits s at XML's white space, which is less than Unicode's.
func words(s string) []string {
	return strings.FieldsFunc(s, isSpace)
}

func isSpace(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }

func normalizeSpace(s string) string { return string(slice(s, strings.Join(words(s), " "))) }

// stringLength remembers a long text, since a recursion asks for that of each shorter end of it.
func stringLength(i invocation) Value {
	text := i.string(0)
	if len(text) < 256 {
		return Number(utf8.RuneCountInString(text))
	}
	counted := &i.counted
	if dropped, isEnd := strings.CutSuffix(counted.text, text); isEnd {
		counted.characters -= utf8.RuneCountInString(dropped)
	} else {
		counted.characters = utf8.RuneCountInString(text)
	}
	counted.text = text
	return Number(counted.characters)
}

type countedText struct {
	text       string
	characters int
}

func concat(i invocation) Value {
	parts := make([]string, 0, 8) // a fixed size stays off the heap
	for n := range i.args {
		parts = append(parts, i.string(n))
	}
	return i.join(parts, "")
}

func stringJoin(i invocation) Value {
	var parts []string
	i.some(i.nodes(), func(text string) bool {
		parts = append(parts, text)
		return !i.afford(len(text)) // true stops the walk
	})
	return i.join(parts, i.string(1))
}

// join is strings.Join, charged to the request before it is made.
func (i invocation) join(parts []string, separator string) Value {
	size := len(parts) * len(separator)
	for _, part := range parts {
		size += len(part)
	}
	if !i.afford(size) {
		return String("")
	}
	return String(strings.Join(parts, separator))
}

func substringBefore(i invocation) Value {
	text := i.string(0)
	if before, _, found := strings.Cut(text, i.string(1)); found {
		return slice(text, before)
	}
	return String("")
}

func substringAfter(i invocation) Value {
	text := i.string(0)
	_, after, _ := strings.Cut(text, i.string(1))
	return slice(text, after)
}

// substring counts characters from 1. Its bounds stay floats, because XPath
// defines the result for NaN and the infinities too.
func substring(i invocation) Value {
	first := round(i.number(1))
	end := math.Inf(1)
	if len(i.args) == 3 {
		end = first + round(i.number(2))
	}
	first = max(first, 1)
	if isEmpty := !(first < end); isEmpty { // as it is if either is NaN
		return String("")
	}
	text := i.string(0)
	rest := text[offsetOf(text, first-1):]
	return slice(text, rest[:offsetOf(rest, end-first)])
}

// offsetOf returns how many bytes the first characters of text take.
func offsetOf(text string, characters float64) int {
	if characters >= float64(len(text)) {
		return len(text)
	}
	left := int(characters)
	for offset := range text {
		if left == 0 {
			return offset
		}
		left--
	}
	return len(text)
}

func translate(i invocation) Value {
	from := []rune(i.string(1))
	to := []rune(i.string(2))
	table := make(map[rune]rune, len(from))
	for n := len(from) - 1; n >= 0; n-- { // backwards, as the first mention wins
		if n < len(to) {
			table[from[n]] = to[n]
		} else {
			table[from[n]] = -1 // which strings.Map drops
		}
	}
	lookUp := func(r rune) rune {
		if replacement, found := table[r]; found {
			return replacement
		}
		return r
	}
	return String(strings.Map(lookUp, i.string(0)))
}

// encodeForURI escapes all but letters, digits and -_.~, so that the result can be any part of a URL.
func encodeForURI(i invocation) Value {
	text := i.string(0)
	if !i.afford(3 * len(text)) {
		return String("")
	}
	return String(strings.ReplaceAll(url.QueryEscape(text), "+", "%20"))
}

// lang tests the nearest xml:lang, so that "en" matches both "EN" and "en-GB".
func lang(i invocation) Value {
	tag, found := languageOf(i.node)
	if !found {
		return Boolean(false)
	}
	wanted := strings.ToLower(i.string(0))
	return Boolean(strings.HasPrefix(strings.ToLower(tag)+"-", wanted+"-"))
}

// languageOf returns the xml:lang of n, or of its nearest ancestor that has one.
func languageOf(n Node) (tag string, found bool) {
	ancestorOrSelf.walk(n, func(n Node) bool {
		if element := n.Element(); element != nil {
			tag, found = xmltree.Attribute(element, xmltree.NamespaceXML, "lang")
		}
		return !found
	})
	return tag, found
}
