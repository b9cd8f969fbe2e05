package wsipl

import (
	"net/http"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// branch is a block and the test that guards it.
type branch struct {
	test *xpath.Expr // nil for otherwise
	body block
}

func (c *compiler) branch(n *xmltree.Node) branch {
	return branch{test: transient(c.expression(c.required(n, "test"))), body: c.conditionalBlock(n)}
}

// choice runs the first branch whose test holds. It is a choose, or an if.
type choice []branch

// ifThen compiles an if, as a choice with one branch.
func (c *compiler) ifThen(n *xmltree.Node) instruction { return choice{c.branch(n)} }

func (c *compiler) choose(n *xmltree.Node) instruction {
	children := c.children(n, "when", "otherwise")
	if len(children) == 0 || children[0].Data != "when" {
		c.Errorf(n, "choose must start with a when")
	}
	var branches choice
	for i, child := range children {
		if child.Data == "when" {
			branches = append(branches, c.branch(child))
			continue
		}
		if i < len(children)-1 {
			c.Errorf(child, "otherwise must come last")
		}
		branches = append(branches, branch{body: c.conditionalBlock(child)})
	}
	return branches
}

func (c choice) run(f *frame) error {
	for _, b := range c {
		if b.test == nil {
			return b.body.run(f)
		}
		holds, err := f.test(b.test)
		if err != nil {
			return err
		}
		if holds {
			return b.body.run(f)
		}
	}
	return nil
}

// while repeats its body. It must have a max, so that every script ends.
type while struct {
	branch
	maxRounds int
}

func (c *compiler) while(n *xmltree.Node) instruction {
	return &while{branch: c.branch(n), maxRounds: c.Count(c.required(n, "max"), 1, 1)}
}

// run fails if the test still holds after the last round that max allows.
func (w *while) run(f *frame) error {
	if f.cache == nil {
		f.openCache()
		defer f.closeCache()
	}
	for round := 0; ; round++ {
		holds, err := f.test(w.test)
		if err != nil || !holds {
			return err
		}
		if round == w.maxRounds {
			return fault.New(http.StatusInternalServerError, "while reached its max of %d rounds", w.maxRounds)
		}
		if err := w.body.run(f); err != nil {
			return err
		}
		// A round that wraps the last one's contents must pay for them, or they could nest without bound.
		if f.contents.HasLinks() {
			if _, err := f.contents.Nodes(f.run.budget); err != nil {
				return err
			}
		}
	}
}
