package httpapi

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

const (
	contentTypeNDJSON = "application/x-ndjson"
	chunkSize         = 32 << 10
)

// rowWriter sends CSV or NDJSON. It holds rows back until the service pauses or a
// chunk is full, so that an early fault still gets its own status.
type rowWriter struct {
	*exchange
	table    *table.Table
	deadline time.Time

	columns                   []table.Column
	pending                   bytes.Buffer
	csv                       *csv.Writer
	begun, hasRows, streaming bool
}

func (x *exchange) newRowWriter(ctx context.Context, op *operation) (*rowWriter, error) {
	w := &rowWriter{exchange: x, table: op.table()}
	if len(op.service.Signature().Outputs) == 0 {
		return nil, fault.New(http.StatusNotAcceptable, "%s declares no outputs, so it has no rows; ask for XML or JSON", op.name)
	}
	w.deadline, _ = ctx.Deadline()
	w.csv = csv.NewWriter(&w.pending)
	return w, nil
}

func (w *rowWriter) contentType() string {
	if w.format == CSV {
		return "text/csv; charset=utf-8"
	}
	return contentTypeNDJSON
}

func (w *rowWriter) Begin(columns []table.Column) error {
	if w.columns, w.begun = columns, true; w.format == CSV && len(columns) > 0 {
		heading := make(table.Row, len(columns))
		for i, column := range columns {
			heading[i] = table.Value{Type: service.String, Text: column.Name}
		}
		w.writeCSV(heading)
	}
	return nil
}

func (w *rowWriter) Add(row table.Row) error {
	if w.hasRows = true; w.format == CSV {
		w.writeCSV(row)
	} else {
		w.writeJSON(row)
	}
	if w.pending.Len() < chunkSize {
		return nil
	}
	return w.Flush()
}

func (w *rowWriter) writeCSV(row table.Row) {
	cells := make([]string, len(row))
	for i, v := range row {
		// A spreadsheet would run it as a formula.
		start := strings.TrimLeft(v.Text, " \n")
		if cells[i] = v.Text; !types.IsLiteral(v.Type) && start != "" && strings.ContainsAny(start[:1], "=+-@\t\r") {
			cells[i] = "'" + v.Text
		}
	}
	if len(cells) == 1 && cells[0] == "" { // readers skip an empty line
		w.pending.WriteString(`""`)
	}
	_ = w.csv.Write(cells) // to memory
	w.csv.Flush()
}

func (w *rowWriter) writeJSON(row table.Row) {
	encoder := json.NewEncoder(&w.pending)
	encoder.SetEscapeHTML(false)
	writeString := func(text string) {
		_ = encoder.Encode(text) // a string, to memory
		w.pending.Truncate(w.pending.Len() - len("\n"))
	}
	w.pending.WriteByte('{')
	for i, v := range row {
		if i > 0 {
			w.pending.WriteByte(',')
		}
		writeString(w.columns[i].Name)
		switch w.pending.WriteByte(':'); {
		case v.IsNull():
			w.pending.WriteString("null")
		case types.IsLiteral(v.Type) && !types.IsNotFinite(v.Text):
			w.pending.WriteString(v.Text)
		default:
			writeString(v.Text)
		}
	}
	w.pending.WriteString("}\n")
}

func (w *rowWriter) Flush() error {
	if !w.hasRows || w.pending.Len() == 0 {
		return nil
	}
	connection := http.NewResponseController(w.w)
	if !w.streaming {
		// A context cannot interrupt a write to a client that has stopped reading.
		// The extra second is for reporting a timeout.
		_ = connection.SetWriteDeadline(w.deadline.Add(time.Second)) // not every server has deadlines
		w.w.Header().Set("Trailer", degradedHeader)
		w.sendHeader(http.StatusOK, w.contentType())
		w.streaming = true
	}
	if _, err := w.pending.WriteTo(w.w); err != nil {
		return fault.Because(err, fault.New(fault.StatusCancelled, "the client stopped reading"))
	}
	_ = connection.Flush() // the next write reports a broken connection
	return nil
}

// finish ends the rows, first taking them from the reply if the service does not stream.
func (w *rowWriter) finish(reply service.Message) error {
	w.noteDegraded(degradedHeader, reply.Degraded)
	if !w.begun {
		if err := w.table.Pour(reply.Contents, w.budget, w); err != nil {
			return err
		}
	}
	if w.streaming {
		return w.Flush()
	}
	w.send(http.StatusOK, w.contentType(), w.pending.Bytes())
	return nil
}

// abort reports a fault after the status has gone. The last line says what went
// wrong, and breaking the connection keeps the rows from passing for all of them.
func (w *rowWriter) abort(p problem) {
	if w.format == CSV {
		w.writeCSV(table.Row{{Text: "#fault"}, {Text: p.Code}, {Text: p.Detail}})
	} else {
		line, _ := json.Marshal(map[string]problem{"#fault": p}) // strings and a number
		w.pending.Write(append(line, '\n'))
	}
	_ = w.Flush() // the connection is being broken anyway
	panic(http.ErrAbortHandler)
}
