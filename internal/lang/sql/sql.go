// Package sql answers SQL over services, as WSMED does. Each safe service is a
// virtual table in SQLite, and calls that depend on one another overlap.
package sql

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/inputs"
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
	ctx, cancel := limits.Ensure(context.Background())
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

func (q *Saved) Call(ctx context.Context, request service.Message) (service.Message, error) {
	s, err := q.syntax.compile(q.scope)
	if err != nil {
		return service.Message{}, blame(err, q.syntax.sql)
	}
	return s.answer(ctx, q.signature, request)
}

// Service returns weft.query, which takes its statement as an input.
func (s *Scope) Service() service.Service { return adHoc{s} }

type adHoc struct{ *Scope }

func (adHoc) Signature() service.Signature {
	return service.Signature{Name: "weft.query", Safe: true, Inputs: []service.Field{{Name: "sql", Type: service.String}}, Outputs: AnyRows}
}

func (q adHoc) Call(ctx context.Context, request service.Message) (service.Message, error) {
	return inputs.Serve(ctx, q.Signature(), request, func(ctx context.Context, given inputs.List) (service.Message, error) {
		return q.Query(ctx, given, request)
	})
}

// Query runs the input sql. The other inputs of the request are its parameters.
func (s *Scope) Query(ctx context.Context, inputs inputs.List, request service.Message) (service.Message, error) {
	statements := inputs.Values("sql")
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
	return compiled.answer(ctx, service.Signature{Inputs: compiled.parameters(), Outputs: AnyRows}, request)
}

func (s *statement) answer(ctx context.Context, signature service.Signature, request service.Message) (service.Message, error) {
	return inputs.Serve(ctx, signature, request, func(ctx context.Context, given inputs.List) (reply service.Message, err error) {
		arguments := map[string]table.Value{}
		for _, field := range signature.Inputs {
			values := given.Values(field.Name)
			if len(values) != 1 {
				return reply, fault.Input("the input %s must be given once", field.Name)
			}
			arguments[field.Name] = table.Value{Type: field.Type, Text: values[0]}
		}
		sink, gathered := table.SinkOf(ctx), &elements{Builder: xmltree.NewBuilder(limits.From(ctx)), declared: signature.Outputs[0].Fields}
		if sink == nil {
			sink = gathered
		}
		if reply.Degraded, err = s.execute(ctx, arguments, sink); err != nil {
			return reply, blame(err, s.sql)
		}
		contents, err := gathered.Fragment()
		reply.Contents = service.Contents(contents)
		return reply, err
	})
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
