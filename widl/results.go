package widl

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// results are the values of a service, gathered over its pages.
type results struct {
	service *prepared
	page    *page.Page                    // the last
	values  map[string][]xmltree.Fragment // by variable, with a fragment for each page
	chain   *operation                    // the service to run next, or nil
}

// add takes in one page. Lists grow, and a single value stays as the first page gave it.
func (r *results) add(read loaded) {
	r.page = read.page
	for i, v := range read.binding.variables {
		if v.depth > 0 || r.values[v.name] == nil {
			r.values[v.name] = append(r.values[v.name], read.values[i])
		}
	}
	r.chain = cmp.Or(r.chain, read.binding.chain())
}

// contents returns the values in the order of the signature's outputs.
func (r *results) contents(order []service.Field, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	for _, field := range order {
		for _, part := range r.values[field.Name] {
			b.Append(part)
		}
	}
	return b.Fragment()
}

// inputsFor returns the inputs for the next service of a chain: these values, and
// those earlier inputs that they do not replace.
func (r *results) inputsFor(next *operation, earlier inputs.List, meter xmltree.Meter) (inputs.List, error) {
	isReplaced := func(in inputs.Input) bool { return r.values[in.Name] != nil }
	given := slices.DeleteFunc(slices.Clone(earlier), isReplaced)
	for name, parts := range r.values {
		for _, part := range parts {
			nodes, err := part.Nodes(meter)
			if err != nil {
				return nil, err
			}
			for _, n := range nodes {
				if !xmltree.IsNil(n) {
					given = append(given, inputs.Input{Name: name, Value: xmltree.Text(n), Element: n})
				}
			}
		}
	}
	for i := range next.inputs {
		in := &next.inputs[i]
		if !in.Optional && len(in.values(given)) == 0 {
			return nil, fault.Backend("the page has no %s for %s", in.Name, next.signature.Name)
		}
	}
	return given, nil
}
