package wsipl

import (
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
)

// compiler turns a file into a Script. It goes on after a problem, so what it
// builds may be run only if the file has none.
type compiler struct {
	*source.File
	script     *Script
	namespaces xmltree.Scopes
	sourceName string
	tasks      map[string]*task
	globals    map[string]int

	// Of the task or handler being compiled.
	scope       *scope
	inclusions  []inclusion
	conditional int // how many conditions and loops the compiler is inside
	inTemplate  bool
	calls       []string // for the outline
}

type task struct {
	name          string
	index         int
	initial, body block
	handler       *handler
	includes      []*task // in itself or in its handler
	// fatal means that the script is sure to fail if this task does.
	fatal          bool
	calls          []string
	spanName       string
	spanAttributes trace.SpanStartOption
}

type handler struct {
	body                        block
	code, status, message, task int // slots
	calls                       []string
}

func compile(file *source.File) *Script {
	c := &compiler{File: file, script: &Script{}, tasks: map[string]*task{}, globals: map[string]int{}}
	c.script.signature.Name, c.script.signature.Safe = source.Name(file.Path), true
	if !isOurs(file.Root) || file.Root.Data != "script" {
		c.Errorf(file.Root, "the root must be script in the namespace %s", inputs.Namespace)
		return nil
	}
	c.checkAttributes(file.Root, attributes["script"])
	parts := map[string][]*xmltree.Node{}
	for _, n := range c.children(file.Root, "source", "variable", "task", "exception-handler", "response") {
		parts[n.Data] = append(parts[n.Data], n)
	}

	c.compileSource(parts["source"])
	c.compileGlobals(parts["variable"])
	for _, n := range parts["task"] {
		c.declareTask(n)
	}
	graph := make(graph, len(c.script.tasks))
	for i, n := range parts["task"] {
		graph[i] = c.compileTask(c.script.tasks[i], n)
	}
	for _, n := range parts["exception-handler"] {
		c.compileHandler(n, graph)
	}
	c.compileResponse(parts["response"])
	c.plan(graph)
	return c.script
}

func (c *compiler) declareTask(n *xmltree.Node) {
	name := c.name(c.required(n, "name"))
	if name != "" && (c.tasks[name] != nil || name == c.sourceName) {
		c.Errorf(n, "the name %s is already taken", name)
	}
	t := &task{name: name, index: len(c.script.tasks), spanName: "task " + name}
	t.spanAttributes = trace.WithAttributes(append(c.Place(n).Attributes(),
		tracing.Service.String(c.script.signature.Name), tracing.Task.String(name))...)
	c.tasks[name], c.script.tasks = t, append(c.script.tasks, t)
}

func (c *compiler) compileTask(t *task, n *xmltree.Node) []inclusion {
	c.scope, c.inclusions, c.calls = c.localScope(), nil, nil
	steps := slices.Collect(significant(n))
	if len(steps) > 0 && isOurs(steps[0]) && steps[0].Data == "initial-content" {
		c.checkAttributes(steps[0], nil)
		t.initial, steps = block{compose{c.template(steps[0])}}, steps[1:]
	}
	t.body = c.steps(steps)
	t.calls = c.calls
	return c.inclusions
}

func (c *compiler) compileHandler(n *xmltree.Node, g graph) {
	c.scope, c.inclusions, c.calls = c.localScope(), nil, nil
	h := &handler{
		code: c.declare(n, "exception-code"), status: c.declare(n, "exception-status"),
		message: c.declare(n, "exception-message"), task: c.declare(n, "exception-task"),
	}
	h.body = c.conditionalBlock(n)
	h.calls = c.calls
	watched := c.required(n, "name")
	names := strings.Fields(strings.ReplaceAll(watched.Text, ",", " "))
	if watched.Given() && len(names) == 0 {
		c.ValueErrorf(watched, 0, "name must list the tasks that the handler watches")
	}
	for _, name := range names {
		switch t := c.findTask(watched, name); {
		case t == nil:
		case t.handler != nil:
			c.ValueErrorf(watched, 0, "the task %s already has a handler", name)
		default:
			t.handler, g[t.index] = h, append(g[t.index], c.inclusions...)
		}
	}
}

// findTask returns nil after reporting an unknown name.
func (c *compiler) findTask(v source.Value, name string) *task {
	t := c.tasks[name]
	if t == nil && v.Given() {
		c.ValueErrorf(v, strings.Index(v.Text, name), "unknown task %s%s", name, spelling.Hint(name, maps.Keys(c.tasks)))
	}
	return t
}
