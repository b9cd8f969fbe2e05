package xslt

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// key is all the declarations of one name.
type key struct {
	template
	parts             []keyPart
	matchesAttributes bool
	// varies means that a document's index may differ from run to run.
	varies bool
}

type keyPart struct {
	match pattern
	use   *xpath.Expr
}

// index lists nodes by their values.
type index map[string]xpath.NodeSet

// byID stands for the index of id().
var byID = new(key)

func (c *compiler) declareKey(d declaration) func() {
	c.expectEmpty(d.Node)
	written := c.required(d.Node, "name")
	k := c.stylesheet.keys[c.name(written)]
	if k == nil {
		k = &key{template: template{title: "the key " + written.Text, site: c.site(d.Node)}}
		c.stylesheet.keys[c.name(written)] = k
	}
	return func() {
		part := keyPart{match: c.pattern(c.required(d.Node, "match")), use: c.expression(c.required(d.Node, "use"))}
		k.parts = append(k.parts, part)
		k.matchesAttributes = k.matchesAttributes || part.match.mayMatchAttributes()
		k.varies = k.varies || c.reads.run
	}
}

// index builds one the first time that it is needed. That of a file is kept for later runs.
func (r *run) index(v *view, k *key) (index, error) {
	built, isStarted := v.indexes[k]
	switch {
	case built != nil:
		return built, nil
	case isStarted:
		return nil, fmt.Errorf("%s depends on itself", k.title)
	}
	if v.indexes == nil {
		v.indexes = map[*key]index{}
	}
	if kept, found := v.kept.Load(k); found {
		v.indexes[k] = kept.(index)
		return v.indexes[k], nil
	}

	v.indexes[k] = nil
	built = index{}
	err := r.inFrame(&k.template, func() (err error) {
		v.root.Walk(k.matchesAttributes, func(n xpath.Node) bool {
			if k == byID {
				err = r.addID(built, v, n)
			} else {
				err = r.addKeys(built, k, n)
			}
			return err == nil
		})
		return err
	})
	if err != nil {
		delete(v.indexes, k)
		return nil, err
	}
	v.indexes[k] = built
	if !k.varies && v != r.source {
		v.kept.Store(k, built)
	}
	return built, nil
}

func (r *run) addKeys(to index, k *key, n xpath.Node) error {
	for _, part := range k.parts {
		matches, err := part.match.matches(r, n)
		if err != nil {
			return err
		}
		if !matches {
			continue
		}
		if err := r.addUses(to, part.use, n); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) addUses(to index, use *xpath.Expr, n xpath.Node) error {
	value, err := r.xpath.Eval(use, focus{Node: n, Position: 1, Size: 1})
	if err != nil {
		return err
	}
	for text := range stringsOf(value) {
		if err := to.add(text, n, &r.memory); err != nil {
			return err
		}
	}
	return r.proceed()
}

// addID takes xml:id, and the attribute that a DTD names. Of two elements with one id, the first has it.
func (r *run) addID(to index, v *view, n xpath.Node) error {
	element := n.Element()
	if element == nil {
		return nil
	}
	declared := ""
	if v.dtd != nil {
		declared = v.dtd.IDs[n.Name().String()]
	}
	for _, a := range element.Attr {
		written := xmltree.AttrName(a).String()
		if id := xmltree.TrimSpace(a.Value); (written == "xml:id" || written == declared) && to[id] == nil {
			return to.add(id, n, &r.memory)
		}
	}
	return nil
}

func (x index) add(value string, n xpath.Node, meter xmltree.Meter) error {
	nodes := x[value]
	if len(nodes) > 0 && nodes[len(nodes)-1] == n {
		return nil
	}
	x[value] = append(nodes, n)
	if len(nodes) == 0 {
		return meter.Spend(entrySize + len(value))
	}
	return meter.Spend(2 * nodeSize)
}

// stringsOf yields the string value of each node, or else the value as one string.
func stringsOf(value xpath.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		nodes, isNodes := value.(xpath.NodeSet)
		if !isNodes {
			yield(value.String())
		}
		for i := 0; i < len(nodes) && yield(nodes[i].String()); {
			i++
		}
	}
}

// find returns the nodes that have any of some values.
func (x index) find(values iter.Seq[string]) xpath.NodeSet {
	var all xpath.NodeSet
	seen := map[string]bool{}
	for value := range values {
		if !seen[value] {
			seen[value] = true
			all = append(all, x[value]...)
		}
	}
	return xpath.InDocumentOrder(all)
}

func (n names) keyFunction() xpath.Extension {
	keys := &resolver[*key]{scope: n.scope, find: n.stylesheet.key}
	call := func(frame xpath.Frame, at focus, arguments []xpath.Value) (xpath.Value, error) {
		r := frame.(*run)
		k, err := keys.resolve(arguments[0])
		if err != nil {
			return nil, err
		}
		x, err := r.index(r.viewOf(at.Node), k)
		if nodes, isNodes := arguments[1].(xpath.NodeSet); isNodes && len(nodes) != 1 {
			return x.find(stringsOf(nodes)), err
		}
		return slices.Clip(x[arguments[1].String()]), err
	}
	return xpath.Extension{
		MinArguments: 2, MaxArguments: 2, Result: xpath.KindNodeSet, Reads: xpath.ReadsDocument,
		CallAt: call,
		Check:  func(constants []xpath.Value) error { return keys.prepare(constants[0]) },
	}
}

func (s *Stylesheet) key(called name) (*key, error) {
	if k := s.keys[called]; k != nil {
		return k, nil
	}
	return nil, fmt.Errorf("there is no key %.40s%s", called.Local, hint(called, s.keys))
}

func id(frame xpath.Frame, at focus, arguments []xpath.Value) (xpath.Value, error) {
	r := frame.(*run)
	x, err := r.index(r.viewOf(at.Node), byID)
	var ids []string
	for text := range stringsOf(arguments[0]) {
		ids = slices.AppendSeq(ids, strings.FieldsSeq(text))
	}
	return x.find(slices.Values(ids)), err
}
