package wsipl

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

var (
	everywhere  = []string{"call", "variable", "if", "choose", "for-each", "throw-exception"}
	inTasks     = slices.Concat(everywhere, []string{"compose", "while"})
	inTemplates = slices.Concat(everywhere, []string{"include", "value-of", "copy-of", "text", "element", "attribute"})
)

// steps compiles instructions of a task, or of a template if inside one.
func (c *compiler) steps(nodes []*xmltree.Node) (b block) {
	if !c.inTemplate {
		for _, n := range nodes {
			if c.expect(n, inTasks) {
				b = append(b, c.instruction(n))
			}
		}
		return b
	}
	c.nested(func() {
		for _, n := range nodes {
			if !isOurs(n) {
				b = append(b, c.literal(n))
			} else if c.expect(n, inTemplates) {
				b = append(b, c.instruction(n))
			}
		}
	})
	return b
}

func (c *compiler) block(parent *xmltree.Node) block {
	return c.steps(slices.Collect(significant(parent)))
}

// conditionalBlock compiles a block that may not run.
func (c *compiler) conditionalBlock(parent *xmltree.Node) block {
	c.conditional++
	defer func() { c.conditional-- }()
	return c.block(parent)
}

func (c *compiler) instruction(n *xmltree.Node) instruction {
	switch n.Data {
	case "call":
		return c.call(n)
	case "compose":
		return compose{c.template(n)}
	case "variable":
		return c.assignment(n)
	case "if":
		return choice{c.branch(n)}
	case "choose":
		return c.choose(n)
	case "for-each":
		return c.forEach(n)
	case "while":
		return &while{c.branch(n), c.Count(c.required(n, "max"), 1, 1)}
	case "throw-exception":
		c.children(n)
		return &throw{c.valueTemplate(c.required(n, "code")), c.valueTemplate(optional(n, "message"))}
	}
	return c.templateInstruction(n)
}

type branch struct {
	test *xpath.Expr // nil for otherwise
	body block
}

func (c *compiler) branch(n *xmltree.Node) branch {
	return branch{c.expression(c.required(n, "test")), c.conditionalBlock(n)}
}

type choice []branch

func (c *compiler) choose(n *xmltree.Node) (branches choice) {
	children := c.children(n, "when", "otherwise")
	if len(children) == 0 || children[0].Data != "when" {
		c.Errorf(n, "choose must start with a when")
	}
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
		if holds, err := f.test(b.test); err != nil {
			return err
		} else if holds {
			return b.body.run(f)
		}
	}
	return nil
}

type while struct {
	branch
	maxRounds int
}

func (w *while) run(f *frame) error {
	for round := 0; ; round++ {
		if holds, err := f.test(w.test); !holds {
			return err
		}
		if round == w.maxRounds {
			return fault.New(http.StatusInternalServerError, "while reached its max of %d rounds", w.maxRounds)
		}
		if err := w.body.run(f); err != nil {
			return err
		}
	}
}

type throw struct{ code, message valueTemplate }

func (t *throw) run(f *frame) error {
	code, err := t.code.eval(f)
	if err != nil {
		return err
	}
	message, err := t.message.eval(f)
	if err != nil {
		return err
	}
	if message == "" {
		message = "exception " + code
	}
	status, _ := strconv.Atoi(code)
	if status < 400 || status > 599 {
		status = http.StatusInternalServerError
	}
	thrown := fault.New(status, "%s", message)
	thrown.Code = code
	return thrown
}
