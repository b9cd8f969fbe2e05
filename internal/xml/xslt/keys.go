package xslt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// key is all the declarations of one name.
type key struct {
	template
	parts []xpath.Key
	// varies means that a document's index may differ from run to run.
	varies bool
}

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
		k.parts = append(k.parts, xpath.Key{Match: c.pattern(c.required(d.Node, "match")), Use: c.expression(c.required(d.Node, "use"))})
		k.varies = k.varies || c.reads.run
	}
}

// index builds one the first time that it is needed. That of a file is kept for later runs.
func (r *run) index(v *view, k *key) (*xpath.Index, error) {
	built, isStarted := v.indexes[k]
	switch {
	case built != nil:
		return built, nil
	case isStarted:
		return nil, fmt.Errorf("%s depends on itself", k.title)
	}
	if v.indexes == nil {
		v.indexes = map[*key]*xpath.Index{}
	}
	if kept, found := v.kept.Load(k); found {
		v.indexes[k] = kept.(*xpath.Index).Under(v.root)
		return v.indexes[k], nil
	}

	v.indexes[k] = nil
	err := r.inFrame(&k.template, func() (err error) {
		if k == byID {
			built, err = indexOfIDs(v)
		} else {
			built, err = r.xpath.BuildIndex(v.root, k.parts, v.meter)
		}
		return err
	})
	if err != nil {
		delete(v.indexes, k)
		return nil, err
	}
	v.indexes[k] = built
	if !k.varies && v.path != "" {
		v.kept.Store(k, built)
	}
	return built, nil
}

// indexOfIDs takes xml:id, and the attributes that a DTD names. Of two elements with one id, the first has it.
func indexOfIDs(v *view) (_ *xpath.Index, err error) {
	b := xpath.IndexBuilder{Meter: v.meter}
	v.root.Walk(func(n xpath.Node) bool {
		if n.Element() == nil {
			return true
		}
		for _, a := range n.Element().Attr {
			written := xmltree.AttrName(a).String()
			isID := written == "xml:id" || v.dtd != nil && written == v.dtd.IDs[n.Name().String()]
			if id := xmltree.TrimSpace(a.Value); isID && !b.Has(id) && err == nil {
				err = b.Add(id, n)
			}
		}
		return err == nil
	})
	return b.Index(), err
}

func (n names) keyFunction() xpath.Extension {
	keys := &resolver[*key]{scope: n.scope, find: n.stylesheet.key}
	index := func(frame xpath.Frame, node xpath.Node, called xpath.Value) (*xpath.Index, error) {
		k, err := keys.resolve(called)
		if err != nil {
			return nil, err
		}
		r := frame.(*run)
		return r.index(r.viewOf(node), k)
	}
	return xpath.Extension{
		MinArguments: 2, MaxArguments: 2, Result: xpath.KindNodeSet, Reads: xpath.ReadsDocument,
		Index: index,
		Check: func(constants []xpath.Value) error { return keys.prepare(constants[0]) },
	}
}

func (s *Stylesheet) key(called name) (*key, error) {
	if k := s.keys[called]; k != nil {
		return k, nil
	}
	return nil, fmt.Errorf("there is no key %s%s", called.Local, hint(called, s.keys))
}

func id(frame xpath.Frame, at focus, arguments []xpath.Value) (xpath.Value, error) {
	r := frame.(*run)
	index, err := r.index(r.viewOf(at.Node), byID)
	if err != nil {
		return nil, err
	}
	nodes, isNodes := arguments[0].(xpath.NodeSet)
	if !isNodes {
		return index.FindAll(strings.Fields(arguments[0].String())), nil
	}
	var ids []string
	for _, n := range nodes {
		ids = slices.AppendSeq(ids, strings.FieldsSeq(n.String()))
	}
	return index.FindAll(ids), nil
}
