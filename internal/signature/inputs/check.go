package inputs

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Check holds the inputs to the fields of a signature. It returns them in their normal
// form and with defaults added, and makes the secret ones secrets of the request. Inputs
// that no field names pass as they are. It overwrites the list.
func (inputs List) Check(ctx context.Context, fields []service.Field) (List, error) {
	state := request.From(ctx)
	if len(fields) == 0 {
		return inputs, nil
	}
	if err := inputs.buildUnnamed(state.Budget); err != nil {
		return nil, err
	}
	for _, field := range fields {
		if err := inputs.KeepSecret(state, field); err != nil {
			return nil, err
		}
		expanded, err := inputs.expand(field, state.Budget)
		if err != nil {
			return nil, err
		}
		inputs, err = expanded.check(field)
		if err != nil {
			return nil, err
		}
		// Again, as the normal form may differ.
		if err := inputs.KeepSecret(state, field); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// buildUnnamed charges for the nodes of the documents without a name, which checking looks into.
func (inputs List) buildUnnamed(meter xmltree.Meter) error {
	for _, in := range inputs {
		if in.Name != "" {
			continue
		}
		if _, err := in.Content.Nodes(meter); err != nil {
			return err
		}
	}
	return nil
}

// KeepSecret adds to a request's secrets the values of a field, or of those of its parts that are secret.
func (inputs List) KeepSecret(state request.State, field service.Field) error {
	if !field.Secret && len(field.Fields) == 0 {
		return nil
	}
	for _, in := range inputs {
		if in.Name != field.Name {
			continue
		}
		nodes, err := in.Content.Nodes(state.Budget)
		if err != nil {
			return err
		}
		if !field.Secret {
			addSecretParts(state.Secrets, slices.Values(nodes), field.Fields)
			continue
		}
		state.Secrets.Add(in.Value)
		for _, n := range nodes {
			addTexts(state.Secrets, n)
		}
	}
	return nil
}

func addSecretParts(set *secrets.Set, nodes iter.Seq[*xmltree.Node], fields []service.Field) {
	for n := range nodes {
		if !xmltree.IsElement(n) {
			continue
		}
		switch field := jsonxml.FieldNamed(fields, n.Data); {
		case field == nil:
		case field.Secret:
			addTexts(set, n)
		case len(field.Fields) > 0:
			addSecretParts(set, xmltree.Children(n), field.Fields)
		}
	}
}

func addTexts(set *secrets.Set, n *xmltree.Node) {
	if xmltree.IsText(n) {
		set.Add(n.Data)
	}
	for _, a := range n.Attr {
		set.Add(a.Value)
	}
	for child := range xmltree.Children(n) {
		addTexts(set, child)
	}
}

// misplaced returns the root of an unnamed document that has a child named after
// the field. Such a client meant to give the input, not to take its default.
func (inputs List) misplaced(field service.Field) string {
	for _, in := range inputs {
		if in.Name != "" {
			continue
		}
		nodes, _ := in.Content.Nodes(xmltree.Unmetered) // Check has paid for them
		root, _ := xmltree.Of(nodes...).SoleElement()
		nodes, _ = root.Nodes(xmltree.Unmetered)
		if len(nodes) == 1 && xmltree.Child(nodes[0], field.Name) != nil {
			return nodes[0].Data
		}
	}
	return ""
}

// check returns the inputs with the field's values in their normal form, or
// with its default added. It overwrites the list.
func (inputs List) check(field service.Field) (List, error) {
	checked := inputs[:0]
	isGiven := false
	for _, in := range inputs {
		if in.isFor(field) {
			if in.isBlank(field) {
				continue
			}
			if err := in.normalise(field); err != nil {
				return nil, err
			}
			in.Name = field.Name
			isGiven = true
		}
		checked = append(checked, in)
	}
	if isGiven {
		return checked, nil
	}
	if err := checked.checkLeftOut(field); err != nil {
		return nil, err
	}
	if field.Default == "" {
		return checked, nil
	}
	return append(checked, Input{Name: field.Name, Value: field.Default}), nil
}

// isFor also gives a document that has no name to a field that wants a document.
func (in Input) isFor(field service.Field) bool {
	return in.Name == field.Name || in.Name == "" && in.IsDocument && field.Type == service.Document
}

// isBlank reports whether the input is as good as left out. A form sends "" for a number
// that was not filled in, and for a choice that was not made.
func (in Input) isBlank(field service.Field) bool {
	if in.IsNull() {
		return !field.Nillable
	}
	if in.IsDocument || in.Value != "" {
		return false
	}
	if field.Type == service.Binary {
		return in.File().Name == "" // a file may be empty
	}
	return field.Type != service.String || field.Optional && len(field.Options) > 0
}

// checkLeftOut deals with a field that is not given. If the client seems to have tried to give
// it, that is a fault even for an optional field, since the default would be a wrong answer.
func (inputs List) checkLeftOut(field service.Field) error {
	for _, in := range slices.Backward(inputs) {
		if strings.EqualFold(in.Name, field.Name) {
			return fault.Input("there is no input %s; did you mean %s?", in.Name, field.Name)
		}
	}
	if root := inputs.misplaced(field); root != "" {
		return fault.Input("the input %s is not read from inside %s; "+
			"send it as a namevaluepair, or by SOAP in an element named after the operation", field.Name, root)
	}
	if !field.Optional {
		return fault.Input("the input %s is missing", field.Name)
	}
	return nil
}

// normalise checks one value against its field, and puts it into its normal form.
func (in *Input) normalise(field service.Field) error {
	switch {
	case in.IsNull(), in.IsDocument && (field.Type == service.Document || field.List), field.Type == service.Any:
		return nil
	case !in.IsDocument && ListItem(&field) != nil && len(field.Fields[0].Fields) == 0:
		// A wrapped list of simple values may be given as its items.
		item := field.Fields[0]
		item.Name = field.Name
		return in.normalise(item)
	case in.IsDocument:
		return fault.Input("the input %s must be a simple value, not a document", field.Name)
	case field.Type == service.Document:
		return fault.Input("the input %s must be a document, not a simple value", field.Name)
	}
	normal, fits := types.Normal(field.Type, in.Value)
	if !fits && field.Type == service.Binary {
		return fault.Input("the input %s must be base64, or a file in a multipart form", field.Name)
	}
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
	in.Written = in.Value
	in.Value = normal
	return nil
}
