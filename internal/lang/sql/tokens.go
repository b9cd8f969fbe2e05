package sql

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// SQLite does all the SQL. The tokens are only for finding the views that a
// statement names, and for the few places where WSMED's SQL differs.

type kind int

const (
	symbol kind = iota + 1
	word
	quotedName
	literal
	number
	parameter
)

type token struct {
	kind kind
	// source is what SQLite is given, after space, which includes comments.
	space, source string
	// value is a name or a literal without its quotes. A word's is in lower case.
	value  string
	offset int

	depth  int
	clause string
	// closer is the index of the ) or END that matches a ( or CASE.
	closer int
	// parent is the index of the ( or CASE that the token is in or closes, or -1.
	parent int
}

type tokens []token

// at returns a token of no kind for an index out of range.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// is reports whether t is one of the space-separated keywords or symbols.
func (t token) is(options string) bool {
	if t.kind != word && t.kind != symbol {
		return false
	}
	for option := range strings.SplitSeq(options, " ") {
		if t.value == option {
			return true
		}
	}
	return false
}

const keywords = "all and as between by case cross distinct else escape except exists from full glob group having in inner " +
	"intersect is join left like limit materialized natural not offset on or order outer right select then union using values when where window with"

func (t token) isName() bool { return t.kind == quotedName || t.kind == word && !t.is(keywords) }

// syntaxError is a mistake at a byte of the statement.
type syntaxError struct {
	offset  int
	message string
}

func (e *syntaxError) Error() string { return e.message }

func errorAt(t token, format string, args ...any) error {
	return &syntaxError{t.offset, fmt.Sprintf(format, args...)}
}

const nameChars = `\w$\x{80}-\x{9F}\x{A1}-\x{10FFFF}`

// plainSpace keeps the length. SQLite would read a no-break space as part of a name,
// and run a comment on past a lone CR.
var plainSpace = strings.NewReplacer("\r", "\n", "\u00A0", "  ")

var (
	spacePattern  = regexp.MustCompile(`^(?:[ \t\n\f\r\x{A0}]+|--[^\r\n]*|/\*(?s:.*?)\*/)*`)
	tokenPatterns = []struct {
		kind    kind
		pattern *regexp.Regexp
	}{
		{literal, regexp.MustCompile(`^'(?:[^']|'')*'`)},
		{quotedName, regexp.MustCompile("^(?:\"(?:[^\"]|\"\")*\"|`(?:[^`]|``)*`|\\[[^\\]]*\\])")},
		{number, regexp.MustCompile(`^(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?[` + nameChars + `]*`)},
		{parameter, regexp.MustCompile(`^[:@$?#][` + nameChars + `]*`)},
		{word, regexp.MustCompile(`^[` + nameChars + `]+`)},
		{symbol, regexp.MustCompile(`^(?:\|\||->>?|[<>=!]=|<>|<<|>>|[-+*/%<>=&|~(),.;])`)},
	}
)

const maxLength = 64 << 10

func tokenize(sql string) (ts tokens, err error) {
	if len(sql) > maxLength {
		return nil, &syntaxError{0, fmt.Sprintf("the statement is longer than %d KiB", maxLength>>10)}
	}
	if at := strings.IndexByte(sql, 0); at >= 0 {
		return nil, &syntaxError{at, "the statement holds a NUL character"}
	}
	if !utf8.ValidString(sql) {
		return nil, &syntaxError{strings.IndexRune(sql, utf8.RuneError), "the statement is not UTF-8"}
	}
	for at := 0; ; {
		t := token{space: spacePattern.FindString(sql[at:])}
		if t.offset = at + len(t.space); t.offset == len(sql) {
			return ts.soleSelect()
		}
		rest := sql[t.offset:]
		for _, p := range tokenPatterns {
			if t.kind, t.source = p.kind, p.pattern.FindString(rest); t.source != "" {
				break
			}
		}
		switch {
		case strings.HasPrefix(rest, "/*"), t.source == "" && strings.ContainsAny(rest[:1], "'\"`["):
			return nil, errorAt(t, "%.20q is never closed", rest)
		case t.source == "":
			return nil, errorAt(t, "%q has no meaning in SQL", rest[0])
		case t.kind == parameter && (t.source[0] != ':' || len(t.source) == 1):
			return nil, errorAt(t, "write a parameter as :name, not %.40s", t.source)
		}
		t.value = valueOf(t)
		ts, at = append(ts, t), t.offset+len(t.source)
	}
}

func valueOf(t token) string {
	switch t.kind {
	case literal, quotedName:
		quote := t.source[len(t.source)-1:]
		return strings.ReplaceAll(t.source[1:len(t.source)-1], quote+quote, quote)
	case word:
		return strings.ToLower(t.source)
	case parameter:
		return t.source[1:]
	}
	return t.source
}

func (ts tokens) soleSelect() (tokens, error) {
	for ts.at(len(ts) - 1).is(";") {
		ts = ts[:len(ts)-1]
	}
	if !ts.at(0).is("select with values") {
		return nil, errorAt(ts.at(0), "a query only reads, so it must start with SELECT, WITH or VALUES")
	}
	for _, t := range ts {
		if t.is(";") {
			return nil, errorAt(t, "a query is one statement; send the second by itself, or join them with UNION ALL")
		}
	}
	return ts, nil
}

func (ts tokens) String() string {
	var text strings.Builder
	for _, t := range ts {
		text.WriteString(plainSpace.Replace(t.space))
		text.WriteString(t.source)
	}
	return text.String()
}

// before returns the token that starts where only tail is left of the text.
func (ts tokens) before(tail string) token {
	left := len(tail)
	for i := len(ts) - 1; i >= 0 && left > 0; i-- {
		if left -= len(ts[i].source) + len(ts[i].space); left <= 0 {
			return ts[i]
		}
	}
	return ts.at(0)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
