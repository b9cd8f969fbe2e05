package widl

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// harvest is the values of a service over its pages.
type harvest struct {
	values map[string][]xmltree.Fragment
	chain  *operation
}

// add lets lists grow. A scalar keeps its value from the first page.
func (h *harvest) add(r reading) {
	for i, v := range r.binding.variables {
		if v.depth > 0 || h.values[v.name] == nil {
			h.values[v.name] = append(h.values[v.name], r.values[i])
		}
	}
	h.chain = cmp.Or(h.chain, r.binding.chain())
}

func (h *harvest) contents(order []service.Field, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	for _, field := range order {
		for _, part := range h.values[field.Name] {
			b.Append(part)
		}
	}
	return b.Fragment()
}

// feed returns the inputs for the next service of a chain: these values, and
// those earlier inputs that they do not replace.
func (h *harvest) feed(next *operation, earlier inputs.List, meter xmltree.Meter) (inputs.List, error) {
	given := slices.DeleteFunc(slices.Clone(earlier), func(in inputs.Input) bool { return h.values[in.Name] != nil })
	for name, parts := range h.values {
		for _, part := range parts {
			nodes, err := part.Nodes(meter)
			if err != nil {
				return nil, err
			}
			for _, n := range nodes {
				if !xmltree.IsNil(n) {
					given = append(given, inputs.Input{Name: name, Value: xmltree.Text(n)})
				}
			}
		}
	}
	for i := range next.inputs {
		if in := &next.inputs[i]; !in.Optional && len(in.values(given)) == 0 {
			return nil, fault.Backend("the page has no %s for %s", in.Name, next.signature.Name)
		}
	}
	return given, nil
}
