package xslt

import (
	"fmt"
	"log/slog"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// choice is xsl:choose, and xsl:if too.
type choice []branch

type branch struct {
	test *xpath.Expr // nil for otherwise
	body block
}

func (c *compiler) ifThen(n *xmltree.Node) instruction { return choice{c.branch(n)} }

func (c *compiler) branch(n *xmltree.Node) branch {
	test := c.required(n, "test")
	b := branch{test: c.expression(test)}
	c.guardBy(test.Text) // which lasts for the later branches
	b.body = c.block(n)
	return b
}

func (c *compiler) choose(n *xmltree.Node) instruction {
	var branches choice
	children := c.children(n, "when", "otherwise")
	if len(children) == 0 || children[0].Data != "when" {
		c.Errorf(n, "%s must start with a when", xmltree.NameOf(n))
	}
	for i, child := range children {
		switch {
		case child.Data == "when":
			branches = append(branches, c.branch(child))
		case i < len(children)-1:
			c.Errorf(child, "%s must come last", xmltree.NameOf(child))
		default:
			branches = append(branches, branch{body: c.block(child)})
		}
	}
	return branches
}

func (branches choice) markTail() {
	for _, b := range branches {
		b.body.markTail()
	}
}

func (branches choice) run(r *run, at focus) error {
	for _, b := range branches {
		if b.test == nil {
			return b.body.run(r, at)
		}
		holds, err := r.xpath.Holds(b.test, at)
		if err != nil {
			return err
		}
		if holds {
			return b.body.run(r, at)
		}
	}
	return nil
}

type forEach struct {
	selection *xpath.Expr
	sorts     []sortKey
	body      block
}

func (c *compiler) forEach(n *xmltree.Node) instruction {
	l := &forEach{selection: c.selection(c.required(n, "select"))}
	sorts, rest := c.leading(c.content(n), "sort")
	for _, child := range sorts {
		l.sorts = append(l.sorts, c.sortKey(child))
	}
	l.body = c.blockOf(rest)
	return l
}

func (l *forEach) run(r *run, at focus) error {
	held := r.values.spent
	nodes, err := r.selectSorted(l.selection, l.sorts, at, "for-each")
	rule := r.frame.rule
	r.frame.rule = nil
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = l.body.run(r, focus{Node: nodes[i], Position: i + 1, Size: len(nodes)})
	}
	r.frame.rule = rule
	r.values.releaseTo(held)
	return err
}

type message struct {
	content    block
	terminates bool
}

func (c *compiler) message(n *xmltree.Node) instruction {
	return &message{content: c.block(n), terminates: c.isYes(optional(n, "terminate"))}
}

func (m *message) run(r *run, at focus) error {
	text, err := r.buildText(m.content, at)
	if err != nil {
		return err
	}
	if m.terminates {
		return fmt.Errorf("the stylesheet has stopped: %s", xmltree.TrimSpace(text))
	}
	r.say(slog.LevelInfo, text)
	return nil
}
