package httpapi

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/vclock"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

const chunkSize = 32 << 10

// rowWriter is the table.Sink that sends CSV or NDJSON. It holds rows back until the service
// pauses or a chunk is full, so that an early fault still gets its own status.
type rowWriter struct {
	w     http.ResponseWriter
	clock *vclock.Carrier
	isCSV bool
	// response has no body. Its header goes out with the first chunk.
	response codec.Response

	columns []table.Column
	pending bytes.Buffer
	csv     *csv.Writer // to pending

	hasBegun bool
	hasRows  bool
	// isStreaming means that the status has been sent.
	isStreaming bool
}

// streamRows makes a call whose reply is wanted as rows.
func (x *exchange) streamRows(ctx context.Context, call *gateway.Call) error {
	op := call.Operation
	if len(op.Signature().Outputs) == 0 {
		return fault.New(http.StatusNotAcceptable, "%s declares no outputs, so it has no rows; ask for XML or JSON", op.Name)
	}
	x.rows = &rowWriter{w: x.w, clock: x.request.Clock(), isCSV: x.codec.Format == codec.CSV}
	x.rows.csv = csv.NewWriter(&x.rows.pending)
	x.rows.response.Status = http.StatusOK

	call.Rows = x.rows
	reply, err := call.Invoke(ctx)
	if err != nil {
		return err
	}
	if err := x.rows.finish(reply, op.Table(), request.From(ctx).Budget); err != nil {
		return call.Blame(err)
	}
	return nil
}

func (w *rowWriter) contentType() string {
	if w.isCSV {
		return "text/csv; charset=utf-8"
	}
	return codec.NDJSON.MediaType()
}

func (w *rowWriter) Begin(columns []table.Column) error {
	w.columns = columns
	w.hasBegun = true
	if w.isCSV && len(columns) > 0 {
		w.writeCSV(table.Heading(columns))
	}
	return nil
}

func (w *rowWriter) Add(row table.Row) error {
	w.hasRows = true
	if w.isCSV {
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
		cells[i] = v.Text
		if looksLikeFormula(v) {
			cells[i] = "'" + v.Text
		}
	}
	if len(cells) == 1 && cells[0] == "" { // readers skip an empty line
		w.pending.WriteString(`""`)
	}
	_ = w.csv.Write(cells) // to memory
	w.csv.Flush()
}

// looksLikeFormula reports whether a spreadsheet would run a text, and not show it.
func looksLikeFormula(v table.Value) bool {
	start := strings.TrimLeft(v.Text, " \n")
	return !types.IsLiteral(v.Type) && start != "" && strings.ContainsAny(start[:1], "=+-@\t\r")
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
		w.pending.WriteByte(':')
		switch {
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
	if !w.isStreaming {
		w.w.Header().Set("Trailer", backend.DegradedHeader)
		w.response.ContentType = w.contentType()
		w.response.SendHeader(w.w, w.clock)
		w.isStreaming = true
	}
	if _, err := w.pending.WriteTo(w.w); err != nil {
		return fault.Because(err, fault.New(fault.StatusCancelled, "the client stopped reading"))
	}
	_ = http.NewResponseController(w.w).Flush() // the next write reports a broken connection
	return nil
}

// finish ends the rows. If the service has not streamed any, it takes them from the reply.
func (w *rowWriter) finish(reply service.Message, t *table.Table, meter xmltree.Meter) error {
	if w.isStreaming {
		backend.AddDegraded(w.w.Header(), reply.Degraded) // as a trailer
		return w.Flush()
	}
	w.response = codec.ResponseTo(reply)
	if !w.hasBegun && codec.HasBody(w.response.Status) {
		if err := t.Pour(reply.Contents, meter, w); err != nil {
			return err
		}
	}
	if w.isStreaming {
		return w.Flush()
	}
	w.response.ContentType = w.contentType()
	w.response.Body = w.pending.Bytes()
	w.response.Send(w.w, w.clock)
	return nil
}

// abort reports a fault after the status has gone. The last line says what went wrong, and
// breaking the connection keeps the rows from passing for all of them.
func (w *rowWriter) abort(p codec.Problem) {
	if w.isCSV {
		w.writeCSV(table.Row{{Text: "#fault"}, {Text: p.Code}, {Text: p.Detail}})
	} else {
		line := struct {
			Fault codec.Problem `json:"#fault"`
		}{p}
		_ = json.NewEncoder(&w.pending).Encode(line) // to memory
	}
	_ = w.Flush() // the connection is being broken anyway
	panic(http.ErrAbortHandler)
}
