package inputs

import (
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
)

// withAttributes returns an element that only carries what label gives it.
func withAttributes(label func(*xmltree.Builder)) *xmltree.Node {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: "namevaluepair"})
	label(b)
	b.End()
	nodes, _ := b.Nodes() // nothing is metered or lent
	return nodes[0]
}

var (
	nilElement = withAttributes((*xmltree.Builder).Nil)
	nilList    = withAttributes(func(b *xmltree.Builder) {
		b.Nil()
		b.Attr(wholeList, "true")
	})
	wholeList = xmltree.Name{Prefix: "wsipl", Local: "list", Namespace: Namespace}
)

// IsNull reports whether the input is marked xsi:nil.
func (in Input) IsNull() bool { return in.Element != nil && xmltree.IsNil(in.Element) }

// IsNullList reports whether the input is a null that was given for a whole list, and not for one item.
func (in Input) IsNullList() bool {
	if !in.IsNull() {
		return false
	}
	_, isList := xmltree.Attribute(in.Element, wholeList.Namespace, wholeList.Local)
	return isList
}

// FromFile returns the input for a binary value.
func FromFile(name string, f types.File) Input {
	return Input{Name: name, Value: f.Base64, Element: withAttributes(f.Label)}
}

// File returns the input as a binary value.
func (in Input) File() types.File { return types.FileAt(in.Element, in.Value) }

// filesFromJSON reads base64, an object with that and its attributes, or an array of either.
func filesFromJSON(name string, v jsonxml.Value) (files List, err error) {
	values := []jsonxml.Value{v}
	if v.Kind == jsonxml.Array {
		values = v.Parts
	}
	for _, value := range values {
		if value.Kind == jsonxml.Null {
			continue
		}
		f := types.File{Base64: value.Text}
		parts := map[string]*string{"#text": &f.Base64, "@filename": &f.Name, "@content-type": &f.ContentType}
		for _, member := range value.Parts {
			into := parts[member.Key]
			if into == nil || len(member.Parts) > 0 {
				return nil, fault.Input("the input %s must be base64, or an object with #text, @filename and @content-type", name)
			}
			*into = member.Text
		}
		files = append(files, FromFile(name, f))
	}
	return files, nil
}
