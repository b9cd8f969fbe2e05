package caddymodule

import (
	"regexp"
	"slices"

	"github.com/caddyserver/caddy/v2"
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
