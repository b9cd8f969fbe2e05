// Package wsmed is the web service that "Web Service Query Service" describes for WSMED. In
// a session, a client imports WSDLs and queries their operations with SQL.
//
// [Mediator.Services] lists the six operations, each of which is a method of call. The
// sessions are in sessions.go. What a session imports is no part of the catalog, so
// imports.go gives those operations their checks, spans and credentials itself.
package wsmed

import (
	"context"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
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
	return &Mediator{env: env, sessions: sessions{open: map[sessionKey]*session{}}}
}

type fields = []service.Field

func text(name string) service.Field { return service.Field{Name: name, Type: service.String} }

func optional(name string) service.Field {
	return service.Field{Name: name, Type: service.String, Optional: true}
}

var (
	sessionInput  = service.Field{Name: "session", Type: service.String, Secret: true}
	passwordInput = service.Field{Name: "password", Type: service.String, Secret: true}
	schemeInput   = service.Field{
		Name:     "scheme",
		Type:     service.String,
		Optional: true,
		Default:  "basic",
		Options:  []string{"basic", "bearer", "ntlm", "wsse"},
	}

	doneOutput   = fields{{Name: "done", Type: service.Boolean}}
	viewsOutput  = fields{{Name: "view", Type: service.String, Repeated: true}}
	columnFields = fields{text("view"), text("name"), text("type"), text("direction"), {Name: "required", Type: service.Boolean}}
	columnOutput = fields{{Name: "column", Repeated: true, Fields: columnFields}}
)

// Services returns the six operations. Every session has the views, beside its own.
func (m *Mediator) Services(views []service.Service) []guard.Kind {
	define := func(name string, perform func(*call, context.Context) error, inputs, outputs fields) guard.Kind {
		signature := service.Signature{Name: "weft.wsmed." + name, Inputs: inputs, Outputs: outputs}
		return &operation{Mediator: m, views: views, signature: signature, perform: perform}
	}
	return []guard.Kind{
		define("INIT", (*call).begin, nil, fields{text("session")}),
		define("IMPORTWSDL", (*call).importWSDL, fields{sessionInput, text("url"), optional("name")}, viewsOutput),
		define("TABLEINFO", (*call).describe, fields{sessionInput, optional("view")}, columnOutput),
		define("AUTHENTICATION", (*call).authenticate, fields{sessionInput, text("name"), optional("user"), passwordInput, schemeInput}, doneOutput),
		define("QUERY", (*call).query, fields{sessionInput, text("sql")}, sql.AnyRows),
		define("EXIT_S", (*call).end, fields{sessionInput}, doneOutput),
	}
}

type operation struct {
	*Mediator
	views     []service.Service
	signature service.Signature
	perform   func(*call, context.Context) error
}

// call is one call of an operation, and its reply as that is built.
type call struct {
	*operation
	guard.Call
	reply    *xmltree.Builder
	degraded []string
}

func (op *operation) Signature() service.Signature { return op.signature }

func (op *operation) Answer(ctx context.Context, checked guard.Call) (service.Message, error) {
	c := &call{operation: op, Call: checked, reply: xmltree.NewBuilder(request.From(ctx).Budget)}
	if err := op.perform(c, ctx); err != nil {
		return service.Message{}, err
	}
	contents, err := c.reply.Fragment()
	return service.Message{Contents: service.Contents(contents), Degraded: c.degraded}, err
}

// value returns the first value of an input, or "".
func (c *call) value(name string) string {
	if values := c.Inputs.Values(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

func (c *call) begin(context.Context) error {
	id, err := c.sessions.begin()
	c.reply.Leaf("session", id)
	return err
}

func (c *call) end(context.Context) error {
	c.reply.Leaf("done", "true")
	return c.sessions.end(c.value("session"))
}

// scope returns all that the session can query.
func (c *call) scope() (*sql.Scope, error) {
	own, err := c.sessions.services(c.value("session"))
	if err != nil {
		return nil, err
	}
	return sql.ScopeOf(slices.Concat(c.views, own)), nil
}

func (c *call) query(ctx context.Context) error {
	scope, err := c.scope()
	if err != nil {
		return err
	}
	rows, err := scope.Query(ctx, c.Call)
	if err != nil {
		return err
	}
	c.reply.Append(xmltree.Fragment(rows.Contents))
	c.degraded = rows.Degraded
	return nil
}

// describe lists the columns of one view, or of every service that is a view.
func (c *call) describe(ctx context.Context) error {
	scope, err := c.scope()
	if err != nil {
		return err
	}
	if wanted := c.value("view"); wanted != "" {
		if err := c.addView(scope, wanted); err != nil {
			return fault.Input("%v", err)
		}
		return nil
	}
	for _, name := range scope.Names() {
		if ctx.Err() != nil {
			return fault.Ended(ctx)
		}
		_ = c.addView(scope, name) // one that is no view is left out
	}
	return nil
}

func (c *call) addView(scope *sql.Scope, name string) error {
	wholeName, t, err := scope.Table(name)
	if err != nil {
		return err
	}
	c.addColumns(wholeName, "in", t.Inputs)
	c.addColumns(wholeName, "out", t.Outputs)
	return nil
}

func (c *call) addColumns(view, direction string, columns []table.Column) {
	for _, column := range columns {
		c.reply.Start(xmltree.Name{Local: "column"})
		c.reply.Leaf("view", view)
		c.reply.Leaf("name", column.Name)
		c.reply.Leaf("type", string(column.Type))
		c.reply.Leaf("direction", direction)
		c.reply.Leaf("required", strconv.FormatBool(direction == "in" && !column.Optional))
		c.reply.End()
	}
}
