package xslt

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// sortKey is one xsl:sort.
type sortKey struct {
	selection                  *xpath.Expr // nil for the node itself
	lang                       valueTemplate
	dataType, order, caseOrder option
	// collates means that text goes as in a dictionary, and not by its code points.
	collates bool
}

func (c *compiler) sortKey(n *xmltree.Node) sortKey {
	c.expectEmpty(n)
	selection := c.expression(optional(n, "select"))
	if c.isLater() && selection != nil && selection.IsNumber() && !optional(n, "data-type").Given() {
		c.Errorf(n, `XSLT 1.0 sorts numbers as text, unless data-type="number" is given%s`, c.versionNote())
	}
	return sortKey{
		selection: selection,
		lang:      c.valueTemplate(optional(n, "lang")),
		dataType:  c.option(n, "data-type", "text", "number"),
		order:     c.option(n, "order", "ascending", "descending"),
		caseOrder: c.option(n, "case-order", "lower-first", "upper-first"),
		collates:  optional(n, "lang").Given() || optional(n, "case-order").Given(),
	}
}

// sorted returns a copy of the nodes. The options of the keys are evaluated at the focus.
func (r *run) sorted(nodes []xpath.Node, sorts []sortKey, at focus) ([]xpath.Node, error) {
	if len(nodes) < 2 {
		return nodes, nil
	}
	keys := make([]xpath.SortKey, len(sorts))
	for i := range sorts {
		var err error
		if keys[i], err = sorts[i].in(r, at); err != nil {
			return nil, err
		}
	}
	defer r.values.releaseTo(r.values.spent)
	return xpath.Sort(nodes, keys)
}

// in returns the key as it is evaluated in a run.
func (k *sortKey) in(r *run, at focus) (xpath.SortKey, error) {
	dataType, dataTypeErr := k.dataType.eval(r, at)
	order, orderErr := k.order.eval(r, at)
	caseOrder, caseOrderErr := k.caseOrder.eval(r, at)
	lang, langErr := k.lang.eval(r, at)

	key := xpath.SortKey{Descending: order == "descending"}
	switch {
	case dataType == "number":
		key.Number = func(at focus) (float64, error) { return k.number(r, at) }
	case k.collates:
		collated := r.collation(lang, caseOrder == "upper-first")
		key.Text = func(at focus) (string, error) {
			text, err := k.text(r, at)
			return collated(text), err
		}
	default:
		key.Text = func(at focus) (string, error) { return k.text(r, at) }
	}
	return key, cmp.Or(dataTypeErr, orderErr, caseOrderErr, langErr)
}

func (k *sortKey) text(r *run, at focus) (text string, err error) {
	if k.selection == nil {
		text = at.Node.String()
	} else if text, err = r.xpath.String(k.selection, at); err != nil {
		return "", err
	}
	return text, cmp.Or(r.values.Spend(len(text)), r.proceed())
}

func (k *sortKey) number(r *run, at focus) (float64, error) {
	text, err := k.text(r, at)
	return xpath.ParseLeniently(text), err
}

// collation returns what makes a key whose bytes sort as a text does in a language.
func (r *run) collation(lang string, isUpperFirst bool) func(text string) string {
	tag, _ := language.Parse(lang) // an unknown one gets Unicode's own order
	base, _ := tag.Base()
	collator := r.collators[base.String()]
	if collator == nil {
		collator = collate.New(language.Make(base.String()))
		if r.collators == nil {
			r.collators = map[string]*collate.Collator{}
		}
		r.collators[base.String()] = collator
	}
	var buffer collate.Buffer
	return func(text string) string {
		if isUpperFirst {
			text = strings.Map(swapCase, text)
		}
		buffer.Reset()
		return string(collator.KeyFromString(&buffer, text))
	}
}

func swapCase(c rune) rune {
	if unicode.IsUpper(c) {
		return unicode.ToLower(c)
	}
	return unicode.ToUpper(c)
}
