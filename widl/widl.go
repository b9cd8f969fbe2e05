// Package widl turns pages and forms of a web site into typed services, as
// described in the Web Interface Definition Language.
//
// [Parse] compiles a file, and [Definition.Bind] gives its services. The package
// does not need Caddy. The language is described in docs/reference/widl.md.
//
// Each SERVICE compiles to an operation, and each OUTPUT to a binding. A call is
// a visit, which acts as a browser with cookies of its own: it logs in if it must,
// fetches a page, and has the binding test the page and extract its variables. It
// may then go on to the next page, or to another service. To read the source, start
// at compile in compile.go and at visit.run in visit.go. From there a call goes down
// through pages.go, attempt.go and fetch.go, and its page to conditions.go and extract.go.
package widl

import (
	"context"
	"net/url"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/service"
)

// Definition is a compiled WIDL file. It never changes, and may be bound many times.
type Definition struct {
	template   string
	operations []*operation
	origins    []*url.URL // written in the file, and so allowed
	warnings   []error
}

// Parse compiles a file. The path is not opened: it gives the services the first
// part of their names and appears in errors, each of which reads
// "path:line:column: cause".
func Parse(path string, data []byte) (*Definition, error) {
	file, err := source.Open(path, data)
	if err != nil {
		return nil, err
	}
	d := compile(file)
	if err := file.Err(); err != nil {
		return nil, err
	}
	return d, nil
}

// Template names the interface that the file implements, or is empty.
func (d *Definition) Template() string { return d.template }

// Warnings lists what was ignored in the file, such as unknown attributes.
func (d *Definition) Warnings() []error { return d.warnings }

// Bind returns the file's services in its order, but for the steps that have no URL. They
// share the logins that they make, with each other alone.
func (d *Definition) Bind(env service.Environment) []service.Service {
	s := &site{client: backend.NewClient(env, d.origins), logins: logins.New[backend.Jar]()}
	services := make([]service.Service, len(d.operations))
	for i, op := range d.operations {
		services[i] = guard.Standalone(bound{site: s, operation: op, pace: new(pace)})
	}
	return services
}

// site is what the services of one file share.
type site struct {
	client *backend.Client
	logins *logins.Accounts[backend.Jar]
}

// bound is one service of a site. It is a [guard.Kind].
type bound struct {
	site      *site
	operation *operation
	pace      *pace
}

func (b bound) Signature() service.Signature { return b.operation.signature }

func (b bound) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	return b.call(ctx, call.Inputs)
}

// Outline draws the service for its author: the login, if any, and then the page.
func (b bound) Outline() *outline.Graph {
	g := outline.New()
	after := outline.Request
	if login := b.operation.login; login != nil {
		after = g.Add(login.outlineStep(), after)
	}
	after = g.Add(b.operation.outlineStep(), after)
	g.Join(outline.Reply, after)
	return g
}

func (op *operation) outlineStep() outline.Step {
	calls := []string{op.method + " " + outline.Address(op.address.String())}
	if op.form != nil {
		calls = append(calls, "submit "+op.form.String())
	}
	return outline.Step{Name: op.signature.Name, Span: op.signature.Name, Calls: calls}
}
