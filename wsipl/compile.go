package wsipl

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xslt"
	"github.com/weft/weft/service"
)

// compiler turns a file into a Script. It goes on after a problem, so what it
// builds may be run only if the file has none.
type compiler struct {
	*source.File
	script     *Script
	namespaces xmltree.Scopes
	sourceName string // by which an include names the request
	tasks      map[string]*task
	globals    map[string]int // slots by name
	inputs     map[string]*inputVariable
	isDecimal  bool
	linked
	// implements is the script's attribute. Until operation is known too, any variable may be one of its inputs.
	implements source.Value
	operation  *wsdl.Origin
	// These are for adviseDecimals.
	mentions   []mention
	bodyFields []service.Field

	// Of the task or handler being compiled.
	scope          *scope
	inclusions     []inclusion
	conditional    int  // how many conditions and loops the compiler is inside
	inTemplate     bool // instructions add to an output, and do not replace the contents
	inCompensation bool
	calls          []string // for the outline
}

// linked reads the other files that a script names.
type linked struct {
	schemas     wsdl.NamedSchemas
	stylesheets xslt.Named
}

// task is a compiled task element: one node of the script's graph.
type task struct {
	name    string
	index   int   // in Script.tasks
	initial block // its initial-content, if any
	body    block
	handler *handler
	slots   map[string]int // of the variables that are visible at its end
	// includes are the tasks that it waits for, whether it or its handler includes them.
	includes []*task
	// fatal means that the script is sure to fail if this task does.
	fatal bool

	calls          []string // for the outline
	spanName       string
	spanAttributes trace.SpanStartOption
}

// handler is a compiled exception-handler. Several tasks may share one.
type handler struct {
	body  block
	calls []string       // for the outline
	slots map[string]int // of the variables that are visible at its end
	// These are the slots of $exception-code and its like.
	codeSlot, statusSlot, messageSlot, taskSlot, detailSlot int
	// readsDetail means that the body of an error is worth parsing.
	readsDetail bool
}

// compile takes the parts of a script in the order in which they depend on each other,
// whatever their order in the file. The operation that it implements is nil until that is known.
func compile(file *source.File, files linked, operation *wsdl.Origin) (*Script, error) {
	c := &compiler{File: file, script: &Script{}, tasks: map[string]*task{}, globals: map[string]int{}, inputs: map[string]*inputVariable{}}
	c.linked = files
	c.schemas.File = file
	c.stylesheets.File = file
	c.operation = operation
	c.script.signature.Name = source.Name(file.Path)
	c.script.signature.Safe = true // until a call that may change something is found
	if !isNamed(file.Root, "script") {
		c.Errorf(file.Root, "the root must be script in the namespace %s", inputs.Namespace)
		return nil, file.Err()
	}
	c.checkAttributes(file.Root, partAttributes["script"])
	c.script.signature.Description = source.Description(optional(file.Root, "description").Text)
	c.isDecimal = c.Choice(optional(file.Root, "arithmetic"), "double", "decimal") == "decimal"
	c.script.keepsCookies = c.Flag(optional(file.Root, "cookies"))
	parts := map[string][]*xmltree.Node{}
	for _, n := range c.children(file.Root, "source", "variable", "task", "exception-handler", "response") {
		parts[n.Data] = append(parts[n.Data], n)
	}

	c.implements = optional(file.Root, "implements")
	c.compileSource(parts["source"])
	c.takeSignature()
	c.compileGlobals(parts["variable"])
	for _, n := range parts["task"] {
		c.declareTask(n)
	}
	g := make(graph, len(c.script.tasks))
	for i, n := range parts["task"] {
		g[i] = c.compileTask(c.script.tasks[i], n)
	}
	for _, n := range parts["exception-handler"] {
		c.compileHandler(n, g)
	}
	c.compileResponse(parts["response"])
	c.plan(g)
	c.adviseDecimals()
	if err := errors.Join(file.Err(), c.stylesheets.Err()); err != nil {
		return nil, err
	}
	c.script.warnings = append(c.script.warnings, c.stylesheets.Warnings()...)
	if c.awaitsOperation() {
		c.script.unfinished = &unfinished{operation: c.implements.Text, file: file, files: c.linked}
	}
	return c.script, nil
}

// declareTask makes a task known by its name, so that an earlier task can include it.
func (c *compiler) declareTask(n *xmltree.Node) {
	name := c.name(c.required(n, "name"))
	if name != "" && (c.tasks[name] != nil || name == c.sourceName) {
		c.Errorf(n, "the name %s is already taken", name)
	}
	attributes := append(c.Place(n).Attributes(), tracing.Service.String(c.script.signature.Name), tracing.Task.String(name))
	t := &task{
		name:           name,
		index:          len(c.script.tasks),
		spanName:       "task " + name,
		spanAttributes: trace.WithAttributes(attributes...),
	}
	c.tasks[name] = t
	c.script.tasks = append(c.script.tasks, t)
}

// startBody forgets what was gathered for the previous task or handler.
func (c *compiler) startBody() {
	c.scope = c.localScope()
	c.inclusions = nil
	c.calls = nil
}

// compileTask fills t in, and returns what it includes.
func (c *compiler) compileTask(t *task, n *xmltree.Node) []inclusion {
	c.startBody()
	steps := slices.Collect(significant(n))
	if len(steps) > 0 && isNamed(steps[0], "initial-content") {
		c.checkAttributes(steps[0], nil)
		t.initial = block{c.compose(steps[0])}
		steps = steps[1:]
	}
	t.body = c.steps(steps)
	t.calls = c.calls
	t.slots = c.scope.slots
	return c.inclusions
}

// compileHandler gives a handler to each task that it watches. Those tasks then also wait
// for whatever the handler includes.
func (c *compiler) compileHandler(n *xmltree.Node, g graph) {
	c.startBody()
	h := &handler{
		codeSlot:    c.declare(n, "exception-code"),
		statusSlot:  c.declare(n, "exception-status"),
		messageSlot: c.declare(n, "exception-message"),
		taskSlot:    c.declare(n, "exception-task"),
		detailSlot:  c.declareDetail(n),
	}
	h.body = c.conditionalBlock(n)
	h.calls = c.calls
	h.slots = c.scope.slots
	h.readsDetail = slices.Contains(c.scope.read, h.detailSlot)

	watched := c.required(n, "name")
	names := strings.Fields(strings.ReplaceAll(watched.Text, ",", " "))
	if watched.Given() && len(names) == 0 {
		c.ValueErrorf(watched, 0, "name must list the tasks that the handler watches")
	}
	for _, name := range names {
		t := c.findTask(watched, name)
		if t == nil {
			continue
		}
		if t.handler != nil {
			c.ValueErrorf(watched, 0, "the task %s already has a handler", name)
			continue
		}
		t.handler = h
		g[t.index] = append(g[t.index], c.inclusions...)
	}
}

// declareDetail leaves the name to a script that has a global called so.
func (c *compiler) declareDetail(n *xmltree.Node) (slot int) {
	const name = "exception-detail"
	if _, isOwn := c.globals[name]; !isOwn {
		return c.declare(n, name)
	}
	c.script.slots++
	return c.script.slots - 1
}

// findTask returns nil after reporting an unknown name.
func (c *compiler) findTask(v source.Value, name string) *task {
	t := c.tasks[name]
	if t == nil && v.Given() {
		c.ValueErrorf(v, strings.Index(v.Text, name), "unknown task %s%s", name, spelling.Hint(name, maps.Keys(c.tasks)))
	}
	return t
}
