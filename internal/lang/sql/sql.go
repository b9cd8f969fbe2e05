// Package sql answers SQL over services, as WSMED does in "Web Service Query Service". Each
// safe service is a view, whose columns are its inputs and its outputs.
//
// SQLite does all the SQL, in a private database where each view is a virtual table. Before
// that, a light pass over the tokens finds the views (statement.go) and rewrites the few places
// where WSMED's dialect differs (dialect.go). SQLite orders the joins, because plan.go refuses
// any order that leaves an input without a value. A cursor then makes a call for each set of
// inputs. SQLite asks for one call at a time, so a second connection, the scout, runs ahead
// of this exact run and starts the calls that it is going to need (scout.go, calls.go).
//
// Start reading at [Scope.Query], and then at statement.execute in run.go.
package sql

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// QueryName is that of the built-in service which runs any query.
const QueryName = "weft.query"

// AnyRows is the outputs of a query whose columns are not known beforehand.
var AnyRows = []service.Field{{Name: rowName, Type: service.Any, Repeated: true}}

// Service returns weft.query, which takes its statement as an input.
func (s *Scope) Service() guard.Kind { return adHoc{s} }

// adHoc is weft.query.
type adHoc struct{ *Scope }

func (adHoc) Signature() service.Signature {
	return service.Signature{
		Name:        QueryName,
		Description: "Runs one SELECT over services, in SQLite's dialect.",
		Safe:        true,
		Inputs:      []service.Field{{Name: "sql", Type: service.String, Description: "The statement. Each :name in it is one more input."}},
		Outputs:     AnyRows,
	}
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
	text := strings.TrimPrefix(statements[0], "\uFEFF")
	parsed, err := parse(text)
	if err != nil {
		return service.Message{}, asInputFault(err, text)
	}
	compiled, err := parsed.compile(s)
	if err != nil {
		return service.Message{}, asInputFault(err, text)
	}

	// Only now is it known which inputs the statement takes, and of what types.
	signature := service.Signature{Inputs: compiled.parameters(), Outputs: AnyRows}
	call.Inputs, err = call.Inputs.Check(ctx, signature.Inputs)
	if err != nil {
		return service.Message{}, err
	}
	return compiled.answer(ctx, signature, call)
}

// ParametersOf returns the name of each :name in a statement, if it can be read as one.
func ParametersOf(statement string) (names []string, isRead bool) {
	parsed, err := parse(strings.TrimPrefix(statement, "\uFEFF"))
	if err != nil {
		return nil, false
	}
	for _, t := range parsed.tokens {
		if t.kind == parameter {
			names = append(names, t.value)
		}
	}
	return names, true
}

// answer runs the statement. The rows go to the call's sink if it has one, and else into the reply.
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
		return service.Message{}, asInputFault(err, s.sql)
	}
	contents, err := gathered.Fragment()
	return service.Message{Contents: service.Contents(contents), Degraded: degraded}, err
}

// asInputFault makes a mistake in the statement the caller's fault. Other errors stay as they are.
func asInputFault(err error, sql string) error {
	mistake, is := errors.AsType[*syntaxError](err)
	if !is {
		return err
	}
	if mistake.offset == 0 { // which also stands for no place in particular
		return fault.Input("%v", err)
	}
	at := positionOf(err, sql)
	return fault.Input("%v (line %d, column %d)", err, at.Line, at.Column)
}

// positionOf returns where a mistake is, and the start of the text for any other error.
func positionOf(err error, sql string) xmltree.Position {
	before := ""
	if mistake, is := errors.AsType[*syntaxError](err); is {
		before = sql[:mistake.offset]
	}
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return xmltree.Position{
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[lineStart:]),
	}
}
