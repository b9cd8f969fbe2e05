package sql

import (
	"context"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// File is a saved query that has been parsed. It is safe for concurrent use.
type File struct {
	path   string
	syntax syntax
	// described is the latest. Making one takes a database, so it is used again while it holds.
	described atomic.Pointer[description]
}

// description is a query's signature, and those of the views from which it follows.
type description struct {
	signature service.Signature
	views     []service.Signature
}

// Parse reads a file, without looking for its views.
func Parse(path string, data []byte) (*File, error) {
	text, err := charsets.Decode(data, "")
	if err != nil {
		return nil, source.Start(path).Errorf("%v", err)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	parsed, err := parse(text)
	if err != nil {
		return nil, problemIn(path, text, err)
	}
	return &File{path: path, syntax: parsed}, nil
}

func problemIn(path, text string, err error) error {
	place := source.Place{Path: path, Position: positionOf(err, text)}
	return place.Errorf("%v", err)
}

// Bind checks the query against the views in scope. Its parameters are its inputs.
func (f *File) Bind(scope *Scope) (*Saved, error) {
	d, err := f.describe(scope)
	if err != nil {
		return nil, problemIn(f.path, f.syntax.sql, err)
	}
	return &Saved{syntax: f.syntax, scope: scope, description: d}, nil
}

// describe works out the query's inputs and outputs, without calling anything.
func (f *File) describe(scope *Scope) (*description, error) {
	s, err := f.syntax.compile(scope)
	if err != nil {
		return nil, err
	}
	d := new(description)
	for _, v := range s.views {
		d.views = append(d.views, v.service.Signature())
	}
	if latest := f.described.Load(); latest != nil && reflect.DeepEqual(latest.views, d.views) {
		return latest, nil
	}

	d.signature = service.Signature{Name: source.Name(f.path), Safe: true, Inputs: s.parameters(), Outputs: AnyRows}
	d.signature.Description = openingComment(f.syntax.sql)
	ctx, cancel := request.Ensure(context.Background())
	defer cancel()
	err = s.describe(ctx, func(_ *connection, _ tokens, columns []table.Column) error {
		if s.hasUnknownColumns() {
			return nil
		}
		for i := range columns {
			columns[i].Name = jsonxml.ElementName(columns[i].Name)
		}
		d.signature.Outputs = []service.Field{{Name: rowName, Repeated: true, Fields: columns}}
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.described.Store(d)
	return d, nil
}

var (
	// firstComment matches a block, or lines that follow one another.
	firstComment = regexp.MustCompile(`^[\s\x{A0}]*(?:/\*+((?s:.*?))\*+/|((?:[ \t]*--[^\r\n]*[\r\n])+))`)
	// commentMargin matches what each line of a comment starts with.
	commentMargin = regexp.MustCompile(`(?m)(?:^|\r)[ \t]*(?:--+|\*+\s)`)
)

// openingComment returns the comment that stands before a statement, or "".
func openingComment(sql string) string {
	found := firstComment.FindStringSubmatch(sql)
	if found == nil {
		return ""
	}
	return source.Description(commentMargin.ReplaceAllString(found[1]+found[2], " "))
}

// Saved is a File with its views.
type Saved struct {
	*description
	syntax syntax
	scope  *Scope
}

// Signature has an input for each parameter, and a list of rows as its output.
func (q *Saved) Signature() service.Signature { return q.signature }

// Views returns the whole names of the services that it reads.
func (q *Saved) Views() []string {
	names := make([]string, len(q.views))
	for i, v := range q.views {
		names[i] = v.Name
	}
	return names
}

// Outline shows the views that the query reads.
func (q *Saved) Outline() *outline.Graph { return outline.Single(q.signature.Name, q.Views()...) }

// Answer runs the query. It is compiled anew, since a run changes its statement.
func (q *Saved) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	s, err := q.syntax.compile(q.scope)
	if err != nil {
		return service.Message{}, asInputFault(err, q.syntax.sql)
	}
	return s.answer(ctx, q.signature, call)
}
