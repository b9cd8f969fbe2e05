package page

import (
	"errors"
	"regexp"
	"strings"
)

// slashed matches /expression/ and /expression/i.
var slashed = regexp.MustCompile(`(?s)^/(.+)/(i?)$`)

// CompilePattern reads /a regular expression/, which may match anywhere, or else
// a wildcard pattern, which must match the whole text.
func CompilePattern(pattern string) (*regexp.Regexp, error) {
	parts := slashed.FindStringSubmatch(pattern)
	if parts == nil {
		return compileWildcards(pattern)
	}
	if parts[2] == "i" {
		return regexp.Compile("(?i)" + parts[1])
	}
	return regexp.Compile(parts[1])
}

// compileWildcards reads * as any text, ? as one character and % as one word. A backslash
// takes the next character as it is.
func compileWildcards(pattern string) (*regexp.Regexp, error) {
	var (
		expression strings.Builder
		escaped    bool
	)
	// The text that it is matched against is collapsed too.
	for _, r := range collapse(pattern) {
		switch {
		case escaped || !strings.ContainsRune(`\*?%`, r):
			expression.WriteString(regexp.QuoteMeta(string(r)))
		case r == '*':
			expression.WriteString(".*")
		case r == '?':
			expression.WriteString(".")
		case r == '%':
			expression.WriteString(`\S+`)
		}
		escaped = !escaped && r == '\\'
	}
	if escaped {
		return nil, errors.New(`the pattern ends in a lone \`)
	}
	return regexp.Compile("(?s)^" + expression.String() + "$")
}
