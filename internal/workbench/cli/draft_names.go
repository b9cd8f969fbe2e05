package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/xml/xmltree"
)

// draftNames are the names in use. They are in lower case, as SQL would not tell them apart.
type draftNames map[string]bool

// add returns a new name that is made of the text, or else of the fallback.
func (taken draftNames) add(text, fallback string) string {
	base := camelCase(text)
	if !xmltree.IsName(base) {
		base = cmp.Or(fallback, "value")
	}
	name := base
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(base, n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// camelCase makes a name such as lastTrade of a heading such as "Last trade:". It takes up to four words.
func camelCase(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var name string
	for i, word := range words[:min(len(words), 4)] {
		runes := []rune(strings.ToLower(word))
		if i > 0 {
			runes[0] = unicode.ToUpper(runes[0])
		}
		name += string(runes)
	}
	return name
}
