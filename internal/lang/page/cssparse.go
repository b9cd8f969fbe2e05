package page

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
)

// compileCSS takes apart a selector that cascadia has read as whole.
func compileCSS(source string, whole cascadia.SelectorGroup) matcher {
	if !strings.ContainsAny(source, ":~") {
		return delegate{whole} // it looks no further than an element's ancestors and neighbours
	}
	s := cssSplitter{rest: source}
	split := s.group()
	if s.failed || s.rest != "" {
		return delegate{whole}
	}
	return split
}

// cssSplitter finds the structure of a selector that is known to be valid.
type cssSplitter struct {
	rest   string
	failed bool
}

var (
	cssSpace = regexp.MustCompile(`^(?s:[ \t\r\n\f]|/\*.*?\*/)+`)
	// cssName takes a type, class, id or pseudo-class. A hexadecimal escape may end in a space.
	cssName       = regexp.MustCompile(`^[.#:]?(?s:[\w-]|[^\x00-\x7f]|\\[[:xdigit:]]{1,6}(?:\r\n|[ \t\r\n\f])?|\\.)+`)
	cssUniversal  = regexp.MustCompile(`^\*(\|\*)?`)
	cssRelative   = regexp.MustCompile(`^(?i):(not|has|haschild)\(`)
	cssCombinator = regexp.MustCompile(`^[+>~]`)
	cssComma      = regexp.MustCompile(`^,`)
	cssClosing    = regexp.MustCompile(`^\)`)
	// cssNth matches how cascadia writes :nth-child() and its kin, whichever way they were given.
	cssNth = regexp.MustCompile(`^:nth-(last-)?(child|of-type)\((-?\d+)n([+-]\d+)\)$`)
)

// take returns "" if the pattern does not match next.
func (s *cssSplitter) take(pattern *regexp.Regexp) string {
	taken := pattern.FindString(s.rest)
	s.rest = s.rest[len(taken):]
	return taken
}

func (s *cssSplitter) group() matcher {
	list := anyOf{s.selector()}
	for !s.failed && s.take(cssComma) != "" {
		list = append(list, s.selector())
	}
	return list
}

func (s *cssSplitter) selector() matcher {
	s.take(cssSpace)
	left := s.compound()
	for !s.failed {
		s.take(cssSpace)
		if s.rest == "" || s.rest[0] == ',' || s.rest[0] == ')' {
			break
		}
		combinator := byte(' ')
		if given := s.take(cssCombinator); given != "" {
			combinator = given[0]
			s.take(cssSpace)
		}
		left = &combination{left: left, combinator: combinator, right: s.compound()}
	}
	return left
}

func (s *cssSplitter) compound() matcher {
	var tests compound
	if s.take(cssUniversal) == "" {
		tests = append(tests, s.test())
	}
	for !s.failed && s.rest != "" && strings.IndexByte(".#:[", s.rest[0]) >= 0 {
		tests = append(tests, s.test())
	}
	return tests
}

// test reads one part of a compound.
func (s *cssSplitter) test() matcher {
	if opening := strings.ToLower(s.take(cssRelative)); opening != "" {
		inner := s.group()
		if s.take(cssClosing) == "" {
			s.failed = true
		}
		if opening == ":not(" {
			return negated{inner}
		}
		return holder{inner: inner, childOnly: opening == ":haschild("}
	}

	isPseudoClass := strings.HasPrefix(s.rest, ":")
	parsed := s.simple()
	if parsed == nil {
		s.failed = true
		return nil
	}
	if !isPseudoClass {
		return delegate{parsed}
	}
	written := parsed.String()
	if parts := cssNth.FindStringSubmatch(written); parts != nil {
		a, _ := strconv.Atoi(parts[3]) // cascadia wrote them from ints
		b, _ := strconv.Atoi(parts[4])
		return nth{a: a, b: b, fromEnd: parts[1] != "", ofType: parts[2] == "of-type"}
	}
	first := nth{b: 1, ofType: true}
	last := nth{b: 1, ofType: true, fromEnd: true}
	switch written {
	case ":first-of-type":
		return first
	case ":last-of-type":
		return last
	case ":only-of-type":
		return compound{first, last}
	}
	return delegate{parsed}
}

// simple has cascadia read one test, and returns nil if it cannot.
func (s *cssSplitter) simple() cascadia.Sel {
	end := len(cssName.FindString(s.rest))
	if end > 0 && !strings.HasPrefix(s.rest[end:], "(") {
		return s.parse(end)
	}
	// A bracket may stand in a string or a regular expression. The one that closes the
	// test is the first at which the text makes sense.
	for ; end < len(s.rest); end++ {
		if s.rest[end] != ')' && s.rest[end] != ']' {
			continue
		}
		if parsed := s.parse(end + 1); parsed != nil {
			return parsed
		}
	}
	return nil
}

// parse takes the next length bytes if they are a selector, and otherwise returns nil.
func (s *cssSplitter) parse(length int) cascadia.Sel {
	parsed, err := cascadia.Parse(s.rest[:length])
	if err != nil {
		return nil
	}
	s.rest = s.rest[length:]
	return parsed
}
