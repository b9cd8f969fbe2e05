package rules

import (
	"fmt"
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
	path, text string
	lines      []int // where each starts
}

func newSource(path, text string) *sourceText {
	s := &sourceText{path, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), []int{0}}
	for i := range len(s.text) {
		if s.text[i] == '\n' {
			s.lines = append(s.lines, i+1)
		}
	}
	return s
}

// spot is a position in a file. Its column is counted only if it is reported.
type spot struct {
	*sourceText
	offset int
}

func (s spot) place() source.Place {
	line, _ := slices.BinarySearch(s.lines, s.offset+1)
	return source.Place{Path: s.path, Position: xmltree.Position{Line: line, Column: utf8.RuneCountInString(s.text[s.lines[line-1]:s.offset]) + 1}}
}

func (s spot) errorf(format string, args ...any) *source.Problem {
	return s.place().Errorf(format, args...)
}

// word is a name and where it stands.
type word struct {
	at     spot
	text   string
	quoted bool
}

// scanner stops at its first mistake: after that it is at the end of the text.
type scanner struct {
	spot
	err *source.Problem
}

func (s *scanner) fail(at spot, format string, args ...any) {
	if s.err == nil {
		s.err = at.errorf(format, args...)
	}
	s.offset = len(s.text)
}

// rest skips space and comments, and returns what is left.
func (s *scanner) rest() string {
	for {
		rest := strings.TrimLeftFunc(s.text[s.offset:], unicode.IsSpace)
		if s.offset = len(s.text) - len(rest); !strings.HasPrefix(rest, "#") {
			return rest
		}
		comment, _, _ := strings.Cut(rest, "\n")
		s.offset += len(comment)
	}
}

func (s *scanner) here() spot {
	s.rest()
	return s.spot
}

func leadingWord(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '-' || r == '.'
	})
	return text[:len(text)-len(rest)]
}

func (s *scanner) expected(what string) {
	rest := s.rest()
	found := leadingWord(rest)
	switch r, size := utf8.DecodeRuneInString(rest); {
	case rest == "":
		found = "the end of the file"
	case r == utf8.RuneError && size == 1, r == 0:
		found = "a byte that is not UTF-8 text; save the file as UTF-8"
	case found == "":
		found = strconv.QuoteRune(r)
	}
	s.fail(s.spot, "want %s, not %.80s", what, found)
}

// sees reports whether a keyword, in any letter case, or a sign comes next.
func (s *scanner) sees(token string) bool {
	if leadingWord(token) == "" {
		return strings.HasPrefix(s.rest(), token)
	}
	return strings.EqualFold(leadingWord(s.rest()), token)
}

func (s *scanner) take(token string) bool {
	if !s.sees(token) {
		return false
	}
	s.offset += max(1, len(leadingWord(s.rest())))
	return true
}

func (s *scanner) want(token string) {
	if !s.take(token) {
		s.expected(strconv.Quote(token))
	}
}

const maxWord = 256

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

// name reads a word, or any text in quotes. As in XPath, there are no escapes.
func (s *scanner) name(what string) word {
	if !s.sees(`"`) && !s.sees("'") {
		return s.word(what)
	}
	at, rest := s.here(), s.rest()
	text, _, closed := strings.Cut(rest[1:], rest[:1])
	switch {
	case !closed || strings.Contains(text, "\n"):
		s.fail(at, "the quotation is not closed on its line")
	case !utf8.ValidString(text):
		s.fail(at, "the quotation is not UTF-8; save the file as UTF-8")
	default:
		s.offset += len(text) + 2
	}
	return word{at, text, true}
}

const longestDuration = 3650 * 24 * time.Hour

var days = regexp.MustCompile(`^(\d{1,4})d(\d.*)?$`)

func (s *scanner) duration(least time.Duration) time.Duration {
	const what = "a duration such as 500ms, 6s, 5m, 2h or 7d"
	w := s.word(what)
	text, whole := strings.ToLower(w.text), 0
	if parts := days.FindStringSubmatch(text); parts != nil {
		whole, _ = strconv.Atoi(parts[1])
		text = "0s" + parts[2]
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		s.fail(w.at, "want %s, not %s", what, w.text)
	}
	if d = min(d, 2*longestDuration) + time.Duration(whole)*24*time.Hour; d < least || d > longestDuration {
		s.fail(w.at, "the duration must be from %s to 3650d", least)
	}
	return d
}

// xpath reads a test, which ends at a keyword, or at a comma or bracket that is not
// its own. Its text keeps the file's offsets; its gist ignores layout and comments.
func (s *scanner) xpath() (test word, gist string) {
	test.at = s.here()
	var text, tidy strings.Builder
	for depth, end := 0, s.offset; ; end = s.offset {
		rest := s.rest()
		token := leadingWord(rest)
		switch {
		case rest == "", depth == 0 && strings.ContainsAny(rest[:1], ",)"), slices.Contains(keywords, strings.ToLower(token)):
			test.text = text.String()
			return test, tidy.String()
		case rest[0] == '"', rest[0] == '\'':
			token = rest[:min(len(s.name("").text)+2, len(rest))]
			s.offset -= len(token)
		case rest[0] == '$':
			token = "$" + leadingWord(rest[1:])
		case token == "":
			token = rest[:1]
			depth += strings.Count("([", token) - strings.Count(")]", token)
		}
		if s.err != nil {
			s.offset = len(s.text)
			return test, ""
		}
		fmt.Fprintf(&text, "%s%s", strings.Repeat(" ", s.offset-end), token)
		tidy.WriteString(token + " ")
		s.offset += len(token)
	}
}
