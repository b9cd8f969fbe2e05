package widl

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
)

// placeholderMark stands for a %name% while a URL is resolved, which would mangle a %.
const placeholderMark = "0weftgap0"

// placeholderSyntax needs three characters, since %AB% may be the start of two escapes.
var placeholderSyntax = regexp.MustCompile(`%([A-Za-z_][\w-]{2,})%`)

// address compiles the URL of a service whose inputs are known.
func (c *compiler) address(op *operation, v source.Value) {
	text := op.markPlaceholders(strings.TrimSpace(v.Text))
	if unknown := placeholderSyntax.FindStringSubmatch(text); unknown != nil {
		// If the URL can be unescaped, the signs were escapes after all.
		if _, err := url.PathUnescape(text); err != nil {
			c.ValueErrorf(v, max(0, strings.Index(v.Text, unknown[0])), `no input named %s has USAGE="Internal"`, unknown[1])
			return
		}
	}
	if relative, err := url.Parse(text); err == nil && !relative.IsAbs() && c.base != nil {
		text = c.base.ResolveReference(relative).String()
	}

	texts := strings.Split(text, placeholderMark)
	address, err := backend.NewAddress(texts)
	if err != nil || len(texts) != len(op.placeholders)+1 {
		c.ValueErrorf(v, 0, "URL must start with http:// or https://, or be relative to a BASEURL")
		return
	}
	address.EmptySegments = slices.ContainsFunc(op.placeholders, func(in *input) bool { return in.Optional })
	op.address = address
	if address.Origin != nil {
		c.definition.origins = append(c.definition.origins, address.Origin)
	}
}

// markPlaceholders puts placeholderMark in the place of each %name% that names an Internal
// input, and adds that input to op.placeholders.
func (op *operation) markPlaceholders(text string) string {
	for at := 0; at < len(text); at++ {
		for i := range op.inputs {
			in := &op.inputs[i]
			placeholder := "%" + in.Name + "%"
			end := at + len(placeholder)
			if in.usage == usageInternal && end <= len(text) && strings.EqualFold(text[at:end], placeholder) {
				text = text[:at] + placeholderMark + text[end:]
				op.placeholders = append(op.placeholders, in)
			}
		}
	}
	return text
}

// fillAddress returns the URL with a value, in the site's charset, for each placeholder.
func (op *operation) fillAddress(given inputs.List) (*url.URL, error) {
	parts := make([]string, len(op.placeholders))
	for i, in := range op.placeholders {
		values, err := in.written(given)
		if err != nil {
			return nil, err
		}
		if len(values) > 1 {
			return nil, fault.Input("the input %s takes one value, and was given %d", in.Name, len(values))
		}
		encoded, err := page.Encode(strings.Join(values, ""), op.charset)
		if err != nil {
			return nil, err
		}
		parts[i] = encoded
	}
	return op.address.Fill(parts)
}
