package xpath

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// scanner reads tokens on demand, because in XPath only the parser knows
// whether "*" and "div" are operators. It keeps its first error, and from then
// on is at the end.
type scanner struct {
	source string
	at     int
	err    *SyntaxError
}

func (s *scanner) failAt(offset int, format string, args ...any) {
	if s.err == nil {
		s.err = &SyntaxError{Offset: offset, Message: fmt.Sprintf(format, args...)}
	}
	s.at = len(s.source)
}

func (s *scanner) expected(what string) {
	found := "the end"
	if rest := s.rest(); rest != "" {
		found = fmt.Sprintf("%.12q", rest)
	}
	s.failAt(s.at, "expected %s, found %s", what, found)
}

// rest skips white space and returns what is left.
func (s *scanner) rest() string {
	s.skipSpace()
	return s.source[s.at:]
}

func (s *scanner) skipSpace() {
	s.at = len(s.source) - len(strings.TrimLeft(s.source[s.at:], " \t\r\n"))
}

// sees reports whether token comes next, without taking it.
func (s *scanner) sees(token string) bool { return strings.HasPrefix(s.rest(), token) }

// take reads past token if it comes next, and reports whether it did.
func (s *scanner) take(token string) bool {
	if !s.sees(token) {
		return false
	}
	// A word must not be the start of a longer name; "5 div2" is an error.
	length := xmltree.NameLength(token)
	if length > 0 && xmltree.NameLength(s.rest()) > length {
		return false
	}
	s.at += len(token)
	return true
}

// need takes token, or fails.
func (s *scanner) need(token string) {
	if !s.take(token) {
		s.expected(token)
	}
}

// name takes a name without a colon, right where the scanner stands.
func (s *scanner) name() string {
	start := s.at
	s.at += xmltree.NameLength(s.source[start:])
	return s.source[start:s.at]
}

// qualifiedName takes "a" or "p:a". With wildcards, either part may be "*".
func (s *scanner) qualifiedName(wildcards bool) (prefix, local string) {
	s.skipSpace()
	first := s.namePart(wildcards)
	colon := s.at
	if first == "" || !strings.HasPrefix(s.source[colon:], ":") {
		return "", first
	}
	s.at++
	second := s.namePart(wildcards)
	if second == "" {
		s.at = colon // it was not part of the name
		return "", first
	}
	return first, second
}

func (s *scanner) namePart(wildcards bool) string {
	if wildcards && strings.HasPrefix(s.source[s.at:], "*") {
		s.at++
		return "*"
	}
	return s.name()
}

// literal takes a quoted string, and reports whether one came next.
func (s *scanner) literal() (string, bool) {
	if !s.sees(`"`) && !s.sees("'") {
		return "", false
	}
	rest := s.rest()
	text, _, closed := strings.Cut(rest[1:], rest[:1])
	if !closed {
		s.failAt(s.at, "this string is never closed")
		return "", true
	}
	s.at += len(text) + 2
	return text, true
}

// number takes digits with an optional point, and reports whether any came next.
func (s *scanner) number() (string, bool) {
	const digits = "0123456789"
	rest := s.rest()
	after := strings.TrimLeft(rest, digits)
	after = strings.TrimPrefix(after, ".")
	after = strings.TrimLeft(after, digits)
	text := rest[:len(rest)-len(after)]
	if text == "" || text == "." {
		return "", false
	}
	s.at += len(text)
	return text, true
}
