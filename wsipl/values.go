package wsipl

import (
	"strings"

	"github.com/weft/weft/internal/definition"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/xmltree"
)

// valueTemplate is text with {expressions} in it.
type valueTemplate struct {
	texts       []string // one more than there are expressions
	expressions []*expr.Expr
}

func (c *compiler) valueTemplate(v definition.Value) valueTemplate {
	var (
		t    valueTemplate
		text []byte
	)
	for i := 0; i < len(v.Text); i++ {
		switch char := v.Text[i]; {
		case strings.HasPrefix(v.Text[i:], "{{"), strings.HasPrefix(v.Text[i:], "}}"):
			text, i = append(text, char), i+1
		case char == '{' || char == '}':
			end := closingBrace(v.Text, i)
			if char == '}' || end < 0 {
				c.ValueErrorf(v, i, "this %c has no partner; write %[1]c%[1]c for the character itself", char)
				return valueTemplate{texts: []string{v.Text}}
			}
			t.texts, t.expressions = append(t.texts, string(text)), append(t.expressions, c.expressionAt(v, i+1, end))
			text, i = text[:0], end
		default:
			text = append(text, char)
		}
	}
	t.texts = append(t.texts, string(text))
	return t
}

// closingBrace finds the end of an expression, whose strings may hold braces.
func closingBrace(text string, from int) int {
	var quote byte
	for i := from; i < len(text); i++ {
		switch char := text[i]; {
		case quote == 0 && char == '}':
			return i
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		case char == quote:
			quote = 0
		}
	}
	return -1
}

func (t valueTemplate) isConstant() bool { return len(t.expressions) == 0 }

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

// source is where an element takes its value from: its select attribute, its
// value attribute or its content.
type source struct {
	selection *expr.Expr
	text      valueTemplate
	content   block
}

func (c *compiler) source(n *xmltree.Node) source {
	selection, value := optional(n, "select"), optional(n, "value")
	if selection.Given() && value.Given() || (selection.Given() || value.Given()) && hasContent(n) {
		c.Errorf(n, "%s is given its value in more than one way", xmltree.NameOf(n))
	}
	switch name, isVariable := strings.CutPrefix(value.Text, "$"); {
	case selection.Given():
		return source{selection: c.expression(selection)}
	case isVariable && xmltree.IsName(name):
		return source{selection: c.expression(value)}
	case hasContent(n):
		return source{content: c.template(n)}
	}
	return source{text: c.valueTemplate(value)}
}

func (s source) eval(f *frame) (expr.Value, error) {
	switch {
	case s.selection != nil:
		return f.eval(s.selection)
	case s.content == nil:
		text, err := s.text.eval(f)
		return expr.String(text), err
	}
	built, err := f.build(s.content)
	if err != nil {
		return nil, err
	}
	root, err := expr.Root(built, f.run.budget)
	return expr.NodeSet{root}, err
}

func (s source) string(f *frame) (string, error) {
	value, err := s.eval(f)
	if err != nil {
		return "", err
	}
	return value.String(), nil
}
