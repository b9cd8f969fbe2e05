package xpath

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

func words(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' })
}

func concat(i invocation) Value {
	parts := make([]string, len(i.args))
	for n := range parts {
		parts[n] = i.string(n)
	}
	return i.join(parts, "")
}

func stringJoin(i invocation) Value {
	var parts []string
	i.some(i.nodes(), func(text string) bool {
		parts = append(parts, text)
		return !i.afford(len(text))
	})
	return i.join(parts, i.string(1))
}

func (i invocation) join(parts []string, separator string) Value {
	size := len(parts) * len(separator)
	for _, part := range parts {
		size += len(part)
	}
	if !i.afford(size) {
		return String("")
	}
	return String(strings.Join(parts, separator))
}

func substringBefore(i invocation) Value {
	if before, _, found := strings.Cut(i.string(0), i.string(1)); found {
		return String(before)
	}
	return String("")
}

func substringAfter(i invocation) Value {
	_, after, _ := strings.Cut(i.string(0), i.string(1))
	return String(after)
}

func substring(i invocation) Value {
	first, end := round(i.number(1)), math.Inf(1)
	if len(i.args) == 3 {
		end = first + round(i.number(2))
	}
	var kept strings.Builder
	position := 0.0
	for _, r := range i.string(0) {
		if position++; position >= end {
			break
		} else if position >= first && position < end {
			kept.WriteRune(r)
		}
	}
	return String(kept.String())
}

func translate(i invocation) Value {
	from, to := []rune(i.string(1)), []rune(i.string(2))
	table := make(map[rune]rune, len(from))
	for n := len(from) - 1; n >= 0; n-- { // backwards, as the first mention wins
		if table[from[n]] = -1; n < len(to) {
			table[from[n]] = to[n]
		}
	}
	return String(strings.Map(func(r rune) rune {
		if replacement, found := table[r]; found {
			return replacement
		}
		return r
	}, i.string(0)))
}

func lang(i invocation) Value {
	for n, ok := i.node, true; ok; n, ok = n.parent() {
		if n.Element() == nil {
			continue
		}
		if tag, found := xmltree.Attribute(n.tree, xmltree.NamespaceXML, "lang"); found {
			return Boolean(strings.HasPrefix(strings.ToLower(tag)+"-", strings.ToLower(i.string(0))+"-"))
		}
	}
	return Boolean(false)
}

func compilePattern(pattern, flags string) (*regexp.Regexp, error) {
	if strings.Trim(flags, "ims") != "" {
		return nil, fmt.Errorf("the flags %q are not among i, m and s", flags)
	}
	if flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	return regexp.Compile(pattern)
}

// pattern returns nil after a failure.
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
	pattern := i.pattern()
	return Boolean(pattern != nil && pattern.MatchString(i.string(0)))
}

// replacementPart matches what XPath treats specially in a replacement.
var replacementPart = regexp.MustCompile(`\\[\\$]|\$[0-9]?`)

func replace(i invocation) Value {
	pattern, text := i.pattern(), i.string(0)
	if pattern == nil {
		return String("")
	}
	// Go would read $1x as the group named 1x.
	template := replacementPart.ReplaceAllStringFunc(i.string(2), func(part string) string {
		switch part {
		case `\\`:
			return `\`
		case `\$`, `$`:
			return "$$"
		}
		return "${" + part[1:] + "}"
	})
	var out []byte
	end, charged := 0, 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out = pattern.ExpandString(append(out, text[end:match[0]]...), template, text, match)
		end = match[1]
		if cap(out) > charged {
			if charged = cap(out); !i.afford(charged) {
				break
			}
		}
	}
	return String(append(out, text[end:]...))
}

func tokenize(i invocation) Value {
	var tokens []string
	if text := i.string(0); len(i.args) == 1 {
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
