package wsipl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// template compiles the content of n as a template.
func (c *compiler) template(n *xmltree.Node) block {
	return c.templateOf(slices.Collect(significant(n)))
}

func (c *compiler) templateOf(nodes []*xmltree.Node) block {
	outer := c.inTemplate
	defer func() { c.inTemplate = outer }()
	c.inTemplate = true
	return c.steps(nodes)
}

// compose replaces the contents with what its template builds.
type compose struct{ template block }

func (c *compiler) compose(n *xmltree.Node) instruction { return compose{template: c.template(n)} }

func (c compose) run(f *frame) error {
	built, err := f.build(c.template)
	if err != nil {
		return err
	}
	f.setContents(built)
	return nil
}

// include adds the output of a task, or the script's source if task is nil.
type include struct{ task *task }

// include also notes the inclusion, from which plan makes the graph of tasks.
func (c *compiler) include(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	name := c.required(n, "name")
	if name.Text == c.sourceName && name.Text != "" {
		return include{}
	}
	t := c.findTask(name, name.Text)
	if t != nil {
		c.inclusions = append(c.inclusions, inclusion{task: t, at: n, certain: c.conditional == 0})
	}
	return include{task: t}
}

// run passes on the failure of the included task, which a handler may then catch.
func (i include) run(f *frame) error {
	if i.task == nil {
		f.out.Append(f.run.start.contents)
		return nil
	}
	o := &f.run.outcomes[i.task.index] // runTask has waited for it
	if o.err != nil {
		return o.err
	}
	f.out.Append(o.output)
	return nil
}

// text is literal text, or a text instruction.
type text string

func (c *compiler) text(n *xmltree.Node) instruction {
	if child := xmltree.FirstElement(n); child != nil {
		c.Errorf(child, "text may hold only text")
	}
	return text(xmltree.Text(n))
}

func (t text) run(f *frame) error {
	f.out.Text(string(t))
	return nil
}

// valueOf adds the value of an expression as text.
type valueOf struct{ selection *xpath.Expr }

func (c *compiler) valueOf(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	return valueOf{selection: transient(c.expression(c.required(n, "select")))}
}

func (v valueOf) run(f *frame) error {
	value, err := f.eval(v.selection)
	if err != nil {
		return err
	}
	f.out.Text(value.String())
	return nil
}

// copyOf adds the selected nodes whole, and any other value as text.
type copyOf struct {
	selection *xpath.Expr
	// isWhole means that it selects "/", which passes the contents on without looking into them.
	isWhole bool
	// parents selects the nodes all of whose children it copies, or is nil. An empty list of JSON
	// is one of those children, though it has no element to be selected by.
	parents *xpath.Expr
}

// plainStep is one with no axis and no predicate.
const plainStep = `(?:(?:\*:)?\pL[\pL\d_.:-]*|\*|\.\.?)`

// allChildren matches a path of those that ends in /* or /node().
var allChildren = regexp.MustCompile(`^\s*((?:[$/]?` + plainStep + `(?:/` + plainStep + `)*)?/)(?:\*|node\(\))\s*$`)

func (c *compiler) copyOf(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	selection := c.required(n, "select")
	compiled := copyOf{selection: transient(c.expression(selection)), isWhole: xmltree.TrimSpace(selection.Text) == "/"}
	if match := allChildren.FindStringSubmatchIndex(selection.Text); match != nil && compiled.selection != nil {
		// Without its last slash, unless that is all of it.
		compiled.parents = c.expressionAt(selection, match[2], max(match[2]+1, match[3]-1))
	}
	return compiled
}

func (c copyOf) run(f *frame) error {
	if c.isWhole && f.selected.Size == 0 {
		f.out.Append(f.contents)
		return nil
	}
	value, err := f.eval(c.selection)
	if err != nil {
		return err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		f.out.Text(value.String())
		return nil
	}
	for _, n := range nodes {
		if f.out.Err() != nil {
			break // block.run reports it
		}
		n.CopyTo(f.out)
	}
	return c.copyEmptyLists(f)
}

func (c copyOf) copyEmptyLists(f *frame) error {
	if c.parents == nil {
		return nil
	}
	value, err := f.eval(c.parents)
	parents, _ := value.(xpath.NodeSet)
	for _, parent := range parents {
		f.out.Note(jsonxml.EmptyLists(parent.Notes()))
	}
	return err
}

// element is a literal element or an element instruction.
type element struct {
	name     nodeName
	declares []xmltree.Attr // a literal's xmlns attributes
	// mentions is the element's own text, whose prefixes must stay declared.
	mentions string
	scope    *xmltree.Scope
	content  block // attributes first
}

func (c *compiler) element(n *xmltree.Node) instruction {
	return &element{name: c.computedName(n), content: c.block(n), scope: c.namespaces.At(n)}
}

// literal compiles text, or an element of the author's own, that stands in a template.
func (c *compiler) literal(n *xmltree.Node) instruction {
	if xmltree.IsText(n) {
		return text(n.Data)
	}
	e := &element{name: nodeName{fixed: xmltree.NameOf(n)}, scope: c.namespaces.At(n)}
	if n.FirstChild != nil && xmltree.IsText(n.FirstChild) && strings.Contains(n.FirstChild.Data, ":") {
		e.mentions = n.FirstChild.Data
	}
	for i, a := range n.Attr {
		_, declares := xmltree.Declares(a)
		switch {
		case declares && a.Value != inputs.Namespace:
			e.declares = append(e.declares, a)
		case a.NamespaceURI == inputs.Namespace:
			c.ValueErrorf(source.ValueAt(n, i), 0, "unknown attribute %s", xmltree.AttrName(a))
		case !declares:
			e.content = append(e.content, &attribute{
				name:  nodeName{fixed: xmltree.AttrName(a)},
				value: valueSource{text: c.valueTemplate(source.ValueAt(n, i))},
				scope: e.scope,
			})
		}
	}
	e.content = slices.Concat(e.content, c.block(n))
	return e
}

// run declares the prefixes that the element's content may need, since the output
// does not inherit the script's declarations.
func (e *element) run(f *frame) error {
	name, err := e.name.eval(f, e.scope)
	if err != nil {
		return err
	}
	f.out.Start(name)
	defer f.out.End()
	for _, a := range e.declares {
		prefix, _ := xmltree.Declares(a)
		f.out.Declare(prefix, a.Value)
	}
	if e.mentions != "" {
		f.out.DeclareMentioned(e.mentions, e.scope)
	}
	return e.content.run(f)
}

// attribute is an attribute of a literal element, or an attribute instruction.
type attribute struct {
	name  nodeName
	value valueSource
	scope *xmltree.Scope
}

func (c *compiler) attribute(n *xmltree.Node) instruction {
	return &attribute{name: c.computedName(n), value: c.valueSource(n), scope: c.namespaces.At(n)}
}

func (a *attribute) run(f *frame) error {
	name, err := a.name.eval(f, a.scope)
	if err != nil {
		return err
	}
	value, err := a.value.string(f)
	f.out.Attr(name, value)
	if strings.Contains(value, ":") {
		f.out.DeclareMentioned(value, a.scope) // for xsi:type="xsd:int"
	}
	return err
}

// nodeName is the name of an element or attribute. A literal's is fixed, and an
// instruction's comes from its name and namespace attributes.
type nodeName struct {
	fixed      xmltree.Name
	text       valueTemplate
	namespace  *valueTemplate // nil to go by the prefix
	unprefixed string         // the namespace of a name without a prefix
}

// computedName reads the name of an element or attribute instruction. A constant name is
// checked here, and any other when it is evaluated.
func (c *compiler) computedName(n *xmltree.Node) nodeName {
	written := c.required(n, "name")
	scope := c.namespaces.At(n)
	name := nodeName{text: c.valueTemplate(written)}
	// The default namespace applies to elements only, and never if it is the language's own.
	if inherited := scope.Lookup(""); n.Data == "element" && inherited != inputs.Namespace {
		name.unprefixed = inherited
	}
	if namespace := optional(n, "namespace"); namespace.Given() {
		name.namespace = new(c.valueTemplate(namespace))
		return name
	}
	if written.Given() && name.text.isConstant() {
		if _, valid := resolve(written.Text, scope); !valid {
			c.ValueErrorf(written, 0, "%q is not a valid name, or its prefix is not declared", written.Text)
		}
	}
	return name
}

// eval looks a prefix up in scope, unless the instruction gives the namespace.
func (n *nodeName) eval(f *frame, scope *xmltree.Scope) (xmltree.Name, error) {
	if n.fixed.Local != "" {
		return n.fixed, nil
	}
	written, err := n.text.eval(f)
	if err != nil {
		return xmltree.Name{}, err
	}
	name, valid := resolve(written, scope)
	if name.Prefix == "" {
		name.Namespace = n.unprefixed
	}
	if n.namespace != nil {
		if name.Namespace, err = n.namespace.eval(f); err != nil {
			return xmltree.Name{}, err
		}
		// XML cannot bind a prefix to no namespace, and reserves those that start with xml.
		if name.Namespace == "" || strings.HasPrefix(name.Prefix, "xml") {
			name.Prefix = ""
		}
		validPrefix := name.Prefix == "" || xmltree.IsName(name.Prefix)
		valid = validPrefix && xmltree.IsName(name.Local) && name.Local != "xmlns"
	}
	if !valid {
		return xmltree.Name{}, fmt.Errorf("%.40q cannot be the name of an element or attribute", written)
	}
	return name, nil
}
