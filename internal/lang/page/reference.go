package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SyntaxError is why a reference does not parse.
type SyntaxError struct {
	Offset  int // in bytes
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// reference is an object reference such as doc.table[0].tr[].td[1].text.
type reference struct {
	source   string
	fromDoc  bool
	region   *Region
	steps    []step
	property string
	// fallback is the last name read as a step. In a.name, "name" is an attribute
	// if there is one, and else an element.
	fallback *step
	lastList int // the index of the last step that can select several, or -1
}

type move uint8

const (
	toElements move = iota
	toLines
	toColumn
	toParent
	toSibling
	toSiblingAlike
)

type step struct {
	source   string
	move     move
	names    []string // nil for any element
	distance int
	pattern  *regexp.Regexp
	ranges   []indexRange
	several  bool
}

// indexRange is from first to last, or to the end, in strides.
type indexRange struct{ first, last, stride int }

const (
	end      = -1
	maxSteps = 100
)

var (
	headings   = []string{"h1", "h2", "h3", "h4", "h5", "h6"}
	properties = []string{"text", "value", "source"}

	siblingSyntax = regexp.MustCompile(`^(@[-+]?|[-+])([0-9]{1,6})`)
	namesSyntax   = regexp.MustCompile(`^(\?|[\pL_][\pL\pN_:-]*(\|[\pL_][\pL\pN_:-]*)*)`)
	indexSyntax   = regexp.MustCompile(`(?s)^\[\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|/(?:[^/\\]|\\.)+/i?|[^\]'"/]*?)\s*\]`)
	rangeSyntax   = regexp.MustCompile(`^(end|[0-9]{1,9})(?:-(end|[0-9]{1,9}))?(?:\+([1-9][0-9]{0,8}))?$`)
)

// ParseReference reads an object reference, which may start at one of the
// regions. Their names are in lower case. Its error is a [*SyntaxError].
func ParseReference(source string, regions map[string]*Region) (Query, error) {
	r := &reference{source: source, lastList: -1}
	text := strings.TrimRight(source, " \t\n")
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	for at := start; ; at++ {
		s, err := parseStep(text, at)
		if err != nil {
			return nil, err
		}
		first, last, bare := at == start, at+len(s.source) == len(text), ""
		if s.source == namesSyntax.FindString(s.source) && !strings.ContainsAny(s.source, "|?") {
			bare = strings.ToLower(s.source)
		}
		switch at += len(s.source); {
		case first && bare == "doc":
			r.fromDoc = true
		case first && regions[bare] != nil:
			r.region = regions[bare]
		case last && slices.Contains(properties, bare):
			r.property = bare
		case last && bare != "" && s.move == toElements:
			r.property, r.fallback = bare, &s
		default:
			if r.steps = append(r.steps, s); s.several {
				r.lastList = len(r.steps) - 1
			}
		}
		switch {
		case last:
			return r, nil
		case text[at] != '.':
			return nil, &SyntaxError{at, fmt.Sprintf("expected a dot, found %.12q", text[at:])}
		case len(r.steps) == maxSteps:
			return nil, &SyntaxError{at, fmt.Sprintf("the reference has more than %d steps", maxSteps)}
		}
	}
}

func parseStep(text string, at int) (step, error) {
	rest := text[at:]
	if strings.HasPrefix(rest, "^") {
		return step{source: "^", move: toParent}, nil
	}
	if parts := siblingSyntax.FindStringSubmatch(rest); parts != nil {
		s := step{source: parts[0], move: toSiblingAlike}
		if s.distance, _ = strconv.Atoi(strings.TrimPrefix(parts[0], "@")); parts[0][0] == '@' {
			s.move = toSibling
		}
		return s, nil
	}
	s := step{source: namesSyntax.FindString(rest), ranges: []indexRange{{0, 0, 1}}}
	if s.source == "" {
		return s, &SyntaxError{at, fmt.Sprintf("expected a step such as td[0], found %.12q", rest)}
	}
	name := strings.ToLower(s.source)
	for alternative := range strings.SplitSeq(name, "|") {
		if alternative == "h" {
			s.names = append(s.names, headings...)
		}
		if alternative != "?" {
			s.names = append(s.names, alternative)
		}
	}
	if at, rest = at+len(s.source), rest[len(s.source):]; strings.HasPrefix(rest, "[") {
		parts := indexSyntax.FindStringSubmatch(rest)
		if parts == nil {
			return s, &SyntaxError{at, "this [ or the pattern in it is never closed"}
		}
		if err := s.parseIndex(parts[1]); err != nil {
			return s, &SyntaxError{at + 1, err.Error()}
		}
		s.source += parts[0]
	}
	if name == "line" {
		s.move = toLines
	} else if name == "column" && s.pattern != nil {
		s.move, s.several = toColumn, false
	}
	return s, nil
}

func (s *step) parseIndex(index string) (err error) {
	s.several, s.ranges = true, nil
	switch {
	case index == "":
		s.ranges = []indexRange{{0, end, 1}}
		return nil
	case index[0] == '/':
		s.pattern, err = CompilePattern(index)
		return err
	case index[0] == '\'' || index[0] == '"':
		s.pattern, err = compileWildcards(index[1 : len(index)-1])
		return err
	}
	number := func(text string) int {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return end
	}
	for part := range strings.SplitSeq(strings.ToLower(index), ",") {
		parts := rangeSyntax.FindStringSubmatch(strings.NewReplacer(" -", "-", "- ", "-", " +", "+", "+ ", "+").Replace(strings.TrimSpace(part)))
		if parts == nil {
			return fmt.Errorf("%q is not an index; write 2, 1-3, 1-end, 0,2, 1+2, 'text' or /regex/", part)
		}
		r := indexRange{number(parts[1]), number(parts[2]), max(1, number(parts[3]))}
		if parts[2]+parts[3] == "" {
			r.last, s.several = r.first, strings.Contains(index, ",")
		} else if r.first == end || r.last != end && r.last < r.first {
			return fmt.Errorf("the range %s runs backwards", part)
		}
		s.ranges = append(s.ranges, r)
	}
	return nil
}
