package caddymodule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"

	"github.com/weft/weft/internal/gateway"
)

// placeholder tells a mistyped one, or one that needs a request, from a password that
// happens to hold braces.
var placeholder = regexp.MustCompile(`\{[a-z_]+(\.[\w./-]+)+\}`)

// expand fills in global placeholders. One that is empty is an error, because a key that is
// silently missing is hard to trace.
func expand(text string) (string, error) {
	return caddy.NewReplacer().ReplaceOrErr(text, true, placeholder.MatchString(text))
}

func expandInPlace(texts ...*string) error {
	for _, text := range texts {
		expanded, err := expand(*text)
		if err != nil {
			return err
		}
		*text = expanded
	}
	return nil
}

func expandAll(texts []string) ([]string, error) {
	expanded := slices.Clone(texts)
	for i := range expanded {
		if err := expandInPlace(&expanded[i]); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

// anyPlaceholder also matches those with no dot, such as the map directive makes.
var anyPlaceholder = regexp.MustCompile(`\{[A-Za-z_][\w./-]*\}`)

// needsRequest reports whether a text has a placeholder that cannot be filled in at load.
func needsRequest(text string) bool {
	return slices.ContainsFunc(anyPlaceholder.FindAllString(text, -1), func(p string) bool {
		namespace, _, _ := strings.Cut(p[1:], ".")
		return namespace != "env" && namespace != "file" && namespace != "system"
	})
}

// withoutShorthands writes out {header.X} and its like, which Caddy does only in site blocks.
func withoutShorthands(text string) string {
	segment := caddyfile.Segment{{Text: text}}
	httpcaddyfile.NewShorthandReplacer().ApplyToSegment(&segment)
	return segment[0].Text
}

// fill returns a text with its placeholders filled in for one request. That is "" if one is unknown
// or all are empty, since the text around them would pass for a value.
func fill(replacer *caddy.Replacer, text string, placeholders []string) string {
	hasValue := len(placeholders) == 0
	for _, p := range placeholders {
		value, isKnown := replacer.GetString(strings.Trim(p, "{}"))
		if !isKnown {
			return ""
		}
		hasValue = hasValue || value != ""
	}
	if !hasValue {
		return ""
	}
	// Once only: a second pass would expand {env.*} in the client's own text.
	return replacer.ReplaceKnown(text, "")
}

// routeParam is a param of a route, read once at load.
type routeParam struct {
	name, text string
	// placeholders are sure to be such. A word in braces with no dot is one only if a request has
	// set it, or if it is the whole text.
	placeholders, words []string
	isSecret            bool
}

func newRouteParam(name, text string) routeParam {
	p := routeParam{name: name, text: text, isSecret: !comesFromURL(text) && text != "{"+gateway.SubjectPlaceholder+"}"}
	for _, found := range anyPlaceholder.FindAllString(text, -1) {
		if found == text || placeholder.MatchString(found) {
			p.placeholders = append(p.placeholders, found)
		} else {
			p.words = append(p.words, found)
		}
	}
	return p
}

func (p routeParam) value(replacer *caddy.Replacer) string {
	placeholders := slices.Clip(p.placeholders)
	for _, word := range p.words {
		if _, isSet := replacer.Get(strings.Trim(word, "{}")); isSet {
			placeholders = append(placeholders, word)
		}
	}
	return fill(replacer, p.text, placeholders)
}

// comesFromURL reports whether a param is one placeholder for a part of the
// request's URL. The client knows that already, so faults need not hide it.
func comesFromURL(written string) bool {
	return strings.HasPrefix(written, "{http.request.uri") && strings.IndexByte(written, '}') == len(written)-1
}
