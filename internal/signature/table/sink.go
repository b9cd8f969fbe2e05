package table

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Sink takes rows as they are found. A service that has called Begin replies
// with no contents.
type Sink interface {
	Begin(columns []Column) error
	// Add must not keep the row.
	Add(row Row) error
	// Flush says that the next row may be a while.
	Flush() error
}

type sinkKey struct{}

// WithSink offers a sink to the service that is called next. Nil withdraws the offer.
func WithSink(ctx context.Context, sink Sink) context.Context {
	return context.WithValue(ctx, sinkKey{}, sink)
}

// SinkOf returns the sink on offer, or nil. One is never meant for a service that
// another has called.
func SinkOf(ctx context.Context) Sink {
	if sink, offered := ctx.Value(sinkKey{}).(Sink); offered && !limits.IsNested(ctx) {
		return sink
	}
	return nil
}

// Pour sends the rows of a finished reply to a sink.
func (t *Table) Pour(contents service.Contents, meter xmltree.Meter, sink Sink) error {
	result, err := t.Read(contents, meter)
	if err == nil {
		err = sink.Begin(slices.Concat(t.Outputs, result.Further))
	}
	for i := 0; i < len(result.Rows) && err == nil; i++ {
		err = sink.Add(result.Rows[i])
	}
	return err
}
