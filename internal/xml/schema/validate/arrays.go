package validate

import (
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// itemOf returns what the children of an encoded array are. If it gives several sizes, they are not its
// rows, but the items of all those. It may also give them a type that is derived from the declared one.
func (v *validator) itemOf(f *frame, n *xmltree.Node) *schema.Element {
	item := f.t.Array.Item
	for sizes := countSizes(n); sizes > 1 && item.Type.Array != nil; sizes-- {
		item = item.Type.Array.Item
	}
	written, _ := types.ItemType(n)
	name, _ := f.scope.Resolve(written)
	if t := v.Set.Type(name.Namespace, name.Local); t != nil && item.Admits(t) {
		return &schema.Element{Name: item.Name, Type: t, Nillable: true}
	}
	return item
}

// countSizes reads the attribute of either version of SOAP.
func countSizes(array *xmltree.Node) int {
	for _, a := range array.Attr {
		switch {
		case !schema.IsEncoding(a.NamespaceURI):
		case a.Name.Local == "arrayType":
			sizes := a.Value[strings.LastIndexByte(a.Value, '[')+1:]
			return 1 + strings.Count(sizes, ",")
		case a.Name.Local == "arraySize":
			return len(strings.Fields(a.Value))
		}
	}
	return 1
}
