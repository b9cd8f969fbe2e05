package chain

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
)

// digest stands for what XML means. It ignores what a handler's XML library may change in
// passing: prefixes, declarations, the order of attributes, comments and indentation.
type digest [sha256.Size]byte

func digestOfBody(m soap.Message, meter xmltree.Meter) (digest, error) {
	nodes, err := m.Body.Nodes(meter)
	var attributes []xmltree.Attr
	if body := m.Frame.Body(); body != nil {
		attributes = body.Attr
	}
	return digestOf(attributes, nodes), err
}

func digestOf(attributes []xmltree.Attr, nodes []*xmltree.Node) digest {
	hash := sha256.New()
	w := digester{bufio.NewWriterSize(hash, 512)}
	w.content(attributes, nodes)
	_ = w.Flush() // a hash takes everything
	return digest(hash.Sum(nil))
}

// digester writes XML to a hash, in a form in which equal meanings are equal bytes.
type digester struct{ *bufio.Writer }

// write puts its kind and length before each text, so that no text can pass for two.
func (w digester) write(kind byte, texts ...string) {
	for _, text := range texts {
		prefix := append(w.AvailableBuffer(), kind)
		prefix = binary.AppendUvarint(prefix, uint64(len(text)))
		_, _ = w.Write(prefix)
		_, _ = w.WriteString(text)
	}
}

func (w digester) attributes(attributes []xmltree.Attr) {
	attributes = slices.DeleteFunc(slices.Clone(attributes), func(a xmltree.Attr) bool {
		_, declares := xmltree.Declares(a)
		return declares
	})
	slices.SortFunc(attributes, func(a, b xmltree.Attr) int {
		return cmp.Or(cmp.Compare(a.NamespaceURI, b.NamespaceURI), cmp.Compare(a.Name.Local, b.Name.Local))
	})
	for _, a := range attributes {
		// These hold a prefix too, which some libraries rename and others leave undeclared.
		if a.NamespaceURI == xmltree.NamespaceXSI && a.Name.Local == "type" || a.NamespaceURI != "" && a.Name.Local == "arrayType" {
			a.Value = a.Value[strings.IndexByte(a.Value, ':')+1:]
		}
		w.write('@', a.NamespaceURI, a.Name.Local, a.Value)
	}
}

func (w digester) content(attributes []xmltree.Attr, nodes []*xmltree.Node) {
	w.attributes(attributes)
	// White space counts in a leaf, and is indentation between elements.
	var text strings.Builder
	isLeaf := !slices.ContainsFunc(nodes, xmltree.IsElement)
	endText := func() {
		if isLeaf || xmltree.TrimSpace(text.String()) != "" {
			w.write('"', text.String())
		}
		text.Reset()
	}
	for _, n := range nodes {
		if xmltree.IsText(n) {
			text.WriteString(n.Data)
		} else if xmltree.IsElement(n) {
			endText()
			w.write('<', n.NamespaceURI, n.Data)
			w.content(n.Attr, slices.Collect(xmltree.Children(n)))
			w.write('>', "")
		}
	}
	endText()
}
