package xslt

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// text is literal text, or xsl:text.
type text struct {
	value string
	isRaw bool
}

func (c *compiler) text(n *xmltree.Node) instruction {
	if child := xmltree.FirstElement(n); child != nil {
		c.misplaced(child)
	}
	return text{value: xmltree.Text(n), isRaw: c.isYes(optional(n, "disable-output-escaping"))}
}

func (t text) run(r *run, _ focus) error {
	r.out.text(t.value, t.isRaw)
	return nil
}

type valueOf struct {
	selection stringExpr
	isRaw     bool
}

func (c *compiler) valueOf(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	return &valueOf{
		selection: c.asString(c.expression(c.required(n, "select"))),
		isRaw:     c.isYes(optional(n, "disable-output-escaping")),
	}
}

func (v *valueOf) run(r *run, at focus) error {
	value, err := v.selection.eval(r, at)
	r.out.text(value, v.isRaw)
	return err
}

// nodeName is the name that xsl:element or xsl:attribute gives.
type nodeName struct {
	fixed       xmltree.Name // zero unless it is known at load
	written     valueTemplate
	namespace   *valueTemplate // nil to go by the prefix
	scope       *xmltree.Scope
	isAttribute bool
}

func (c *compiler) nodeName(n *xmltree.Node) nodeName {
	written := c.required(n, "name")
	called := nodeName{written: c.valueTemplate(written), scope: c.scopes.At(n), isAttribute: n.Data == "attribute"}
	if namespace := optional(n, "namespace"); namespace.Given() {
		called.namespace = new(c.valueTemplate(namespace))
	}
	if written.Given() && called.written.isConstant() && (called.namespace == nil || called.namespace.isConstant()) {
		var err error
		if called.fixed, err = called.eval(nil, focus{}); err != nil {
			c.ValueErrorf(written, 0, "%v", err)
		}
	}
	return called
}

func (n *nodeName) eval(r *run, at focus) (xmltree.Name, error) {
	if n.fixed.Local != "" {
		return n.fixed, nil
	}
	written, err := n.written.eval(r, at)
	if err != nil {
		return xmltree.Name{}, err
	}
	called, isValid := n.scope.Resolve(xmltree.TrimSpace(written))
	if n.isAttribute && called.Prefix == "" {
		called.Namespace = ""
	}
	if n.namespace != nil {
		if called.Namespace, err = n.namespace.eval(r, at); err != nil {
			return xmltree.Name{}, err
		}
		isValid = xmltree.IsName(called.Local) && (xmltree.IsName(called.Prefix) || !strings.Contains(written, ":"))
		called.Prefix = allowedPrefix(called)
	}
	if !isValid {
		return xmltree.Name{}, fmt.Errorf(`"%s" is not a valid name, or its prefix is not declared`, written)
	}
	if n.isAttribute && called == (xmltree.Name{Local: "xmlns"}) {
		return xmltree.Name{}, errors.New("an attribute cannot be called xmlns")
	}
	return called, nil
}

// allowedPrefix returns a name's own, unless XML cannot bind that to its namespace.
func allowedPrefix(called xmltree.Name) string {
	switch {
	case called.Namespace == xmltree.NamespaceXML:
		return "xml"
	case called.Namespace == "" || called.Prefix == "xml" || called.Prefix == "xmlns":
		return ""
	}
	return called.Prefix
}

type element struct {
	name    nodeName
	sets    attributeSets
	content block
}

func (c *compiler) element(n *xmltree.Node) instruction {
	return &element{name: c.nodeName(n), sets: c.usedSets(optional(n, "use-attribute-sets")), content: c.block(n)}
}

func (e *element) run(r *run, at focus) error {
	called, err := e.name.eval(r, at)
	if err != nil {
		return err
	}
	r.out.start(called)
	if err := e.sets.run(r, at); err != nil {
		return err
	}
	return r.fill(e.content, at)
}

type attribute struct {
	name    nodeName
	content block
}

func (c *compiler) attribute(n *xmltree.Node) instruction {
	return &attribute{name: c.nodeName(n), content: c.block(n)}
}

func (a *attribute) run(r *run, at focus) error {
	called, err := a.name.eval(r, at)
	if err != nil {
		return err
	}
	value, err := r.buildText(a.content, at)
	if err == nil && !r.out.attribute(called, value) {
		r.warnOfAttribute(called)
	}
	return err
}

func (r *run) warnOfAttribute(called xmltree.Name) {
	r.warn(fmt.Sprintf("in %s, the attribute %s is left out, as it must come first in an element", r.frame.template.title, called))
}

type comment struct{ content block }

func (c *compiler) comment(n *xmltree.Node) instruction { return comment{content: c.block(n)} }

// run puts a space after each hyphen that could end the comment.
func (c comment) run(r *run, at focus) error {
	value, err := r.buildText(c.content, at)
	for strings.Contains(value, "--") {
		value = strings.ReplaceAll(value, "--", "- -")
	}
	if strings.HasSuffix(value, "-") {
		value += " "
	}
	r.out.builder.Comment(value)
	return err
}

type processingInstruction struct {
	target  valueTemplate
	content block
}

func (c *compiler) processingInstruction(n *xmltree.Node) instruction {
	written := c.required(n, "name")
	p := &processingInstruction{target: c.valueTemplate(written), content: c.block(n)}
	if written.Given() && p.target.isConstant() {
		if err := checkTarget(written.Text); err != nil {
			c.ValueErrorf(written, 0, "%v", err)
		}
	}
	return p
}

func checkTarget(target string) error {
	if !xmltree.IsName(target) || strings.EqualFold(target, "xml") {
		return fmt.Errorf(`"%s" cannot be the name of a processing instruction`, target)
	}
	return nil
}

func (p *processingInstruction) run(r *run, at focus) error {
	target, err := p.target.eval(r, at)
	if err = cmp.Or(err, checkTarget(target)); err != nil {
		return err
	}
	value, err := r.buildText(p.content, at)
	r.out.builder.Instruction(target, strings.ReplaceAll(value, "?>", "? >"))
	return err
}

// shallowCopy is xsl:copy.
type shallowCopy struct {
	sets    attributeSets
	content block
}

func (c *compiler) copy(n *xmltree.Node) instruction {
	return &shallowCopy{sets: c.usedSets(optional(n, "use-attribute-sets")), content: c.block(n)}
}

func (c *shallowCopy) run(r *run, at focus) error {
	switch at.Node.Kind() {
	case xpath.RootNode:
		return c.content.run(r, at)
	case xpath.ElementNode:
		r.out.startCopy(at.Node.Tree())
		if err := c.sets.run(r, at); err != nil {
			return err
		}
		return r.fill(c.content, at)
	}
	r.copy(at.Node)
	return nil
}

func (r *run) copy(n xpath.Node) {
	if !r.out.copy(n) {
		r.warnOfAttribute(n.Name())
	}
}

type copyOf struct{ selection *xpath.Expr }

func (c *compiler) copyOf(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	return copyOf{selection: c.expression(c.required(n, "select"))}
}

func (c copyOf) run(r *run, at focus) error {
	value, err := r.xpath.Eval(c.selection, at)
	if err != nil {
		return err
	}
	nodes, isNodes := value.(xpath.NodeSet)
	if !isNodes {
		r.out.builder.Text(value.String())
	}
	for i := 0; i < len(nodes) && r.out.err() == nil; i++ {
		r.copy(nodes[i])
	}
	return nil
}
