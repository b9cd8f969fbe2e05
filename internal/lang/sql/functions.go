package sql

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request/fault"
)

// allowedFunctions give the same answer each time, in a time that grows no faster
// than their arguments. A deadline cannot interrupt one.
var allowedFunctions = strings.Fields(aggregates + `
	abs char coalesce concat concat_ws format glob hex if ifnull iif instr length like likelihood likely lower ltrim nullif
	octet_length printf quote replace round rtrim sign substr substring trim typeof unicode unlikely upper
	date datetime julianday strftime time timediff unixepoch current_date current_time current_timestamp
	acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 log2 mod pi pow power radians
	sin sinh sqrt tan tanh trunc
	-> ->> json json_array json_array_length json_extract json_object json_quote json_type json_valid
	cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number`)

// replaceFunctions stands in for those of SQLite's whose time is the product of
// their arguments' lengths.
func (c *connection) replaceFunctions() error {
	like := &matcher{conn: c, translate: likePattern}
	glob := &matcher{conn: c, translate: globPattern}
	return errors.Join(
		c.define("instr", 2, instr),
		c.define("replace", 3, replace),
		c.define("trim", 2, trimmer(bytes.TrimFunc)),
		c.define("ltrim", 2, trimmer(bytes.TrimLeftFunc)),
		c.define("rtrim", 2, trimmer(bytes.TrimRightFunc)),
		c.define("like", 2, like.match),
		c.define("like", 3, like.match),
		c.define("glob", 2, glob.match),
	)
}

// textFunction is called only with arguments that are not NULL.
type textFunction func(ctx sqlite3.Context, args [][]byte) error

// define adds a function whose result is NULL if any argument is.
func (c *connection) define(name string, arity int, function textFunction) error {
	const flags = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	return c.db.CreateFunction(name, arity, flags, func(ctx sqlite3.Context, values ...sqlite3.Value) {
		args := make([][]byte, len(values))
		for i, v := range values {
			if v.Type() == sqlite3.NULL {
				return
			}
			args[i] = bytes.Clone(v.RawText())
		}
		err := function(ctx, args)
		// A match that the query's end has cut short must not pass for a result.
		if err := errors.Join(err, c.ctx.Err()); err != nil {
			ctx.ResultError(err)
		}
	})
}

// instr counts characters from 1, and gives 0 for no match.
func instr(ctx sqlite3.Context, args [][]byte) error {
	position := 0
	if at := bytes.Index(args[0], args[1]); at >= 0 {
		position = utf8.RuneCount(args[0][:at]) + 1
	}
	ctx.ResultInt(position)
	return nil
}

// replace leaves the text as it is if what it looks for is empty, as SQLite does.
func replace(ctx sqlite3.Context, args [][]byte) error {
	text := args[0]
	old := args[1]
	replacement := args[2]
	if len(old) > 0 {
		// Measured first, since Go's memory is outside SQLite's limit.
		growth := bytes.Count(text, old) * (len(replacement) - len(old))
		if len(text)+growth > maxValueSize {
			return sqlite3.TOOBIG
		}
		text = bytes.ReplaceAll(text, old, replacement)
	}
	ctx.ResultText(string(text))
	return nil
}

// trimmer returns a function that trims the characters of its second argument from its first.
func trimmer(trim func([]byte, func(rune) bool) []byte) textFunction {
	return func(ctx sqlite3.Context, args [][]byte) error {
		unwanted := map[rune]bool{}
		for _, r := range string(args[1]) {
			unwanted[r] = true
		}
		trimmed := trim(args[0], func(r rune) bool { return unwanted[r] })
		ctx.ResultText(string(trimmed))
		return nil
	}
}

// maxPattern bounds a pattern's bytes, since the time of a match grows with those too.
const maxPattern = 1000

// matcher is LIKE or GLOB, by way of a regular expression.
type matcher struct {
	conn      *connection
	translate func(pattern []rune, escape rune) string

	// The last pattern is kept, as it is usually the same for every row.
	pattern, escape string
	compiled        *regexp.Regexp
}

// match takes SQLite's arguments: the pattern, the text, and perhaps an escape.
func (m *matcher) match(ctx sqlite3.Context, args [][]byte) error {
	pattern := string(args[0])
	hasEscape := len(args) > 2
	escape := ""
	if hasEscape {
		escape = string(args[2])
	}
	if len(pattern) > maxPattern || hasEscape && utf8.RuneCountInString(escape) != 1 {
		return m.conn.fail(fault.Input("a pattern may have up to %d bytes, and its ESCAPE must be one character", maxPattern))
	}

	if m.compiled == nil || pattern != m.pattern || escape != m.escape {
		if err := m.compile(pattern, escape); err != nil {
			return m.conn.fail(fault.Input("%.40q is not a valid pattern", pattern))
		}
	}
	text := interruptible{conn: m.conn, Reader: bytes.NewReader(args[1])}
	ctx.ResultBool(m.compiled.MatchReader(text))
	return nil
}

// compile makes the pattern the last one. If it is not valid, compiled is nil.
func (m *matcher) compile(pattern, escape string) (err error) {
	var escapeRune rune
	if escape != "" {
		escapeRune, _ = utf8.DecodeRuneInString(escape)
	}
	m.pattern = pattern
	m.escape = escape
	m.compiled, err = regexp.Compile(`(?s)^` + m.translate([]rune(pattern), escapeRune) + `$`)
	return err
}

// interruptible is a text that ends early when the query does.
type interruptible struct {
	conn *connection
	*bytes.Reader
}

func (i interruptible) ReadRune() (rune, int, error) {
	// About once in a KiB. A character of several bytes may step over the exact multiple.
	isTimeToLook := i.Len()%1024 < utf8.UTFMax
	if isTimeToLook && i.conn.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return i.Reader.ReadRune()
}

// likePattern returns the regular expression for a pattern of LIKE.
func likePattern(pattern []rune, escape rune) string {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		escaped := pattern[i] == escape && i+1 < len(pattern)
		if escaped {
			i++
		}
		switch r := pattern[i]; {
		case r == '%' && !escaped:
			out.WriteString(".*")
		case r == '_' && !escaped:
			out.WriteString(".")
		case r < utf8.RuneSelf && unicode.IsLetter(r): // SQLite ignores the case of ASCII only
			out.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		default:
			out.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return out.String()
}

// globPiece matches a class in brackets, or else one character.
var globPiece = regexp.MustCompile(`(?s)\[\^?\]?[^\]]*\]|.`)

// globPattern returns the regular expression for a pattern of GLOB, which has no escape.
func globPattern(pattern []rune, _ rune) string {
	return globPiece.ReplaceAllStringFunc(string(pattern), func(piece string) string {
		switch {
		case piece == "*":
			return ".*"
		case piece == "?":
			return "."
		case piece[0] == '[':
			return "[" + strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace(piece[1:])
		}
		return regexp.QuoteMeta(piece)
	})
}
