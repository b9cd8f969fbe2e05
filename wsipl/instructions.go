package wsipl

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
)

// instructionSpec is all that the compiler knows of one instruction.
type instructionSpec struct {
	name       string
	places     place
	attributes []string
	compile    func(*compiler, *xmltree.Node) instruction
}

// place is a set of the kinds of block that an instruction may stand in.
type place int

const (
	inTasks place = 1 << iota
	inTemplates
	anywhere = inTasks | inTemplates
)

// instructionSpecs is the one list of the language's instructions. Both the names that a
// block allows and the way each is compiled come from it, so the two cannot disagree.
//
// To add an instruction, add an entry here, declare the element in schemas/wsipl.xsd,
// and describe it in docs/reference/wsipl.md.
var instructionSpecs []instructionSpec

// The list is set here because its functions compile nested blocks, and so refer back
// to it. Go refuses such a cycle in a variable's initializer.
func init() {
	instructionSpecs = []instructionSpec{
		{name: "call", places: anywhere, compile: (*compiler).call, attributes: callAttributes},
		{name: "variable", places: anywhere, compile: (*compiler).assignment, attributes: []string{"name", "select"}},
		{name: "if", places: anywhere, compile: (*compiler).ifThen, attributes: []string{"test"}},
		{name: "choose", places: anywhere, compile: (*compiler).choose},
		{name: "for-each", places: anywhere, compile: (*compiler).forEach, attributes: []string{"select", "parallel"}},
		{name: "throw-exception", places: anywhere, compile: (*compiler).throw, attributes: []string{"code", "message", "fault", "soap11-code", "soap12-code", "actor"}},

		{name: "compensate", places: anywhere, compile: (*compiler).compensate},
		{name: "compose", places: inTasks, compile: (*compiler).compose},
		{name: "validate", places: inTasks, compile: (*compiler).validate, attributes: []string{"schema"}},
		{name: "transform", places: inTasks, compile: (*compiler).transform, attributes: []string{"href"}},
		{name: "while", places: inTasks, compile: (*compiler).while, attributes: []string{"test", "max"}},

		{name: "include", places: inTemplates, compile: (*compiler).include, attributes: []string{"name"}},
		{name: "value-of", places: inTemplates, compile: (*compiler).valueOf, attributes: []string{"select"}},
		{name: "copy-of", places: inTemplates, compile: (*compiler).copyOf, attributes: []string{"select"}},
		{name: "text", places: inTemplates, compile: (*compiler).text},
		{name: "element", places: inTemplates, compile: (*compiler).element, attributes: []string{"name", "namespace"}},
		{
			name: "attribute", places: inTemplates, compile: (*compiler).attribute,
			attributes: []string{"name", "namespace", "select"},
		},
	}
}

// findInstruction returns nil if no instruction has the name.
func findInstruction(name string) *instructionSpec {
	for i := range instructionSpecs {
		if instructionSpecs[i].name == name {
			return &instructionSpecs[i]
		}
	}
	return nil
}

// instructionNames lists the instructions that may stand in a place.
func instructionNames(where place) (names []string) {
	for _, spec := range instructionSpecs {
		if spec.places&where != 0 {
			names = append(names, spec.name)
		}
	}
	return names
}

// steps compiles the instructions of a task, or of a template if the compiler is inside one.
func (c *compiler) steps(nodes []*xmltree.Node) (b block) {
	if !c.inTemplate {
		return c.stepsIn(inTasks, nodes)
	}
	// As in XSLT, a template's variables end with their block.
	c.nested(func() { b = c.stepsIn(inTemplates, nodes) })
	return b
}

// stepsIn skips an element that may not stand there, once expect has reported it. In a
// template, whatever is not in the language's namespace is copied to the output.
func (c *compiler) stepsIn(where place, nodes []*xmltree.Node) (b block) {
	allowed := instructionNames(where)
	for _, n := range nodes {
		switch {
		case where == inTemplates && !isWSIPL(n):
			b = append(b, c.literal(n))
		case c.expect(n, allowed):
			b = append(b, findInstruction(n.Data).compile(c, n))
		}
	}
	return b
}

// block compiles the children of parent as instructions.
func (c *compiler) block(parent *xmltree.Node) block {
	return c.steps(slices.Collect(significant(parent)))
}

// conditionalBlock compiles a block that may not run.
func (c *compiler) conditionalBlock(parent *xmltree.Node) block {
	c.conditional++
	defer func() { c.conditional-- }()
	return c.block(parent)
}
