package xslt

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// expression compiles an attribute. It returns nil if that is absent, or after a problem.
func (c *compiler) expression(v source.Value) *xpath.Expr {
	if !v.Given() {
		return nil
	}
	return c.expressionAt(v, xpath.Span{End: len(v.Text)})
}

func (c *compiler) expressionAt(v source.Value, span xpath.Span) *xpath.Expr {
	text := v.Text[span.Start:span.End]
	outer := c.isGuarded
	defer func() { c.isGuarded = outer }()
	c.guardBy(text)

	x, err := xpath.CompileStandard(text, c.namesAt(v.Element))
	if syntax, is := errors.AsType[*xpath.SyntaxError](err); is {
		if c.isForwardsCompatible() && c.mayPassOver(true) {
			return xpath.Failing(fmt.Errorf("in %q: %w", text, err))
		}
		c.ValueErrorf(v, span.Start+syntax.Offset, "%s%s", syntax.Message, c.versionNote())
		return nil
	}
	if !c.isLater() {
		return x
	}
	strict, isPossible := x.WithoutTextOrder()
	if !isPossible {
		c.ValueErrorf(v, span.Start, "in XSLT 1.0, < and > compare only numbers%s", c.versionNote())
	}
	return strict
}

// selection compiles an expression that must give nodes.
func (c *compiler) selection(v source.Value) *xpath.Expr {
	x := c.expression(v)
	if x != nil && !x.MaySelectNodes() {
		c.ValueErrorf(v, 0, "%s needs nodes, not a string, number or boolean%s", xmltree.NameOf(v.Element), c.versionNote())
	}
	return x
}

// pattern is the alternatives of one. It is nil if it is absent.
type pattern []*xpath.Pattern

func (c *compiler) pattern(v source.Value) pattern {
	if !v.Given() {
		return nil
	}
	alternatives, err := xpath.CompilePattern(v.Text, c.namesAt(v.Element))
	if syntax, is := errors.AsType[*xpath.SyntaxError](err); is {
		c.ValueErrorf(v, syntax.Offset, "%s%s", syntax.Message, c.versionNote())
	}
	for _, alternative := range alternatives {
		if c.isLater() && !alternative.ForbidTextOrder() {
			c.ValueErrorf(v, 0, "in XSLT 1.0, < and > compare only numbers%s", c.versionNote())
		}
	}
	return alternatives
}

func (p pattern) matches(r *run, n xpath.Node) (bool, error) {
	for _, alternative := range p {
		if matches, err := r.xpath.Matches(alternative, n); matches || err != nil {
			return matches, err
		}
	}
	return false, nil
}

// names resolves what the expressions of one element mention.
type names struct {
	*compiler
	element *xmltree.Node
	scope   *xmltree.Scope
}

func (c *compiler) namesAt(n *xmltree.Node) names {
	return names{compiler: c, element: n, scope: c.scopes.At(n)}
}

func (n names) Namespace(prefix string) string { return n.scope.Lookup(prefix) }

// Variable gives a global one a slot below zero.
func (n names) Variable(written string) (slot int, err error) {
	wanted, err := expand(written, n.scope)
	if err != nil {
		return 0, err
	}
	for slot, local := range slices.Backward(n.locals) {
		if local == wanted {
			n.reads.locals = true
			return slot, nil
		}
	}
	if index, exists := n.stylesheet.globalSlots[wanted]; exists {
		n.reads.run = true
		return ^index, nil
	}
	visible := maps.Clone(n.stylesheet.globalSlots)
	for slot, local := range n.locals {
		visible[local] = slot
	}
	return 0, fmt.Errorf("there is no variable $%s here%s", written, hint(wanted, visible))
}

// stringExpr is an expression whose value is wanted as text.
type stringExpr struct {
	*xpath.Expr
	// wantsOneNode means that the stylesheet's version would write all the nodes, and not the first.
	wantsOneNode bool
}

func (c *compiler) asString(x *xpath.Expr) stringExpr {
	return stringExpr{Expr: x, wantsOneNode: c.isLater()}
}

func (x stringExpr) eval(r *run, at focus) (string, error) {
	if !x.wantsOneNode {
		return r.xpath.String(x.Expr, at)
	}
	value, err := r.xpath.Eval(x.Expr, at)
	if nodes, _ := value.(xpath.NodeSet); err == nil && len(nodes) > 1 {
		err = errSeveralNodes
	}
	return value.String(), err
}

// valueTemplate is an attribute with {expressions} in it.
type valueTemplate struct {
	texts       []string // one more than there are expressions
	expressions []stringExpr
}

// valueTemplate gives empty text for an attribute that is absent.
func (c *compiler) valueTemplate(v source.Value) valueTemplate {
	texts, spans, err := xpath.SplitTemplate(v.Text)
	if err != nil {
		c.ValueErrorf(v, err.Offset, "%s", err.Message)
	}
	t := valueTemplate{texts: texts}
	for _, span := range spans {
		t.expressions = append(t.expressions, c.asString(c.expressionAt(v, span)))
	}
	return t
}

func (t *valueTemplate) isConstant() bool { return len(t.expressions) == 0 }

func (t *valueTemplate) eval(r *run, at focus) (string, error) {
	text := t.texts[0]
	for i, x := range t.expressions {
		value, err := x.eval(r, at)
		if err != nil {
			return "", err
		}
		text += value + t.texts[i+1]
	}
	return text, nil
}

// option is a value template that must give one of a few words. The first is the default.
type option struct {
	value     valueTemplate
	attribute string
	words     []string
}

func (c *compiler) option(n *xmltree.Node, attribute string, words ...string) option {
	v := optional(n, attribute)
	o := option{value: c.valueTemplate(v), attribute: attribute, words: words}
	if o.value.isConstant() {
		c.choice(v, words...)
	}
	return o
}

func (o *option) eval(r *run, at focus) (string, error) {
	text, err := o.value.eval(r, at)
	if text == "" || err != nil {
		return o.words[0], err
	}
	word, err := choose(text, o.words)
	if err != nil {
		return "", fmt.Errorf("%s %w", o.attribute, err)
	}
	return word, nil
}
