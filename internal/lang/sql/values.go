package sql

import (
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

// declarations give each type the right affinity, and a name by which it is known
// again in a result column.
var declarations = map[service.Type]string{
	service.String:   "TEXT",
	service.Date:     "DATE_TEXT",
	service.DateTime: "DATETIME_TEXT",
	service.Binary:   "BINARY_TEXT",
	service.Boolean:  "BOOLEAN",
	service.Int:      "INT",
	service.Long:     "BIGINT",
	service.Decimal:  "DECIMAL",
	service.Double:   "DOUBLE",
}

// declaredType is the reverse of declarations. A computed column has no declaration, and is of any type.
func declaredType(declaration string) service.Type {
	for t, name := range declarations {
		if name == declaration {
			return t
		}
	}
	return service.Any
}

// stored is a value as SQLite holds it. Its class says which of the other fields is set.
type stored struct {
	class   sqlite3.Datatype
	integer int64
	real    float64
	text    string
}

// storedOf copies a value out of SQLite, whose own is valid only for a moment.
func storedOf(v sqlite3.Value) stored {
	switch class := v.Type(); class {
	case sqlite3.INTEGER:
		return stored{class: class, integer: v.Int64()}
	case sqlite3.FLOAT:
		return stored{class: class, real: v.Float()}
	default:
		return stored{class: class, text: v.Text()}
	}
}

// key is equal for any two values that SQLite could find equal, whatever their affinity.
func (s stored) key() string {
	n := s.real + float64(s.integer)
	if s.class == sqlite3.TEXT {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(s.text), 64)
		if err != nil {
			return s.text
		}
		n = parsed
	}
	return strconv.FormatFloat(math.Abs(n), 'b', -1, 64) // as -0 equals 0
}

// decimals remembers those that have more digits than SQLite's numbers, so that one which
// only passes through a query comes out whole.
type decimals map[float64]string

// A float64 keeps so many decimal digits, and so any whole number below the limit.
const (
	exactDigits = 15
	exactLimit  = 1e15
)

// store converts a value for SQLite.
func (d decimals) store(v table.Value) (stored, error) {
	switch {
	case v.IsNull():
		return stored{class: sqlite3.NULL}, nil
	case v.Type == service.Boolean && v.Text == "true":
		return stored{class: sqlite3.INTEGER, integer: 1}, nil
	case v.Type == service.Boolean:
		return stored{class: sqlite3.INTEGER}, nil
	case !types.IsLiteral(v.Type):
		return stored{class: sqlite3.TEXT, text: v.Text}, nil
	}
	return d.storeNumber(v)
}

// storeNumber keeps a whole number as an integer where it can, since that has all its digits.
func (d decimals) storeNumber(v table.Value) (stored, error) {
	whole, err := strconv.ParseInt(v.Text, 10, 64)
	if err == nil && v.Type != service.Double {
		if v.Type == service.Decimal && -exactLimit < whole && whole < exactLimit {
			return stored{class: sqlite3.FLOAT, real: float64(whole)}, nil // so that 10 / 4 is 2.5, as for 10.00
		}
		return stored{class: sqlite3.INTEGER, integer: whole}, nil
	}

	n, _ := strconv.ParseFloat(v.Text, 64) // too large a number becomes an infinity
	if v.Type == service.Decimal && len(v.Text) > exactDigits {
		if err := d.remember(n, v.Text); err != nil {
			return stored{}, err
		}
	}
	return stored{class: sqlite3.FLOAT, real: n}, nil
}

// remember keeps the digits of n. It refuses a second decimal that rounds to the same number.
func (d decimals) remember(n float64, text string) error {
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if other, known := d[n]; known && other != text {
		return fault.New(http.StatusUnprocessableEntity,
			"SQL cannot tell the decimals %.40s and %.40s apart, as it compares %d digits", other, text, exactDigits)
	}
	d[n] = text
	return nil
}

// restore returns a value of the declared type if it is one, and else of its own.
func (d decimals) restore(s stored, declared service.Type) (table.Value, error) {
	own := table.Value{Type: service.String, Text: s.text}
	switch s.class {
	case sqlite3.NULL:
		return table.Value{}, nil
	case sqlite3.BLOB:
		return table.Value{}, fault.Input("a blob cannot leave SQL; use hex() or cast it as text")
	case sqlite3.INTEGER:
		own = table.Value{Type: service.Long, Text: strconv.FormatInt(s.integer, 10)}
	case sqlite3.FLOAT:
		own = table.Value{Type: service.Double, Text: d.format(s.real, declared)}
	}
	if normal, fits := types.Normal(declared, own.Text); fits && declared != service.Any {
		return table.Value{Type: declared, Text: normal}, nil
	}
	return own, nil
}

// format writes a number. It has an exponent only if it is very small or large, and not a decimal.
func (d decimals) format(n float64, declared service.Type) string {
	switch size := math.Abs(n); {
	case d[n] != "" && declared != service.Double:
		return d[n]
	case math.IsInf(n, 1):
		return "INF"
	case math.IsInf(n, -1):
		return "-INF"
	case declared != service.Decimal && n != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// result gives the value to SQLite as that of a column.
func (s stored) result(ctx sqlite3.Context) {
	switch s.class {
	case sqlite3.INTEGER:
		ctx.ResultInt64(s.integer)
	case sqlite3.FLOAT:
		ctx.ResultFloat(s.real)
	case sqlite3.TEXT:
		ctx.ResultText(s.text)
	default:
		ctx.ResultNull()
	}
}

// bind gives the value to SQLite as that of a parameter.
func (s stored) bind(stmt *sqlite3.Stmt, index int) error {
	switch s.class {
	case sqlite3.INTEGER:
		return stmt.BindInt64(index, s.integer)
	case sqlite3.FLOAT:
		return stmt.BindFloat(index, s.real)
	case sqlite3.TEXT:
		return stmt.BindText(index, s.text)
	}
	return stmt.BindNull(index)
}
