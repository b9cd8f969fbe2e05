package sql

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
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
	like, glob := c.matcher(likePattern), c.matcher(globPattern)
	return errors.Join(
		c.define("instr", 2, instr), c.define("replace", 3, replace),
		c.define("trim", 2, trimmer(bytes.TrimFunc)), c.define("ltrim", 2, trimmer(bytes.TrimLeftFunc)), c.define("rtrim", 2, trimmer(bytes.TrimRightFunc)),
		c.define("like", 2, like), c.define("like", 3, like), c.define("glob", 2, glob))
}

// textFunction is called only with arguments that are not NULL.
type textFunction func(ctx sqlite3.Context, args [][]byte) error

func (c *connection) define(name string, arity int, function textFunction) error {
	return c.db.CreateFunction(name, arity, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, func(ctx sqlite3.Context, values ...sqlite3.Value) {
		args := make([][]byte, len(values))
		for i, v := range values {
			if v.Type() == sqlite3.NULL {
				return
			}
			args[i] = bytes.Clone(v.RawText())
		}
		if err := errors.Join(function(ctx, args), c.ctx.Err()); err != nil {
			ctx.ResultError(err)
		}
	})
}

func instr(ctx sqlite3.Context, args [][]byte) error {
	if at := bytes.Index(args[0], args[1]); at >= 0 {
		ctx.ResultInt(utf8.RuneCount(args[0][:at]) + 1)
	} else {
		ctx.ResultInt(0)
	}
	return nil
}

func replace(ctx sqlite3.Context, args [][]byte) error {
	text, old, replacement := args[0], args[1], args[2]
	if len(old) > 0 {
		if len(text)+bytes.Count(text, old)*(len(replacement)-len(old)) > maxValueSize {
			return sqlite3.TOOBIG
		}
		text = bytes.ReplaceAll(text, old, replacement)
	}
	ctx.ResultText(string(text))
	return nil
}

func trimmer(trim func([]byte, func(rune) bool) []byte) textFunction {
	return func(ctx sqlite3.Context, args [][]byte) error {
		unwanted := map[rune]bool{}
		for _, r := range string(args[1]) {
			unwanted[r] = true
		}
		ctx.ResultText(string(trim(args[0], func(r rune) bool { return unwanted[r] })))
		return nil
	}
}

const maxPattern = 1000

// matcher takes SQLite's arguments: the pattern, the text, and perhaps an escape.
func (c *connection) matcher(translate func(pattern []rune, escape rune) string) textFunction {
	var (
		lastPattern, lastEscape string
		compiled                *regexp.Regexp
	)
	return func(ctx sqlite3.Context, args [][]byte) (err error) {
		pattern, escape := string(args[0]), string(bytes.Join(args[2:], nil))
		if len(pattern) > maxPattern || len(args) > 2 && utf8.RuneCountInString(escape) != 1 {
			return c.fail(fault.Input("a pattern may have up to %d bytes, and its ESCAPE must be one character", maxPattern))
		}
		if compiled == nil || pattern != lastPattern || escape != lastEscape {
			lastPattern, lastEscape = pattern, escape
			if compiled, err = regexp.Compile(`(?s)^` + translate([]rune(pattern), []rune(escape + "\x00")[0]) + `$`); err != nil {
				return c.fail(fault.Input("%.40q is not a valid pattern", pattern))
			}
		}
		ctx.ResultBool(compiled.MatchReader(interruptible{c, bytes.NewReader(args[1])}))
		return nil
	}
}

// interruptible is a text that ends early when the query does.
type interruptible struct {
	c *connection
	*bytes.Reader
}

func (i interruptible) ReadRune() (rune, int, error) {
	if i.Len()%1024 < utf8.UTFMax && i.c.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return i.Reader.ReadRune()
}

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
		case r|' ' >= 'a' && r|' ' <= 'z': // SQLite ignores the case of ASCII only
			out.WriteString("[" + string(r|' ') + string(r&^' ') + "]")
		default:
			out.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return out.String()
}

var globPiece = regexp.MustCompile(`(?s)\[\^?\]?[^\]]*\]|.`)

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
