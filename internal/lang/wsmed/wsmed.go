// Package wsmed is the WSMED paper's own web service. In a session, a client
// imports WSDLs and queries their operations with SQL.
package wsmed

import (
	"context"
	"crypto/sha256"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Mediator holds the sessions, which outlast reloads of the catalog.
type Mediator struct {
	env      service.Environment
	sessions sessions
}

// New returns a mediator whose imports may reach what env allows.
func New(env service.Environment) *Mediator {
	return &Mediator{env: env, sessions: sessions{open: map[[sha256.Size]byte]*session{}}}
}

func text(name string) service.Field { return service.Field{Name: name, Type: service.String} }

func optional(name string) service.Field {
	return service.Field{Name: name, Type: service.String, Optional: true}
}

type fields = []service.Field

var (
	sessionInput = service.Field{Name: "session", Type: service.String, Secret: true}
	done         = fields{{Name: "done", Type: service.Boolean}}
)

// Services returns the six operations. Every session has the views, beside its own.
func (m *Mediator) Services(views []service.Service) []service.Service {
	define := func(name string, answer func(request, context.Context) error, inputs, outputs fields) service.Service {
		return &operation{m, views, service.Signature{Name: "weft.wsmed." + name, Inputs: inputs, Outputs: outputs}, answer}
	}
	return []service.Service{
		define("INIT", request.begin, nil, fields{text("session")}),
		define("IMPORTWSDL", request.importWSDL, fields{sessionInput, text("url"), optional("name")},
			fields{{Name: "view", Type: service.String, Repeated: true}}),
		define("TABLEINFO", request.describe, fields{sessionInput, optional("view")}, fields{{Name: "column", Repeated: true, Fields: fields{
			text("view"), text("name"), text("type"), text("direction"), {Name: "required", Type: service.Boolean},
		}}}),
		define("AUTHENTICATION", request.authenticate, fields{
			sessionInput, text("name"), optional("user"), {Name: "password", Type: service.String, Secret: true},
			{Name: "scheme", Type: service.String, Optional: true, Default: "basic", Options: []string{"basic", "bearer", "ntlm", "wsse"}},
		}, done),
		define("QUERY", request.query, fields{sessionInput, text("sql")}, sql.AnyRows),
		define("EXIT_S", request.end, fields{sessionInput}, done),
	}
}

type operation struct {
	*Mediator
	views     []service.Service
	signature service.Signature
	answer    func(request, context.Context) error
}

// request is one call of an operation.
type request struct {
	*operation
	message  service.Message
	inputs   inputs.List
	reply    *xmltree.Builder
	degraded *[]string
}

func (op *operation) Signature() service.Signature { return op.signature }

func (op *operation) Call(ctx context.Context, message service.Message) (service.Message, error) {
	return inputs.Serve(ctx, op.signature, message, func(ctx context.Context, given inputs.List) (reply service.Message, err error) {
		r := request{op, message, given, xmltree.NewBuilder(limits.From(ctx)), &reply.Degraded}
		if err := op.answer(r, ctx); err != nil {
			return reply, err
		}
		contents, err := r.reply.Fragment()
		reply.Contents = service.Contents(contents)
		return reply, err
	})
}

func (r request) value(name string) string { return append(r.inputs.Values(name), "")[0] }

func (r request) begin(context.Context) error {
	id, err := r.sessions.begin()
	r.reply.Leaf("session", id)
	return err
}

func (r request) end(context.Context) error {
	r.reply.Leaf("done", "true")
	return r.sessions.end(r.value("session"))
}

func (r request) scope() (*sql.Scope, error) {
	own, err := r.sessions.services(r.value("session"))
	return sql.ScopeOf(slices.Concat(r.views, own)), err
}

func (r request) query(ctx context.Context) error {
	scope, err := r.scope()
	if err != nil {
		return err
	}
	rows, err := scope.Query(ctx, r.inputs, r.message)
	r.reply.Append(xmltree.Fragment(rows.Contents))
	*r.degraded = rows.Degraded
	return err
}

func (r request) describe(ctx context.Context) error {
	scope, err := r.scope()
	if err != nil {
		return err
	}
	wanted, names := r.value("view"), scope.Names()
	if wanted != "" {
		names = []string{wanted}
	}
	for _, name := range names {
		if ctx.Err() != nil {
			return fault.Ended(ctx)
		}
		if whole, t, err := scope.Table(name); err == nil {
			r.addColumns(whole, "in", t.Inputs)
			r.addColumns(whole, "out", t.Outputs)
		} else if wanted != "" {
			return fault.Input("%v", err)
		}
	}
	return nil
}

func (r request) addColumns(view, direction string, columns []table.Column) {
	for _, column := range columns {
		r.reply.Start(xmltree.Name{Local: "column"})
		r.reply.Leaf("view", view)
		r.reply.Leaf("name", column.Name)
		r.reply.Leaf("type", string(column.Type))
		r.reply.Leaf("direction", direction)
		r.reply.Leaf("required", strconv.FormatBool(direction == "in" && !column.Optional))
		r.reply.End()
	}
}
