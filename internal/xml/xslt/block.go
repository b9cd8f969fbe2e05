package xslt

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

type focus = xpath.Focus

// instruction adds to the run's result, or sets one of its variables.
type instruction interface {
	run(r *run, at focus) error
}

// block is instructions that run in order. Its variables end with it.
type block []step

type step struct {
	instruction
	site site
}

func (c *compiler) block(parent *xmltree.Node) block {
	outer := c.surroundings
	defer func() { c.surroundings = outer }()
	c.enterSpace(parent)
	return c.blockOf(c.content(parent))
}

func (c *compiler) blockOf(nodes []*xmltree.Node) (b block) {
	visible := len(c.locals)
	for _, n := range nodes {
		if xmltree.IsText(n) {
			b = append(b, step{instruction: text{value: n.Data}, site: c.site(n.Parent)})
			continue
		}
		outer := c.surroundings
		c.enterSpace(n)
		b = append(b, step{instruction: c.instruction(n), site: c.site(n)})
		c.surroundings = outer
	}
	c.locals = c.locals[:visible]
	return b
}

func (c *compiler) instruction(n *xmltree.Node) instruction {
	if n.NamespaceURI != namespaceXSLT {
		c.enter(n, namespaceXSLT)
		switch {
		case n.NamespaceURI == namespaceFunctions && n.Data == "result":
			return c.functionResult(n)
		case slices.Contains(c.extensions, n.NamespaceURI):
			return c.unavailable(n)
		}
		return c.literal(n)
	}
	spec, exists := elementSpecs[n.Data]
	switch {
	case !exists:
		return c.unavailable(n)
	case spec.compile == nil:
		c.misplaced(n)
		return block{}
	}
	c.checkAttributes(n)
	return spec.compile(c, n)
}

// maxDepth bounds the blocks that are under way, and so the stack.
const maxDepth = 60_000

// run is where a transformation notices a limit, since every loop and every call comes here.
func (b block) run(r *run, at focus) error {
	r.depth++
	held := r.values.spent
	err := r.proceed()
	for i := 0; i < len(b) && err == nil; i++ {
		err = b[i].run(r, at)
		if err == nil {
			err = r.out.err()
		}
		if err != nil {
			err = r.locate(err, b[i].site)
		}
	}
	r.values.releaseTo(held)
	r.depth--
	return err
}

// tailCaller is an instruction that may leave its call to the template's own caller, if
// nothing comes after it.
type tailCaller interface{ markTail() }

func (b block) markTail() {
	if len(b) == 0 {
		return
	}
	if last, is := b[len(b)-1].instruction.(tailCaller); is {
		last.markTail()
	}
}
