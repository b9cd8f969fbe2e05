package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SyntaxError is why a query does not parse.
type SyntaxError struct {
	Offset  int // in bytes
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// reference is an object reference such as doc.table[0].tr[].td[1].text.
type reference struct {
	source   string
	fromDoc  bool    // it starts with doc
	region   *Region // that it starts with, or nil
	steps    []step
	property string
	// fallback is the last name read as a step. In a.name, "name" is an attribute
	// if there is one, and else an element.
	fallback *step
	lastList int // the index of the last step that can select several, or -1
}

// isRelative reports whether r starts wherever it is asked to, such as at a record's row.
func (r *reference) isRelative() bool { return !r.fromDoc && r.region == nil }

// move is the direction of a step.
type move uint8

const (
	toElements     move = iota // td[1]
	toLines                    // line[2]
	toColumn                   // column['Price']
	toParent                   // ^
	toSibling                  // @+1
	toSiblingAlike             // +1, which counts only siblings of the same name
)

// step is what stands between two dots of a reference.
type step struct {
	source   string
	move     move
	names    []string // nil for any element
	distance int      // to a sibling; negative for an earlier one
	// A step selects by the text that pattern matches, or else by ranges.
	pattern *regexp.Regexp
	ranges  []indexRange
	several bool // it makes a list
}

// indexRange is from first to last, or to the end, in strides.
type indexRange struct{ first, last, stride int }

const (
	end      = -1 // as an index, the last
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

// parseReference reads an object reference, which may start at one of the
// regions. Their names are in lower case. Its error is a [*SyntaxError].
func parseReference(source string, regions map[string]*Region) (Query, error) {
	r := &reference{source: source, lastList: -1}
	// Leading space is skipped and not trimmed, so that offsets stay those of the source.
	text := strings.TrimRight(source, " \t\n")
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	at := start
	for {
		s, err := parseStep(text, at)
		if err != nil {
			return nil, err
		}
		isFirst := at == start
		at += len(s.source)
		isLast := at == len(text)
		r.add(s, isFirst, isLast, regions)

		switch {
		case isLast:
			return r, nil
		case text[at] != '.':
			return nil, &SyntaxError{Offset: at, Message: fmt.Sprintf("expected a dot, found %.12q", text[at:])}
		case len(r.steps) == maxSteps:
			return nil, &SyntaxError{Offset: at, Message: fmt.Sprintf("the reference has more than %d steps", maxSteps)}
		}
		at++ // past the dot
	}
}

// add appends a step, unless it is a bare name at either end: the first may say where to
// start, and the last may be a property.
func (r *reference) add(s step, isFirst, isLast bool, regions map[string]*Region) {
	var bare string
	if s.source == namesSyntax.FindString(s.source) && !strings.ContainsAny(s.source, "|?") {
		bare = strings.ToLower(s.source)
	}
	switch {
	case isFirst && bare == "doc":
		r.fromDoc = true
	case isFirst && regions[bare] != nil:
		r.region = regions[bare]
	case isLast && slices.Contains(properties, bare):
		r.property = bare
	case isLast && bare != "" && s.move == toElements:
		r.property = bare
		r.fallback = &s
	default:
		if s.several {
			r.lastList = len(r.steps)
		}
		r.steps = append(r.steps, s)
	}
}

// parseStep reads the step that starts at text[at]. The step's source says how far it went.
func parseStep(text string, at int) (step, error) {
	rest := text[at:]
	if strings.HasPrefix(rest, "^") {
		return step{source: "^", move: toParent}, nil
	}
	if written := siblingSyntax.FindString(rest); written != "" {
		s := step{source: written, move: toSiblingAlike}
		distance, anyName := strings.CutPrefix(written, "@")
		if anyName {
			s.move = toSibling
		}
		s.distance, _ = strconv.Atoi(distance) // the syntax admits only numbers
		return s, nil
	}
	return parseNamedStep(text, at)
}

// parseNamedStep reads names such as td|th, and the index after them. No index means [0].
func parseNamedStep(text string, at int) (step, error) {
	s := step{source: namesSyntax.FindString(text[at:]), ranges: []indexRange{{first: 0, last: 0, stride: 1}}}
	if s.source == "" {
		return s, &SyntaxError{Offset: at, Message: fmt.Sprintf("expected a step such as td[0], found %.12q", text[at:])}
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

	at += len(s.source)
	if strings.HasPrefix(text[at:], "[") {
		parts := indexSyntax.FindStringSubmatch(text[at:])
		if parts == nil {
			return s, &SyntaxError{Offset: at, Message: "this [ or the pattern in it is never closed"}
		}
		if err := s.parseIndex(parts[1]); err != nil {
			return s, &SyntaxError{Offset: at + 1, Message: err.Error()}
		}
		s.source += parts[0]
	}

	switch {
	case name == "line":
		s.move = toLines
	case name == "column" && s.pattern != nil:
		s.move = toColumn
		s.several = false
	}
	return s, nil
}

// parseIndex reads what is between a step's brackets: nothing, a pattern, or ranges.
func (s *step) parseIndex(index string) (err error) {
	s.several = true
	s.ranges = nil
	switch {
	case index == "":
		s.ranges = []indexRange{{first: 0, last: end, stride: 1}}
	case index[0] == '/':
		s.pattern, err = CompilePattern(index)
	case index[0] == '\'' || index[0] == '"':
		s.pattern, err = compileWildcards(index[1 : len(index)-1])
	default:
		err = s.parseRanges(index)
	}
	return err
}

// spacedSigns closes up a range that is written as 1 - 3.
var spacedSigns = strings.NewReplacer(" -", "-", "- ", "-", " +", "+", "+ ", "+")

// parseRanges reads a list such as 0,2-4,6+2. A single index makes no list.
func (s *step) parseRanges(index string) error {
	for written := range strings.SplitSeq(strings.ToLower(index), ",") {
		parts := rangeSyntax.FindStringSubmatch(spacedSigns.Replace(strings.TrimSpace(written)))
		if parts == nil {
			return fmt.Errorf("%q is not an index; write 2, 1-3, 1-end, 0,2, 1+2, 'text' or /regex/", written)
		}
		r := indexRange{first: numberOrEnd(parts[1]), last: numberOrEnd(parts[2]), stride: max(1, numberOrEnd(parts[3]))}
		isSingle := parts[2] == "" && parts[3] == ""
		switch {
		case isSingle:
			r.last = r.first
			s.several = strings.Contains(index, ",")
		case r.first == end || r.last != end && r.last < r.first:
			return fmt.Errorf("the range %s runs backwards", written)
		}
		s.ranges = append(s.ranges, r)
	}
	return nil
}

// numberOrEnd reads both "end" and an absent number as end.
func numberOrEnd(text string) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return end
}
