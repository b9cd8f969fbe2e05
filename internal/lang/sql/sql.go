// Package sql answers SQL over services, as WSMED does. Each safe service is a
// virtual table in SQLite, and calls that depend on one another overlap.
package sql

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// AnyRows is the outputs of a query whose columns are not known beforehand.
var AnyRows = []service.Field{{Name: rowName, Type: service.Any, Repeated: true}}

// Saved is a query in a file.
type Saved struct {
	syntax    syntax
	scope     *Scope
	signature service.Signature
	views     []string
}

// Load checks a file against the views in scope. Its parameters are its inputs.
func Load(path string, data []byte, scope *Scope) (*Saved, error) {
	text, err := charsets.Decode(data, "")
	if err != nil {
		return nil, source.Start(path).Errorf("%v", err)
	}
	q := &Saved{scope: scope}
	if q.syntax, err = parse(strings.ReplaceAll(text, "\r\n", "\n")); err == nil {
		err = q.describe()
	}
	if err != nil {
		return nil, source.Place{Path: path, Position: positionOf(err, q.syntax.sql)}.Errorf("%v", err)
	}
	q.signature.Name, q.signature.Safe = source.Name(path), true
	return q, nil
}

func (q *Saved) describe() error {
	s, err := q.syntax.compile(q.scope)
	if err != nil {
		return err
	}
	for _, v := range s.views {
		q.views = append(q.views, v.name)
	}
	ctx, cancel := request.Ensure(context.Background())
	defer cancel()
	q.signature.Inputs, q.signature.Outputs = s.parameters(), AnyRows
	return s.describe(ctx, func(_ *connection, _ tokens, columns []table.Column) error {
		if slices.ContainsFunc(s.views, (*view).isUnknown) {
			return nil
		}
		for i := range columns {
			columns[i].Name = jsonxml.ElementName(columns[i].Name)
		}
		q.signature.Outputs = []service.Field{{Name: rowName, Repeated: true, Fields: columns}}
		return nil
	})
}

func (q *Saved) Signature() service.Signature { return q.signature }

func (q *Saved) Outline() *outline.Graph { return outline.Single(q.signature.Name, q.views...) }

func (q *Saved) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	s, err := q.syntax.compile(q.scope)
	if err != nil {
		return service.Message{}, blame(err, q.syntax.sql)
	}
	return s.answer(ctx, q.signature, call)
}

// Service returns weft.query, which takes its statement as an input.
func (s *Scope) Service() guard.Kind { return adHoc{s} }

type adHoc struct{ *Scope }

func (adHoc) Signature() service.Signature {
	return service.Signature{Name: "weft.query", Safe: true, Inputs: []service.Field{{Name: "sql", Type: service.String}}, Outputs: AnyRows}
}

func (q adHoc) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	return q.Query(ctx, call)
}

// Query runs the input sql. The other inputs of the request are its parameters.
func (s *Scope) Query(ctx context.Context, call guard.Call) (service.Message, error) {
	statements := call.Inputs.Values("sql")
	if len(statements) != 1 {
		return service.Message{}, fault.Input("a query is one statement, so give the input sql once")
	}
	parsed, err := parse(strings.TrimPrefix(statements[0], "\uFEFF"))
	if err != nil {
		return service.Message{}, blame(err, parsed.sql)
	}
	compiled, err := parsed.compile(s)
	if err != nil {
		return service.Message{}, blame(err, parsed.sql)
	}
	// Only now is it known which inputs the statement takes, and of what types.
	signature := service.Signature{Inputs: compiled.parameters(), Outputs: AnyRows}
	call.Inputs, err = call.Inputs.Check(ctx, signature.Inputs)
	if err != nil {
		return service.Message{}, err
	}
	return compiled.answer(ctx, signature, call)
}

func (s *statement) answer(ctx context.Context, signature service.Signature, call guard.Call) (service.Message, error) {
	arguments := map[string]table.Value{}
	for _, field := range signature.Inputs {
		values := call.Inputs.Values(field.Name)
		if len(values) != 1 {
			return service.Message{}, fault.Input("the input %s must be given once", field.Name)
		}
		arguments[field.Name] = table.Value{Type: field.Type, Text: values[0]}
	}

	gathered := &elements{Builder: xmltree.NewBuilder(request.From(ctx).Budget), declared: signature.Outputs[0].Fields}
	sink := call.Rows
	if sink == nil {
		sink = gathered
	}
	degraded, err := s.execute(ctx, arguments, sink)
	if err != nil {
		return service.Message{}, blame(err, s.sql)
	}
	contents, err := gathered.Fragment()
	return service.Message{Contents: service.Contents(contents), Degraded: degraded}, err
}

// blame makes a mistake in the statement the caller's fault.
func blame(err error, sql string) error {
	mistake, is := errors.AsType[*syntaxError](err)
	if !is {
		return err
	} else if at := positionOf(err, sql); mistake.offset > 0 {
		return fault.Input("%v (line %d, column %d)", err, at.Line, at.Column)
	}
	return fault.Input("%v", err)
}

func positionOf(err error, sql string) xmltree.Position {
	before := ""
	if mistake, is := errors.AsType[*syntaxError](err); is {
		before = sql[:mistake.offset]
	}
	return xmltree.Position{Line: 1 + strings.Count(before, "\n"), Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])}
}
