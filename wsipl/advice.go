package wsipl

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// mention is an expression in a script whose arithmetic is that of doubles.
type mention struct {
	at       source.Value
	text     string
	computes bool // it does arithmetic
}

// adviseDecimals warns of the first expression that computes with a value declared as a decimal,
// or gives one. It goes by names, since XPath has no types to follow.
func (c *compiler) adviseDecimals() {
	decimals := map[string]bool{}
	addDecimals(decimals, c.script.signature.Inputs)
	addDecimals(decimals, c.script.signature.Outputs)
	addDecimals(decimals, c.bodyFields)
	for _, m := range c.mentions {
		n := m.at.Element
		name := optional(n, "name").Text
		words := strings.FieldsFunc(m.text, func(r rune) bool { return !xmltree.IsNameRune(r, false) })
		readsOne := slices.ContainsFunc(words, func(word string) bool { return decimals[word] })
		givesOne := decimals[n.Parent.Data] || decimals[name] || strings.HasSuffix(optional(n, "type").Text, "decimal")
		if m.computes && (readsOne || givesOne) {
			warning := c.Place(n).Errorf(`this computes a decimal with doubles, in which 1.10 * 3 is not 3.3; add arithmetic="decimal" to the script`)
			c.script.warnings = append(c.script.warnings, warning)
			return
		}
		if readsOne && strings.HasSuffix(n.Data, "variable") {
			decimals[name] = true
		}
	}
}

func addDecimals(names map[string]bool, fields []service.Field) {
	for _, field := range fields {
		if field.Type == service.Decimal {
			names[field.Name] = true
		}
		addDecimals(names, field.Fields)
	}
}
