package wsipl

import (
	"slices"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// compileSource reads the script's inputs. A script that declares none takes any.
func (c *compiler) compileSource(sources []*xmltree.Node) {
	for i, n := range sources {
		if i > 0 {
			c.Errorf(n, "a script has only one source")
		}
		c.sourceName = c.name(c.required(n, "name"))
		c.script.signature.Inputs = c.fields(c.children(n, "input"))
	}
	c.script.signature.Generic = len(c.script.signature.Inputs) == 0
}

// fields reads input, output or field elements.
func (c *compiler) fields(elements []*xmltree.Node) (fields []service.Field) {
	for _, n := range elements {
		field := c.field(n)
		if slices.ContainsFunc(fields, func(other service.Field) bool { return other.Name == field.Name }) {
			c.Errorf(n, "%s is declared twice", field.Name)
		}
		fields = append(fields, field)
	}
	return fields
}

// field reads one declaration. Having a default, even an empty one, makes it optional.
func (c *compiler) field(n *xmltree.Node) service.Field {
	kind := optional(n, "type")
	fallback := optional(n, "default")
	field := service.Field{
		Name:     c.name(c.required(n, "name")),
		Type:     c.fieldType(kind),
		Repeated: c.Flag(optional(n, "repeated")),
		Secret:   c.Flag(optional(n, "secret")),
		Nillable: c.Flag(optional(n, "nillable")),
		Optional: fallback.Given(),

		Description: source.Description(optional(n, "description").Text),
	}
	if fallback.Text != "" {
		var fits bool
		field.Default, fits = types.Normal(field.Type, fallback.Text)
		if !fits || field.Type == service.Document {
			c.ValueErrorf(fallback, 0, "the default is not of type %s", field.Type)
		}
	}
	if n.Data == "input" {
		c.expectEmpty(n)
		return field
	}

	// An output or a field may have parts, which are elements of its own kind.
	field.Fields = c.fields(c.children(n, n.Data))
	if len(field.Fields) > 0 && kind.Given() {
		c.ValueErrorf(kind, 0, "%s has parts, and so cannot have a type", field.Name)
	}
	return field
}

func (c *compiler) fieldType(v source.Value) service.Type {
	names := make([]string, len(types.Types))
	for i, t := range types.Types {
		names[i] = string(t)
	}
	return service.Type(c.Choice(v, names...))
}
