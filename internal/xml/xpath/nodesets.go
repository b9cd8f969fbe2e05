package xpath

import (
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Nodes returns the nodes of f as a node-set.
func Nodes(f xmltree.Fragment, meter xmltree.Meter) (NodeSet, error) {
	root, err := Root(f, meter)
	nodes := make(NodeSet, len(root.document.tops))
	for i := range nodes {
		nodes[i], _ = root.topAt(int32(i))
	}
	return nodes, err
}

// FalseNodes is Nodes for one element that is known to be the boolean false. It can be copied and
// counted as any other, but as a test it is false, where XPath would have any node pass.
func FalseNodes(f xmltree.Fragment, meter xmltree.Meter) (NodeSet, error) {
	nodes, err := Nodes(f, meter)
	for _, n := range nodes {
		n.document.isFalse = true
	}
	return nodes, err
}

// Fragment is the reverse of Nodes. A root gives its children, and an attribute its value.
func (s NodeSet) Fragment(meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	for _, n := range s {
		if n.part == 0 {
			n.CopyTo(b)
		} else {
			b.Text(n.String())
		}
	}
	return b.Fragment()
}

// serialize writes nodes as XML.
func serialize(i invocation) Value {
	meter := i.frame.Limits().Meter
	nodes, err := i.nodes().Fragment(meter)
	if err != nil {
		return i.fail(err)
	}
	text, err := xmltree.Append(nil, nodes, meter)
	if err != nil {
		return i.fail(err)
	}
	return String(text)
}

// distinctValues returns the first node that has each string value.
func distinctValues(i invocation) Value {
	var firsts NodeSet
	seen := map[string]bool{}
	for _, n := range i.nodes() {
		text := i.text(n)
		if !i.proceed() {
			break
		}
		if !seen[text] {
			seen[text] = true
			firsts = append(firsts, n)
		}
	}
	return firsts
}

func parseXML(i invocation) Value {
	return i.parse("XML", func(text string) (xmltree.Fragment, error) {
		document, err := xmltree.ParseString(text, i.frame.Limits())
		if err != nil {
			return xmltree.Fragment{}, err
		}
		return document.Fragment(), nil
	})
}

func parseJSON(i invocation) Value {
	return i.parse("JSON", func(text string) (xmltree.Fragment, error) {
		return jsonxml.Parse(text, i.frame.Limits())
	})
}

// parse reads the first argument as a document, and returns its root. An empty
// node-set gives an empty one, so that an optional value may be missing.
func (i invocation) parse(format string, read func(string) (xmltree.Fragment, error)) Value {
	if nodes, is := i.args[0].(NodeSet); is && len(nodes) == 0 {
		return nodes
	}
	f, err := read(i.string(0))
	if err != nil {
		return i.fail(fault.Or(err, fault.Backend("the text given to %s() is not %s: %v", i.call.name, format, err)))
	}
	root, err := Root(f, i.frame.Limits().Meter)
	if err != nil {
		return i.fail(err)
	}
	return NodeSet{root}
}
