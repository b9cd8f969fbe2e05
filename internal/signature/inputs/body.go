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
	nodes, err := sole.Nodes(meter)
	if err != nil || len(nodes) == 0 {
		return service.Contents(body), err
	}
	if name := nodes[0].Data; signature.Generic || name != signature.Name && !strings.HasSuffix(signature.Name, "."+name) {
		return service.Contents(sole), nil
	}
	inputs, err := Unwrap(nodes[0], signature)
	if err != nil {
		return service.Contents{}, err
	}
	return inputs.Contents(meter)
}

// Unwrap reads the children of an operation's element. Those of the generic
// schema keep their meaning, unless the service has an input of their name.
func Unwrap(wrapper *xmltree.Node, signature service.Signature) (inputs List, err error) {
	for n := range xmltree.Elements(wrapper) {
		field := jsonxml.FieldNamed(signature.Inputs, n.Data)
		in, declared := FromElement(n, field), field != nil
		switch {
		case xmltree.IsNil(n):
			continue
		case !declared && holdsGenericInputs(n):
			inner, err := readData(n)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, inner...)
			continue
		case !declared && (Is(n, "namevaluepair") || Is(n, "document") && len(n.Attr) > 0):
			if in, err = readInput(n); err != nil {
				return nil, err
			}
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func holdsGenericInputs(n *xmltree.Node) bool {
	first := xmltree.FirstElement(n)
	return Is(n, "data") && first != nil && (Is(first, "namevaluepair") || Is(first, "document"))
}
