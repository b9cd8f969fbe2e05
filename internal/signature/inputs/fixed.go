package inputs

import (
	"maps"
	"slices"

	"github.com/weft/weft/service"
)

// Fix returns the inputs with the fixed ones in place of any of the same names.
// One that is fixed as "" is left out. It overwrites the list.
func (inputs List) Fix(fixed map[string]string) List {
	if len(fixed) == 0 {
		return inputs
	}
	inputs = slices.DeleteFunc(inputs, func(in Input) bool {
		_, is := fixed[in.Name]
		return is
	})
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		if fixed[name] != "" {
			inputs = append(inputs, Input{Name: name, Value: fixed[name]})
		}
	}
	return inputs
}

// Without returns a signature that lists neither the fixed inputs, nor the header blocks that would echo them.
func Without(signature service.Signature, fixed map[string]string) service.Signature {
	isFixed := func(field service.Field) bool {
		_, is := fixed[field.Name]
		return is
	}
	signature.Inputs = slices.DeleteFunc(slices.Clone(signature.Inputs), isFixed)
	signature.HeaderBlocks = slices.DeleteFunc(slices.Clone(signature.HeaderBlocks), isFixed)
	return signature
}
