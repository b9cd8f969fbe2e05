package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// sourceText is a rules file's text, with "\n" ending each line.
type sourceText struct {
	path       string
	text       string
	lineStarts []int
}

func newSource(path, text string) *sourceText {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lineStarts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' {
			lineStarts = append(lineStarts, i+1)
		}
	}
	return &sourceText{path: path, text: text, lineStarts: lineStarts}
}

// position is an offset in a file. Its line and column are counted only if it is reported.
type position struct {
	*sourceText
	offset int
}

func (p position) place() source.Place {
	line, _ := slices.BinarySearch(p.lineStarts, p.offset+1)
	before := p.text[p.lineStarts[line-1]:p.offset]
	column := utf8.RuneCountInString(before) + 1
	return source.Place{Path: p.path, Position: xmltree.Position{Line: line, Column: column}}
}

func (p position) errorf(format string, args ...any) *source.Problem {
	return p.place().Errorf(format, args...)
}

// word is a name and where it stands.
type word struct {
	at     position
	text   string
	quoted bool
}

// scanner reads tokens as the parser asks for them. At its first mistake it jumps to the end
// of the text, so the parser runs out by itself and need not check for an error at each step.
type scanner struct {
	position
	err *source.Problem
}

// fail records a mistake, unless there is one already.
func (s *scanner) fail(at position, format string, args ...any) {
	if s.err == nil {
		s.err = at.errorf(format, args...)
	}
	s.offset = len(s.text)
}

// rest skips space and comments, and returns what is left.
func (s *scanner) rest() string {
	for {
		rest := strings.TrimLeftFunc(s.text[s.offset:], unicode.IsSpace)
		s.offset = len(s.text) - len(rest)
		if !strings.HasPrefix(rest, "#") {
			return rest
		}
		comment, _, _ := strings.Cut(rest, "\n")
		s.offset += len(comment)
	}
}

// here returns the position of the next token.
func (s *scanner) here() position {
	s.rest()
	return s.position
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '-' || r == '.'
}

// leadingWord returns the word that text starts with, or "".
func leadingWord(text string) string {
	rest := strings.TrimLeftFunc(text, isWordRune)
	return text[:len(text)-len(rest)]
}

// expected fails, and says what stands in the place of what was wanted.
func (s *scanner) expected(what string) {
	rest := s.rest()
	found := leadingWord(rest)
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		found = "the end of the file"
	case r == utf8.RuneError && size == 1, r == 0:
		found = "a byte that is not UTF-8 text; save the file as UTF-8"
	case found == "":
		found = strconv.QuoteRune(r)
	}
	s.fail(s.position, "want %s, not %.80s", what, found)
}

// peek reports whether a keyword, in any letter case, or a sign comes next.
func (s *scanner) peek(token string) bool {
	if leadingWord(token) == "" {
		return strings.HasPrefix(s.rest(), token)
	}
	return strings.EqualFold(leadingWord(s.rest()), token)
}

// accept reads the token if it comes next.
func (s *scanner) accept(token string) bool {
	if !s.peek(token) {
		return false
	}
	s.skipToken()
	return true
}

// skipToken passes over a word, or else over one byte.
func (s *scanner) skipToken() {
	length := max(1, len(leadingWord(s.rest())))
	s.offset += length
}

// expect reads the token, or fails.
func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.expected(strconv.Quote(token))
	}
}

const maxWord = 256

// word reads a name that is not in quotes. If there is none, the error says what was wanted.
func (s *scanner) word(what string) word {
	w := word{at: s.here(), text: leadingWord(s.rest())}
	switch {
	case w.text == "":
		s.expected(what)
	case len(w.text) > maxWord:
		s.fail(w.at, "a name may be at most %d bytes", maxWord)
	default:
		s.offset += len(w.text)
	}
	return w
}

// name reads a word, or any text in quotes.
func (s *scanner) name(what string) word {
	if s.peek(`"`) || s.peek("'") {
		return s.quotation()
	}
	return s.word(what)
}

// quotation reads text in quotes. As in XPath, there are no escapes.
func (s *scanner) quotation() word {
	at := s.here()
	rest := s.rest()
	quote := rest[:1]
	text, _, closed := strings.Cut(rest[1:], quote)
	switch {
	case !closed || strings.Contains(text, "\n"):
		s.fail(at, "the quotation is not closed on its line")
	case !utf8.ValidString(text):
		s.fail(at, "the quotation is not UTF-8; save the file as UTF-8")
	default:
		s.offset += len(text) + 2
	}
	return word{at: at, text: text, quoted: true}
}

const (
	day             = 24 * time.Hour
	longestDuration = 3650 * day
)

// leadingDays splits off the days of a duration, which time.ParseDuration does not know.
var leadingDays = regexp.MustCompile(`^(\d{1,4})d(\d.*)?$`)

// duration reads one that is no shorter than least.
func (s *scanner) duration(least time.Duration) time.Duration {
	const what = "a duration such as 500ms, 6s, 5m, 2h or 7d"
	w := s.word(what)
	text := strings.ToLower(w.text)
	days := 0
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.Atoi(parts[1])
		text = "0s" + parts[2]
	}

	d, err := time.ParseDuration(text)
	if err != nil {
		s.fail(w.at, "want %s, not %s", what, w.text)
	}
	d = min(d, 2*longestDuration) // so that adding the days cannot overflow
	d += time.Duration(days) * day
	if d < least || d > longestDuration {
		s.fail(w.at, "the duration must be from %s to 3650d", least)
	}
	return d
}

// xpath reads the test of a where clause. It only finds the end; package xpath parses the test later.
func (s *scanner) xpath() whereClause {
	at := s.here()
	var text, canonical strings.Builder
	depth := 0
	for {
		previousEnd := s.offset
		if endsTest(s.rest(), depth) {
			return whereClause{at: at, text: text.String(), canonical: canonical.String()}
		}
		gap := s.offset - previousEnd

		token := s.xpathToken()
		if s.err != nil {
			return whereClause{at: at}
		}
		switch token {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		text.WriteString(strings.Repeat(" ", gap) + token)
		canonical.WriteString(token + " ")
	}
}

// endsTest reports whether rest starts with a keyword, or with a comma or bracket that is not the test's own.
func endsTest(rest string, depth int) bool {
	if rest == "" {
		return true
	}
	if depth == 0 && (rest[0] == ',' || rest[0] == ')') {
		return true
	}
	return slices.Contains(keywords, strings.ToLower(leadingWord(rest)))
}

// xpathToken reads one token of a test. A quotation or a variable is read whole, so
// that a keyword inside it does not end the test.
func (s *scanner) xpathToken() string {
	rest := s.rest()
	start := s.offset
	switch rest[0] {
	case '"', '\'':
		s.quotation()
	case '$':
		s.offset += 1 + len(leadingWord(rest[1:]))
	default:
		s.skipToken()
	}
	return s.text[start:s.offset]
}
