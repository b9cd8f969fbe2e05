package wsipl

import (
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// valueTemplate is text with {expressions} in it. A doubled brace stands for itself.
type valueTemplate struct {
	texts       []string // one more than there are expressions
	expressions []*xpath.Expr
}

// valueTemplate splits an attribute at its braces. An absent one gives empty text.
func (c *compiler) valueTemplate(v source.Value) valueTemplate {
	texts, spans, err := xpath.SplitTemplate(v.Text)
	if err != nil {
		c.ValueErrorf(v, err.Offset, "%s", err.Message)
	}
	t := valueTemplate{texts: texts}
	for _, span := range spans {
		t.expressions = append(t.expressions, transient(c.expressionAt(v, span.Start, span.End)))
	}
	return t
}

func (t valueTemplate) isConstant() bool { return len(t.expressions) == 0 }

// values evaluates the expressions alone, for a url, which escapes each of them.
func (t valueTemplate) values(f *frame) ([]string, error) {
	values := make([]string, len(t.expressions))
	for i, x := range t.expressions {
		value, err := f.eval(x)
		if err != nil {
			return nil, err
		}
		values[i] = value.String()
	}
	return values, nil
}

func (t valueTemplate) eval(f *frame) (string, error) {
	values, err := t.values(f)
	text := t.texts[0]
	for i, value := range values {
		text += value + t.texts[i+1]
	}
	return text, err
}

// valueSource is where an element takes its value from: its select attribute, its
// value attribute or its content.
type valueSource struct {
	selection *xpath.Expr
	text      valueTemplate
	content   block
}

// valueSource reports an element that has more than one of the three. With none,
// the value is empty text.
func (c *compiler) valueSource(n *xmltree.Node) valueSource {
	selection := optional(n, "select")
	value := optional(n, "value")
	hasBoth := selection.Given() && value.Given()
	hasEither := selection.Given() || value.Given()
	if hasBoth || hasEither && hasContent(n) {
		c.Errorf(n, "%s is given its value in more than one way", xmltree.NameOf(n))
	}
	name, isVariable := strings.CutPrefix(value.Text, "$")
	switch {
	case selection.Given():
		return valueSource{selection: c.expression(selection)}
	case isVariable && xmltree.IsName(name): // value="$x" means the variable, without braces
		return valueSource{selection: c.expression(value)}
	case hasContent(n):
		return valueSource{content: c.template(n)}
	}
	return valueSource{text: c.valueTemplate(value)}
}

// eval returns content as a node-set of one root, so that paths can be applied to it.
func (s valueSource) eval(f *frame) (xpath.Value, error) {
	switch {
	case s.selection != nil:
		return f.eval(s.selection)
	case s.content == nil:
		text, err := s.text.eval(f)
		return xpath.String(text), err
	}
	built, err := f.build(s.content)
	if err != nil {
		return nil, err
	}
	root, err := xpath.Root(built, f.run.budget)
	return xpath.NodeSet{root}, err
}

func (s valueSource) string(f *frame) (string, error) {
	value, err := s.eval(f)
	if err != nil {
		return "", err
	}
	return value.String(), nil
}
