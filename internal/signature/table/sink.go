package table

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Sink takes the rows of a reply as they are found. It is the one way in which a result
// leaves a call other than by its return value.
//
// A front offers a sink with [Streamer.Stream]. A service that takes the offer calls Begin
// once and then Add for each row, and replies with no contents. One that does not replies
// as usual, and the front then uses [Table.Pour]. A sink is never passed on to a service
// that another one calls, nor to one whose calls are cached or retried.
type Sink interface {
	Begin(columns []Column) error
	// Add must not keep the row.
	Add(row Row) error
	// Flush says that the next row may be a while.
	Flush() error
}

// Streamer is a service that can be given a sink. Every service in the catalog is one.
type Streamer interface {
	// Stream is Call, with a sink that the service may use. Rows may be nil.
	Stream(ctx context.Context, request service.Message, rows Sink) (service.Message, error)
}

// Heading returns the names of the columns as a row.
func Heading(columns []Column) Row {
	heading := make(Row, len(columns))
	for i, column := range columns {
		heading[i] = Value{Type: service.String, Text: column.Name}
	}
	return heading
}

// Pour sends the rows of a finished reply to a sink.
func (t *Table) Pour(contents service.Contents, meter xmltree.Meter, sink Sink) error {
	result, err := t.Read(contents, meter)
	if err != nil {
		return err
	}
	if err := sink.Begin(slices.Concat(t.Outputs, result.Further)); err != nil {
		return err
	}
	for _, row := range result.Rows {
		if err := sink.Add(row); err != nil {
			return err
		}
	}
	return nil
}
