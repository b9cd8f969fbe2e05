package inputs

import (
	"strings"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// FromBody returns the request that a message's body makes for a service, as SOAP would.
// One that declares no inputs always gets a document, whatever name the client has chosen.
func FromBody(body xmltree.Fragment, signature service.Signature, meter xmltree.Meter) (service.Contents, error) {
	sole, _ := body.SoleElement()
	name := ""
	for root := range sole.Top() {
		name = root.Data
	}
	if name == "" {
		return service.Contents(body), body.Err()
	}
	isOperation := name == signature.Name || strings.HasSuffix(signature.Name, "."+name)
	if signature.Generic || !isOperation {
		return service.Contents(sole), nil
	}
	nodes, err := sole.Nodes(meter)
	if err != nil {
		return service.Contents{}, err
	}
	inputs, err := Unwrap(nodes[0], signature)
	if err != nil {
		return service.Contents{}, err
	}
	return inputs.Contents(meter)
}

// Unwrap reads the children of an operation's element as inputs.
func Unwrap(wrapper *xmltree.Node, signature service.Signature) (List, error) {
	var inputs List
	for n := range xmltree.Elements(wrapper) {
		field := jsonxml.FieldNamed(signature.Inputs, n.Data)
		if xmltree.IsNil(n) && (field == nil || !field.Nillable) {
			continue
		}
		// Elements of the generic message keep their meaning, unless an input has their name.
		switch {
		case field == nil && holdsGenericInputs(n):
			inner, err := readData(xmltree.Inside(n))
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, inner...)
		case field == nil && (isGenericElement(n, "namevaluepair") || isGenericElement(n, "document") && len(n.Attr) > 0):
			in, err := readInput(xmltree.Of(n), n)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, in)
		default:
			inputs = append(inputs, FromElement(n, field))
		}
	}
	return inputs, nil
}

func holdsGenericInputs(n *xmltree.Node) bool {
	first := xmltree.FirstElement(n)
	return isGenericElement(n, "data") && first != nil && (isGenericElement(first, "namevaluepair") || isGenericElement(first, "document"))
}
