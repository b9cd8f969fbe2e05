package xslt

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/source"
)

// attributeSet is all the declarations of one name, in the order that they are to run in.
type attributeSet struct {
	parts []*template
	uses  attributeSets
}

type attributeSets []*attributeSet

func (c *compiler) declareAttributeSet(d declaration) func() {
	written := c.required(d.Node, "name")
	set := cmp.Or(c.attributeSets[c.name(written)], new(attributeSet))
	c.attributeSets[c.name(written)] = set
	part := &template{title: "the attribute set " + written.Text, site: c.site(d.Node)}
	set.parts = append(set.parts, part)
	return func() {
		c.startTemplate(part)
		used := c.usedSets(optional(d.Node, "use-attribute-sets"))
		set.uses = append(set.uses, used...)
		part.body = append(block{{instruction: used, site: part.site}}, c.blockOf(c.children(d.Node, "attribute"))...)
	}
}

func (c *compiler) usedSets(v source.Value) (sets attributeSets) {
	for written := range strings.FieldsSeq(v.Text) {
		called := c.nameIn(v, written)
		if set := c.attributeSets[called]; set != nil {
			sets = append(sets, set)
			continue
		}
		c.ValueErrorf(v, strings.Index(v.Text, written), "there is no attribute set %s%s", written, hint(called, c.attributeSets))
	}
	return sets
}

// checkAttributeSets reports those that use themselves.
func (c *compiler) checkAttributeSets() {
	isOpen := map[*attributeSet]bool{} // true while a set is being visited, and false afterwards
	var visit func(*attributeSet)
	visit = func(set *attributeSet) {
		open, isSeen := isOpen[set]
		if open {
			first := set.parts[0]
			first.site.file.Errorf(first.site.node, "%s uses itself", first.title)
		}
		if isSeen {
			return
		}
		isOpen[set] = true
		for _, used := range set.uses {
			visit(used)
		}
		isOpen[set] = false
	}
	for _, set := range c.attributeSets {
		visit(set)
	}
}

func (sets attributeSets) run(r *run, at focus) error {
	for _, set := range sets {
		for _, part := range set.parts {
			if err := r.call(call{template: part, at: at}); err != nil {
				return err
			}
		}
	}
	return nil
}
