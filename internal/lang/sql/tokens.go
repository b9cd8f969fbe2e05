package sql

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// SQLite does all the SQL. The tokens are only for finding the views that a
// statement names, and for the few places where WSMED's SQL differs.

// kind is that of a token. Zero is for one that is not there.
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
	// source is what SQLite is given, after space, which includes comments. A rewrite changes only source.
	space, source string
	// value is a name or a literal without its quotes. A word's is in lower case.
	value string
	// offset is the byte of the statement at which it starts.
	offset int

	// The rest is set by outline.

	// depth counts the groups around the token.
	depth int
	// clause is the keyword of the clause that it is in, such as "from", or else "arguments".
	clause string
	// closer is the index of the ) or END that matches a ( or CASE, and 0 for other tokens.
	closer int
	// parent is the index of the ( or CASE that the token is in or closes, or -1.
	parent int
}

type tokens []token

// at returns token i. Out of range it gives one of no kind, so callers can look around freely.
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

// keywords are the words that are never taken for names.
const keywords = "all and as between by case cross distinct else escape except exists from full glob group having in inner " +
	"intersect is join left like limit materialized natural not offset on or order outer right select then union using " +
	"values when where window with"

// isName reports whether t can name a table, a column or a function.
func (t token) isName() bool { return t.kind == quotedName || t.kind == word && !t.is(keywords) }

// syntaxError is a mistake at a byte of the statement.
type syntaxError struct {
	offset  int
	message string
}

func (e *syntaxError) Error() string { return e.message }

// errorAt returns a syntaxError at the start of a token.
func errorAt(t token, format string, args ...any) error {
	return &syntaxError{offset: t.offset, message: fmt.Sprintf(format, args...)}
}

// nameChars are SQLite's, which take in all beyond ASCII, but for the no-break space.
const nameChars = `\w$\x{80}-\x{9F}\x{A1}-\x{10FFFF}`

// plainSpace replaces the space that SQLite would misread, and keeps its length. SQLite would
// read a no-break space as part of a name, and run a comment on past a lone CR.
var plainSpace = strings.NewReplacer("\r", "\n", "\u00A0", "  ")

var (
	spacePattern = regexp.MustCompile(`^(?:[ \t\n\f\r\x{A0}]+|--[^\r\n]*|/\*(?s:.*?)\*/)*`)
	// tokenPatterns are tried in this order.
	tokenPatterns = []struct {
		kind    kind
		pattern *regexp.Regexp
	}{
		{kind: literal, pattern: regexp.MustCompile(`^'(?:[^']|'')*'`)},
		{kind: quotedName, pattern: regexp.MustCompile("^(?:\"(?:[^\"]|\"\")*\"|`(?:[^`]|``)*`|\\[[^\\]]*\\])")},
		{kind: number, pattern: regexp.MustCompile(`^(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?[` + nameChars + `]*`)},
		{kind: parameter, pattern: regexp.MustCompile(`^[:@$?#][` + nameChars + `]*`)},
		{kind: word, pattern: regexp.MustCompile(`^[` + nameChars + `]+`)},
		{kind: symbol, pattern: regexp.MustCompile(`^(?:\|\||->>?|[<>=!]=|<>|<<|>>|[-+*/%<>=&|~(),.;])`)},
	}
)

const maxLength = 64 << 10

// tokenize splits a statement, and refuses any that is not one query.
func tokenize(sql string) (tokens, error) {
	if err := checkText(sql); err != nil {
		return nil, err
	}
	var ts tokens
	at := 0
	for {
		space := spacePattern.FindString(sql[at:])
		at += len(space)
		if at == len(sql) {
			return ts.soleSelect()
		}
		t, err := scanToken(sql, at)
		if err != nil {
			return nil, err
		}
		t.space = space
		ts = append(ts, t)
		at += len(t.source)
	}
}

// checkText refuses a text that cannot be split safely.
func checkText(sql string) error {
	if len(sql) > maxLength {
		return &syntaxError{message: fmt.Sprintf("the statement is longer than %d KiB", maxLength>>10)}
	}
	if at := strings.IndexByte(sql, 0); at >= 0 { // where SQLite would stop reading
		return &syntaxError{offset: at, message: "the statement holds a NUL character"}
	}
	if !utf8.ValidString(sql) {
		return &syntaxError{offset: strings.IndexRune(sql, utf8.RuneError), message: "the statement is not UTF-8"}
	}
	return nil
}

// scanToken reads the token that starts at an offset.
func scanToken(sql string, offset int) (token, error) {
	rest := sql[offset:]
	t := token{offset: offset}
	for _, p := range tokenPatterns {
		t.source = p.pattern.FindString(rest)
		if t.source != "" {
			t.kind = p.kind
			break
		}
	}

	// A comment that is closed has been read as space.
	isUnclosed := strings.HasPrefix(rest, "/*") || t.source == "" && strings.ContainsAny(rest[:1], "'\"`[")
	switch {
	case isUnclosed:
		return t, errorAt(t, "%.20q is never closed", rest)
	case t.source == "":
		return t, errorAt(t, "%q has no meaning in SQL", rest[0])
	case t.kind == parameter && (t.source[0] != ':' || len(t.source) == 1):
		return t, errorAt(t, "write a parameter as :name, not %.40s", t.source)
	}
	t.value = valueOf(t)
	return t, nil
}

// valueOf returns what a token stands for. Inside quotes, a doubled quote is one.
func valueOf(t token) string {
	switch t.kind {
	case literal, quotedName:
		last := len(t.source) - 1
		mark := t.source[last:]
		return strings.ReplaceAll(t.source[1:last], mark+mark, mark)
	case word:
		return strings.ToLower(t.source)
	case parameter:
		return t.source[1:]
	}
	return t.source
}

// soleSelect drops the semicolons at the end, and checks that one query is left.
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

// String returns the SQL that SQLite is given.
func (ts tokens) String() string {
	var text strings.Builder
	for _, t := range ts {
		text.WriteString(plainSpace.Replace(t.space))
		text.WriteString(t.source)
	}
	return text.String()
}

// before returns the token that starts where only tail is left of the text. That is how
// SQLite gives the place of an error.
func (ts tokens) before(tail string) token {
	left := len(tail)
	for i := len(ts) - 1; i >= 0 && left > 0; i-- {
		left -= len(ts[i].source) + len(ts[i].space)
		if left <= 0 {
			return ts[i]
		}
	}
	return ts.at(0)
}

// quote writes a name so that SQLite takes it as it is.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
