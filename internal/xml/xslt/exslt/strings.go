package exslt

import (
	"fmt"
	"iter"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/functions"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

var stringFunctions = module{
	"tokenize":   pure(1, 2, xpath.KindNodeSet, tokenize),
	"split":      pure(1, 2, xpath.KindNodeSet, split),
	"concat":     pure(1, 1, xpath.KindString, concat),
	"padding":    pure(1, 2, xpath.KindString, padding),
	"align":      pure(2, 3, xpath.KindString, align),
	"replace":    {MinArguments: 3, MaxArguments: 3, Result: xpath.KindNodeSet, Reads: xpath.ReadsNothing, Call: replace},
	"encode-uri": pure(2, 3, xpath.KindString, encodeURI),
	"decode-uri": pure(1, 2, xpath.KindString, decodeURI),
}

// tokenize divides at any of some characters. With none, each character is a token.
func tokenize(meter xmltree.Meter, a arguments) (xpath.Value, error) {
	delimiters := a.text(1, " \t\r\n")
	if delimiters == "" {
		return tokens(strings.SplitSeq(a[0].String(), ""), meter)
	}
	set := slices.Sorted(slices.Values([]rune(delimiters)))
	isDelimiter := func(c rune) bool {
		_, found := slices.BinarySearch(set, c)
		return found
	}
	return tokens(strings.FieldsFuncSeq(a[0].String(), isDelimiter), meter)
}

func split(meter xmltree.Meter, a arguments) (xpath.Value, error) {
	return tokens(strings.SplitSeq(a[0].String(), a.text(1, " ")), meter)
}

// tokens leaves out those that are empty.
func tokens(texts iter.Seq[string], meter xmltree.Meter) (xpath.Value, error) {
	b := xmltree.NewBuilder(meter)
	for text := range texts {
		if b.Err() != nil {
			break
		}
		if text != "" {
			b.Leaf("token", text)
		}
	}
	return built(b, meter)
}

func concat(meter xmltree.Meter, a arguments) (xpath.Value, error) {
	nodes, err := a.nodes(0)
	var joined strings.Builder
	for i := 0; i < len(nodes) && err == nil; i++ {
		text := nodes[i].String()
		err = meter.Spend(len(text))
		joined.WriteString(text)
	}
	return xpath.String(joined.String()), err
}

func padding(meter xmltree.Meter, a arguments) (xpath.Value, error) {
	fill := []rune(a.text(1, " "))
	wanted := a[0].Number()
	if len(fill) == 0 || !(wanted >= 1) {
		return xpath.String(""), nil
	}
	length := int(min(wanted, math.MaxInt32))
	whole := string(fill)
	if err := meter.Spend((length/len(fill) + 1) * len(whole)); err != nil {
		return nil, err
	}
	return xpath.String(strings.Repeat(whole, length/len(fill)) + string(fill[:length%len(fill)])), nil
}

// align writes a text over a padding, whose length the result has.
func align(_ xmltree.Meter, a arguments) (xpath.Value, error) {
	text := []rune(a[0].String())
	result := []rune(a[1].String())
	spare := max(0, len(result)-len(text))
	switch a.text(2, "left") {
	case "right":
		copy(result[spare:], text)
	case "center":
		copy(result[spare/2:], text)
	default:
		copy(result, text)
	}
	return xpath.String(result), nil
}

// replace takes the longest search string that is found at each place. One that has no
// replacement is removed, and an empty one is found between characters. The result is a text node.
func replace(frame xpath.Frame, given []xpath.Value) (xpath.Value, error) {
	ctx := frame.(functions.Frame).Context()
	meter := frame.Limits().Meter
	table := newReplacements(stringsOf(given[1]), stringsOf(given[2]))

	b := xmltree.NewBuilder(meter)
	text := given[0].String()
	done := 0
	for at := 0; at < len(text) && b.Err() == nil; {
		if ctx.Err() != nil { // many long search strings take long at each place
			return nil, fault.Ended(ctx)
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		if search, found := table.longestAt(text[at:]); found && (search != "" || at > done) {
			b.Text(text[done:at])
			b.Text(table.bySearch[search])
			done = at + len(search)
			size = max(size, len(search))
		}
		at += size
	}
	b.Text(text[done:])
	return built(b, meter)
}

type replacements struct {
	bySearch map[string]string
	lengths  []int // of the search strings, from the longest down
}

func newReplacements(searches, texts []string) replacements {
	r := replacements{bySearch: map[string]string{}}
	for i, search := range slices.Backward(searches) { // as the first mention wins
		r.bySearch[search] = ""
		if i < len(texts) {
			r.bySearch[search] = texts[i]
		}
		r.lengths = append(r.lengths, len(search))
	}
	slices.SortFunc(r.lengths, func(a, b int) int { return b - a })
	r.lengths = slices.Compact(r.lengths)
	return r
}

func (r replacements) longestAt(text string) (search string, found bool) {
	for _, length := range r.lengths {
		if length > len(text) {
			continue
		}
		if _, found := r.bySearch[text[:length]]; found {
			return text[:length], true
		}
	}
	return "", false
}

func stringsOf(value xpath.Value) []string {
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		return []string{value.String()}
	}
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.String()
	}
	return texts
}

// encodeURI always leaves the marks of RFC 2396, and may leave the reserved characters.
func encodeURI(meter xmltree.Meter, a arguments) (xpath.Value, error) {
	charset, err := charsets.ForWriting(a.text(2, "UTF-8"))
	if err != nil {
		return nil, err
	}
	data, err := charset.NewEncoder().String(a[0].String())
	if err != nil {
		return nil, fmt.Errorf("encode-uri() was given a character that %s lacks", a[2])
	}
	kept := "-_.!~*'()"
	if !a[1].Boolean() {
		kept += ";/?:@&=+$,[]"
	}
	var out []byte
	for _, c := range []byte(data) {
		if c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || strings.IndexByte(kept, c) >= 0) {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return xpath.String(out), meter.Spend(len(out))
}

var escape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// decodeURI gives empty text if the bytes are none in the charset.
func decodeURI(_ xmltree.Meter, a arguments) (xpath.Value, error) {
	data := escape.ReplaceAllStringFunc(a[0].String(), func(escaped string) string {
		c, _ := url.PathUnescape(escaped)
		return c
	})
	text, err := charsets.Decode([]byte(data), a.text(1, ""))
	if xmltree.IllegalAt(text) >= 0 {
		text = ""
	}
	return xpath.String(text), err
}
