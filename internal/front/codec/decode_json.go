package codec

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func (d *decoder) decodeJSON(charset string) (call gateway.Call, err error) {
	call.Operation, err = d.operations.Choose(d.Operation)
	if err != nil {
		return call, err
	}
	body, err := d.parseJSON(charset)
	if err != nil {
		return call, fault.Or(err, fault.Input("the body is not JSON: %v", err))
	}
	if body.Kind != jsonxml.Object && body.Kind != jsonxml.Array {
		return call, fault.Input("a JSON body must be an object or an array")
	}
	signature := call.Operation.Signature()
	if d.Unwrap {
		body, err = d.rewrap(body, inputs.Without(signature, d.state.Params).Inputs)
		if err != nil {
			return call, err
		}
	}
	if body.Kind == jsonxml.Array {
		b := xmltree.NewBuilder(d.state.Budget)
		body.Build(b)
		items, err := b.Fragment()
		call.Inputs = inputs.List{{IsDocument: true, Content: items}}
		return call, err
	}
	if d.NeedsInputs {
		if err := d.checkUsed(body, signature); err != nil {
			return call, err
		}
	}
	for _, member := range body.Parts {
		given, err := inputs.FromJSON(member, jsonxml.FieldNamed(signature.Inputs, member.Key), d.state.Budget)
		if err != nil {
			return call, err
		}
		call.Inputs = append(call.Inputs, given...)
	}
	return call, nil
}

func (d *decoder) parseJSON(charset string) (jsonxml.Value, error) {
	text, err := charsets.Decode(d.Data, charset)
	if err != nil {
		return jsonxml.Value{}, err
	}
	return jsonxml.Decode(text, d.state.Budget.XML())
}

// rewrap returns a body with the wrappers that unwrap lets it leave out. It refuses one of
// another shape, which would pass for a write of nothing.
func (d *decoder) rewrap(body jsonxml.Value, declared []service.Field) (jsonxml.Value, error) {
	if sole := jsonxml.SoleDocument(declared); sole != nil && body.Kind == jsonxml.Object && !body.HasOnly(sole.Name) {
		return body.Under(sole.Name), d.checkAgrees(body)
	}
	wrapper := jsonxml.Wrapped(declared)
	if wrapper == nil {
		return jsonxml.Rewrap(body, declared), nil
	}
	switch isList := jsonxml.WrapsList(declared); {
	case isList && body.Kind == jsonxml.Object && !body.HasOnly(wrapper.Name):
		return body, fault.Input("the body must be an array, for the input %s", wrapper.Name)
	case !isList && body.Kind == jsonxml.Array:
		return body, fault.Input("the body must be an object, for the input %s", wrapper.Name)
	}
	if err := d.checkAgrees(body); err != nil {
		return body, err
	}
	return jsonxml.Rewrap(body, declared), nil
}

// checkAgrees refuses a record that has an id other than the path's, since a backend may go by either.
func (d *decoder) checkAgrees(record jsonxml.Value) error {
	for _, member := range record.Parts {
		inPath := slices.Contains(d.PathInputs, member.Key)
		if inPath && member.Kind != jsonxml.Null && member.Text != d.state.Params[member.Key] {
			return fault.Input("the body's %s differs from the one in the path", member.Key)
		}
	}
	return nil
}

// checkUsed refuses an object of which the service would read nothing.
func (d *decoder) checkUsed(body jsonxml.Value, signature service.Signature) error {
	isInput := func(member jsonxml.Value) bool { return jsonxml.FieldNamed(signature.Inputs, member.Key) != nil }
	wanted := inputs.Without(signature, d.state.Params).Inputs
	if len(wanted) == 0 || len(body.Parts) == 0 || slices.ContainsFunc(body.Parts, isInput) {
		return nil
	}
	var names []string
	for _, field := range wanted {
		names = append(names, field.Name)
	}
	return fault.Input("the body has none of the inputs, which are %.200s", strings.Join(names, ", "))
}
