package validate

import (
	"strings"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// itemOf returns what the children of an encoded array are. If it gives several sizes, they are not its
// rows, but the items of all those. It may also give them a type that is derived from the declared one.
func (v *validator) itemOf(f *frame, n *xmltree.Node) *schema.Element {
	written, sizes := describeArray(n)
	item := f.t.Array.Item
	for ; sizes > 1 && item.Type.Array != nil; sizes-- {
		item = item.Type.Array.Item
	}
	name, _ := f.scope.Resolve(written)
	if t := v.Set.Type(name.Namespace, name.Local); t != nil && item.Admits(t) {
		return &schema.Element{Name: item.Name, Type: t, Nillable: true}
	}
	return item
}

// describeArray reads the attributes of either version of SOAP.
func describeArray(n *xmltree.Node) (itemType string, sizes int) {
	for _, a := range n.Attr {
		switch {
		case !schema.IsEncoding(a.NamespaceURI):
		case a.Name.Local == "arrayType":
			open := max(0, strings.LastIndexByte(a.Value, '['))
			return a.Value[:open], 1 + strings.Count(a.Value[open:], ",")
		case a.Name.Local == "itemType":
			itemType = a.Value
		case a.Name.Local == "arraySize":
			sizes = len(strings.Fields(a.Value))
		}
	}
	return itemType, sizes
}
