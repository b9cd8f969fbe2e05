package wsipl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// template compiles the content of n as a template.
func (c *compiler) template(n *xmltree.Node) block {
	outer := c.inTemplate
	defer func() { c.inTemplate = outer }()
	c.inTemplate = true
	return c.block(n)
}

type compose struct{ template block }

func (c compose) run(f *frame) error {
	built, err := f.build(c.template)
	if err == nil {
		f.setContents(built)
	}
	return err
}

func (c *compiler) templateInstruction(n *xmltree.Node) instruction {
	switch n.Data {
	case "element":
		return &element{name: c.computedName(n), content: c.block(n), scope: c.namespaces.At(n)}
	case "attribute":
		return &attribute{c.computedName(n), c.valueSource(n), c.namespaces.At(n)}
	case "text":
		if child := xmltree.FirstElement(n); child != nil {
			c.Errorf(child, "text may hold only text")
		}
		return text(xmltree.Text(n))
	}
	c.children(n)
	switch n.Data {
	case "value-of":
		return valueOf{c.expression(c.required(n, "select"))}
	case "copy-of":
		return copyOf{c.expression(c.required(n, "select"))}
	}
	name := c.required(n, "name")
	if name.Text == c.sourceName && name.Text != "" {
		return include{}
	}
	t := c.findTask(name, name.Text)
	if t != nil {
		c.inclusions = append(c.inclusions, inclusion{t, n, c.conditional == 0})
	}
	return include{t}
}

// include is of the source if task is nil.
type include struct{ task *task }

func (i include) run(f *frame) error {
	if i.task == nil {
		f.out.Append(f.run.start.contents)
		return nil
	}
	o := &f.run.outcomes[i.task.index]
	if o.err == nil {
		f.out.Append(o.output)
	}
	return o.err
}

type text string

func (t text) run(f *frame) error {
	f.out.Text(string(t))
	return nil
}

type valueOf struct{ selection *xpath.Expr }

func (v valueOf) run(f *frame) error {
	value, err := f.eval(v.selection)
	if err == nil {
		f.out.Text(value.String())
	}
	return err
}

type copyOf struct{ selection *xpath.Expr }

func (c copyOf) run(f *frame) error {
	value, err := f.eval(c.selection)
	if err != nil {
		return err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		f.out.Text(value.String())
	}
	for i := 0; i < len(nodes) && f.out.Err() == nil; i++ {
		nodes[i].CopyTo(f.out)
	}
	return nil
}

// element is a literal element or an element instruction.
type element struct {
	name     nodeName
	declares []xmltree.Attr
	// mentions is the element's own text, whose prefixes must stay declared.
	mentions string
	scope    *xmltree.Scope
	content  block // attributes first
}

func (c *compiler) literal(n *xmltree.Node) instruction {
	if xmltree.IsText(n) {
		return text(n.Data)
	}
	e := &element{name: nodeName{fixed: xmltree.NameOf(n)}, scope: c.namespaces.At(n)}
	if n.FirstChild != nil && xmltree.IsText(n.FirstChild) && strings.Contains(n.FirstChild.Data, ":") {
		e.mentions = n.FirstChild.Data
	}
	for i, a := range n.Attr {
		switch _, declares := xmltree.Declares(a); {
		case declares && a.Value != inputs.Namespace:
			e.declares = append(e.declares, a)
		case a.NamespaceURI == inputs.Namespace:
			c.ValueErrorf(source.ValueAt(n, i), 0, "unknown attribute %s", xmltree.AttrName(a))
		case !declares:
			value := valueSource{text: c.valueTemplate(source.ValueAt(n, i))}
			e.content = append(e.content, &attribute{nodeName{fixed: xmltree.AttrName(a)}, value, e.scope})
		}
	}
	e.content = slices.Concat(e.content, c.block(n))
	return e
}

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

type attribute struct {
	name  nodeName
	value valueSource
	scope *xmltree.Scope
}

func (a *attribute) run(f *frame) error {
	name, err := a.name.eval(f, a.scope)
	if err != nil {
		return err
	}
	value, err := a.value.string(f)
	if f.out.Attr(name, value); strings.Contains(value, ":") {
		f.out.DeclareMentioned(value, a.scope) // for xsi:type="xsd:int"
	}
	return err
}

// nodeName is fixed, or else comes from the two value templates.
type nodeName struct {
	fixed      xmltree.Name
	text       valueTemplate
	namespace  *valueTemplate // nil to go by the prefix
	unprefixed string         // the namespace of a name without a prefix
}

func (c *compiler) computedName(n *xmltree.Node) nodeName {
	written, scope := c.required(n, "name"), c.namespaces.At(n)
	name := nodeName{text: c.valueTemplate(written)}
	if inherited := scope.Lookup(""); n.Data == "element" && inherited != inputs.Namespace {
		name.unprefixed = inherited
	}
	if namespace := optional(n, "namespace"); namespace.Given() {
		name.namespace = new(c.valueTemplate(namespace))
	} else if _, valid := resolve(written.Text, scope); !valid && written.Given() && name.text.isConstant() {
		c.ValueErrorf(written, 0, "%q is not a valid name, or its prefix is not declared", written.Text)
	}
	return name
}

func (n *nodeName) eval(f *frame, scope *xmltree.Scope) (xmltree.Name, error) {
	if n.fixed.Local != "" {
		return n.fixed, nil
	}
	text, err := n.text.eval(f)
	if err != nil {
		return xmltree.Name{}, err
	}
	name, valid := resolve(text, scope)
	if name.Prefix == "" {
		name.Namespace = n.unprefixed
	}
	if n.namespace != nil {
		if name.Namespace, err = n.namespace.eval(f); name.Namespace == "" || strings.HasPrefix(name.Prefix, "xml") {
			name.Prefix = ""
		}
		valid = xmltree.IsName(name.Local) && name.Local != "xmlns" && (name.Prefix == "" || xmltree.IsName(name.Prefix))
	}
	if err == nil && !valid {
		err = fmt.Errorf("%.40q cannot be the name of an element or attribute", text)
	}
	return name, err
}
