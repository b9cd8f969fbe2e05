package monitor

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Patterns match types of events. They are like those of services, but a * also matches
// the slashes that types may have.
type Patterns []string

// patternSpecials are the characters that have a meaning in a pattern.
const patternSpecials = `*?[\`

// Check refuses a pattern that is malformed, and so would match nothing.
func (patterns Patterns) Check() error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%.80q is not a valid pattern", pattern)
		}
	}
	return nil
}

// match reports whether any of the patterns matches the name.
func (patterns Patterns) match(name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matchPattern(pattern, name) })
}

// matchPattern hides the slashes from path.Match, whose * would stop at one.
func matchPattern(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}

// areLiteral reports whether each pattern matches only its own text.
func (patterns Patterns) areLiteral() bool {
	return !strings.ContainsAny(strings.Join(patterns, ""), patternSpecials)
}

// literalPrefix returns the text that all of a pattern's matches start with.
func literalPrefix(pattern string) string {
	if end := strings.IndexAny(pattern, patternSpecials); end >= 0 {
		return pattern[:end]
	}
	return pattern
}

// escapePattern returns the pattern that matches only the given text.
var escapePattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace

// TypesOf returns the patterns of the events that a service, or those of one file, give.
func TypesOf(service string) Patterns {
	name := escapePattern(service)
	return Patterns{"Q." + name, "Q." + name + ".*", "R." + name, "R." + name + ".*", "AS." + name + ".*"}
}
