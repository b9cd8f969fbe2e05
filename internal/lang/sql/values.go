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
	service.String: "TEXT", service.Date: "DATE_TEXT", service.DateTime: "DATETIME_TEXT", service.Boolean: "BOOLEAN",
	service.Int: "INT", service.Long: "BIGINT", service.Decimal: "DECIMAL", service.Double: "DOUBLE",
}

func declaredType(declaration string) service.Type {
	for t, name := range declarations {
		if name == declaration {
			return t
		}
	}
	return service.Any
}

// stored is a value as SQLite holds it.
type stored struct {
	class   sqlite3.Datatype
	integer int64
	real    float64
	text    string
}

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
		var err error
		if n, err = strconv.ParseFloat(strings.TrimSpace(s.text), 64); err != nil {
			return s.text
		}
	}
	return strconv.FormatFloat(math.Abs(n), 'b', -1, 64) // as -0 equals 0
}

// digits remembers the decimals that have more digits than SQLite's numbers, so
// that one which only passes through a query comes out whole.
type digits map[float64]string

const exactDigits = 15

func (d digits) store(v table.Value) (stored, error) {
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
	if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil && v.Type == service.Decimal && n > -1e15 && n < 1e15 {
		return stored{class: sqlite3.FLOAT, real: float64(n)}, nil // so that 10 / 4 is 2.5, as for 10.00
	} else if err == nil && v.Type != service.Double {
		return stored{class: sqlite3.INTEGER, integer: n}, nil
	}
	n, _ := strconv.ParseFloat(v.Text, 64) // too large a number becomes an infinity
	if v.Type == service.Decimal && len(v.Text) > exactDigits {
		text := v.Text
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if other, known := d[n]; known && other != text {
			return stored{}, fault.New(http.StatusUnprocessableEntity, "SQL cannot tell the decimals %.40s and %.40s apart, as it compares %d digits", other, text, exactDigits)
		}
		d[n] = text
	}
	return stored{class: sqlite3.FLOAT, real: n}, nil
}

// restore returns a value of the declared type if it is one, and else of its own.
func (d digits) restore(s stored, declared service.Type) (table.Value, error) {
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

func (d digits) format(n float64, declared service.Type) string {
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
