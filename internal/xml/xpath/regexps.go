package xpath

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

func compilePattern(pattern, flags string) (*regexp.Regexp, error) {
	if strings.Trim(flags, "ims") != "" {
		return nil, fmt.Errorf("the flags %q are not among i, m and s", flags)
	}
	if flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	return regexp.Compile(pattern)
}

// pattern returns the call's regular expression, or nil after a failure.
func (i invocation) pattern() *regexp.Regexp {
	if i.call.pattern != nil {
		return i.call.pattern
	}
	pattern, err := compilePattern(i.string(1), i.string(i.call.function.flagsAt))
	if err != nil {
		i.failf("%s() was given a regular expression or flags that are not valid", i.call.name)
	}
	return pattern
}

func matches(i invocation) Value {
	if nodes, is := i.args[0].(NodeSet); is && len(nodes) == 0 && i.expr.lenient {
		return Boolean(false)
	}
	pattern := i.pattern()
	return Boolean(pattern != nil && pattern.MatchString(i.string(0)))
}

// replacementPart matches what XPath treats specially in a replacement.
var replacementPart = regexp.MustCompile(`\\[\\$]|\$[0-9]?`)

// goTemplate rewrites an XPath replacement for package regexp, which has no
// backslash escapes, and would read $1x as the group named 1x.
func goTemplate(replacement string) string {
	return replacementPart.ReplaceAllStringFunc(replacement, func(part string) string {
		switch part {
		case `\\`:
			return `\`
		case `\$`, `$`:
			return "$$"
		}
		return "${" + part[1:] + "}"
	})
}

// replace works match by match, so that a result that outgrows the request's
// memory is stopped on the way.
func replace(i invocation) Value {
	pattern := i.pattern()
	text := i.string(0)
	if pattern == nil {
		return String("")
	}
	template := goTemplate(i.string(2))

	var out []byte
	var end, charged int
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out = append(out, text[end:match[0]]...)
		out = pattern.ExpandString(out, template, text, match)
		end = match[1]
		if cap(out) > charged {
			charged = cap(out)
			if !i.afford(charged) {
				break
			}
		}
	}
	return String(append(out, text[end:]...))
}

// tokenize returns a token element for each part, since XPath 1.0 has no lists of strings.
func tokenize(i invocation) Value {
	text := i.string(0)
	var tokens []string
	if len(i.args) == 1 {
		tokens = words(text)
	} else if pattern := i.pattern(); pattern != nil && text != "" {
		tokens = pattern.Split(text, -1)
	}

	b := xmltree.NewBuilder(i.frame.Limits().Meter)
	for n := 0; n < len(tokens) && b.Err() == nil; n++ {
		b.Leaf("token", tokens[n])
	}
	built, err := b.Fragment()
	if err != nil {
		return i.fail(err)
	}
	nodes, err := Nodes(built, i.frame.Limits().Meter)
	if err != nil {
		return i.fail(err)
	}
	return nodes
}
