package inputs

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Serve does what every kind of service owes its caller, in a gateway or not.
// It gives answer a budget and checked inputs, and turns whatever goes wrong
// into a fault that names the service and holds no secret.
func Serve(ctx context.Context, signature service.Signature, request service.Message,
	answer func(context.Context, List) (service.Message, error),
) (reply service.Message, err error) {
	ctx, cancel := limits.Ensure(secrets.With(ctx))
	defer cancel()
	defer func() {
		if err != nil {
			f := secrets.Redact(ctx, err)
			f.Service = cmp.Or(f.Service, signature.Name)
			reply, err = service.Message{}, f
		}
	}()
	defer fault.Recover(&err)

	inputs, err := Read(request.Contents, limits.From(ctx))
	if err != nil {
		return reply, err
	}
	for _, field := range signature.Inputs {
		// Both as given and in normal form.
		inputs.KeepSecret(ctx, field)
		if inputs, err = inputs.expand(field, limits.From(ctx)); err != nil {
			return reply, err
		}
		if inputs, err = inputs.check(field); err != nil {
			return reply, err
		}
		inputs.KeepSecret(ctx, field)
	}
	return answer(ctx, inputs)
}

// KeepSecret adds the values of a field, if it is secret, to the secrets of the request.
func (inputs List) KeepSecret(ctx context.Context, field service.Field) {
	if !field.Secret {
		return
	}
	var keep func(*xmltree.Node)
	keep = func(n *xmltree.Node) {
		if xmltree.IsText(n) {
			secrets.With(ctx, n.Data)
		}
		for _, a := range n.Attr {
			secrets.With(ctx, a.Value)
		}
		for child := range xmltree.Children(n) {
			keep(child)
		}
	}
	for _, in := range inputs {
		if in.Name == field.Name {
			secrets.With(ctx, in.Value)
			nodes, _ := in.Content.Nodes(xmltree.Unmetered) // Read has copied any links already
			for _, n := range nodes {
				keep(n)
			}
		}
	}
}

// misplaced returns the root of an unnamed document that has a child named after
// the field. Such a client meant to give the input, not to take its default.
func (inputs List) misplaced(field service.Field) string {
	for _, in := range inputs {
		if root, _ := in.Content.SoleElement(); in.Name == "" {
			if nodes, _ := root.Nodes(xmltree.Unmetered); len(nodes) == 1 && xmltree.Child(nodes[0], field.Name) != nil {
				return nodes[0].Data
			}
		}
	}
	return ""
}

// check returns the inputs with the field's values in their normal form, or
// with its default added. It overwrites the list.
func (inputs List) check(field service.Field) (List, error) {
	checked, given, nearMiss := inputs[:0], false, ""
	for _, in := range inputs {
		switch {
		case in.Name == field.Name, in.Name == "" && in.IsDocument && field.Type == service.Document:
			// A form sends "" for a number that was left blank.
			if !in.IsDocument && in.Value == "" && (field.Type != service.String || field.Optional && len(field.Options) > 0) {
				continue
			}
			if err := in.normalise(field); err != nil {
				return nil, err
			}
			in.Name, given = field.Name, true
		case strings.EqualFold(in.Name, field.Name):
			nearMiss = in.Name
		}
		checked = append(checked, in)
	}
	switch {
	case given:
	case nearMiss != "":
		return nil, fault.Input("there is no input %s; did you mean %s?", nearMiss, field.Name)
	case checked.misplaced(field) != "":
		return nil, fault.Input("the input %s is not read from inside %s; send it as a namevaluepair, or by SOAP in an element named after the operation",
			field.Name, checked.misplaced(field))
	case !field.Optional:
		return nil, fault.Input("the input %s is missing", field.Name)
	case field.Default != "":
		checked = append(checked, Input{Name: field.Name, Value: field.Default})
	}
	return checked, nil
}

func (in *Input) normalise(field service.Field) error {
	switch {
	case in.IsDocument && field.Type == service.Document, field.Type == service.Any:
		return nil
	case !in.IsDocument && ListItem(&field) != nil && len(field.Fields[0].Fields) == 0:
		item := field.Fields[0]
		item.Name = field.Name
		return in.normalise(item)
	case in.IsDocument:
		return fault.Input("the input %s must be a simple value, not a document", field.Name)
	case field.Type == service.Document:
		return fault.Input("the input %s must be a document, not a simple value", field.Name)
	}
	normal, fits := types.Normal(field.Type, in.Value)
	if !fits {
		return fault.Input("the input %s must be of type %s", field.Name, field.Type)
	}
	if field.Type == service.Double && strings.ContainsAny(normal, "eE") {
		number, err := strconv.ParseFloat(normal, 64)
		if err != nil {
			return fault.Input("the input %s is too large for a double", field.Name)
		}
		normal = strconv.FormatFloat(number, 'f', -1, 64) // XPath reads no exponents
	}
	if len(field.Options) > 0 && !slices.Contains(field.Options, normal) {
		return fault.Input("the input %s must be one of %s", field.Name, strings.Join(field.Options, ", "))
	}
	in.Value = normal
	return nil
}
