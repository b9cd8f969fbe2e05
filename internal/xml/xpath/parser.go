package xpath

import (
	"maps"
	"slices"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/source/spelling"
)

// maxTerms bounds the depth of the syntax tree, and so of the stack.
const maxTerms = 2000

// Compile parses an expression. Its error is a [*SyntaxError].
func Compile(source string, names Names) (*Expr, error) {
	p := parser{scanner: scanner{source: source}, names: names}
	root := p.binary(0)
	if p.rest() != "" {
		p.expected("an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Expr{source, root}, nil
}

type parser struct {
	scanner
	names      Names
	terms      int
	predicates int // how many the parser is inside
}

// operators are by precedence, and longer spellings come first.
var operators = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<=", "<", ">=", ">"}, {"+", "-"}, {"*", "div", "mod"}}

func (p *parser) binary(level int) term {
	if level == len(operators) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		i := slices.IndexFunc(operators[level], p.take)
		if i < 0 {
			return left
		}
		left = &binary{operators[level][i], left, p.binary(level + 1)}
	}
}

func (p *parser) unary() term {
	if p.terms++; p.terms > maxTerms {
		p.failAt(p.at, "the expression has more than %d terms", maxTerms)
		return rootTerm{}
	}
	if p.take("-") {
		return &negation{p.unary()}
	}
	start := p.at
	left := p.path()
	for p.take("|") {
		p.terms++
		left = &binary{"|", p.nodes(start, left), p.nodes(p.at, p.path())}
	}
	if _, isConstant := left.(*constant); p.predicates > 0 && !isConstant && needsOf(left) == 0 {
		return &invariant{left}
	}
	return left
}

func (p *parser) nodes(offset int, t term) term {
	if !mayBeNodes(t) {
		p.failAt(offset, "nodes are needed here, not a string, number or boolean")
	}
	return t
}

func (p *parser) path() term {
	start, route := p.at, &path{}
	switch primary := p.primary(); {
	case primary != nil:
		if p.sees("[") {
			primary = &filter{p.nodes(start, primary), p.predicateList()}
		}
		if !p.sees("/") {
			return primary
		}
		route.start = p.nodes(start, primary)
	case p.sees("//"):
		route.start = rootTerm{}
	case p.take("/"):
		if !p.seesStep() {
			return rootTerm{}
		}
		route.start = rootTerm{}
		fallthrough
	default:
		route.addStep(p.step())
	}
	for {
		if p.take("//") {
			route.addStep(&step{axis: descendantOrSelf})
		} else if !p.take("/") {
			return route
		}
		route.addStep(p.step())
	}
}

func (p *parser) seesStep() bool {
	ahead := p.scanner
	_, local := ahead.qualifiedName(true)
	return local != "" || p.sees(".") || p.sees("@")
}

var nodeTypes = map[string]xmlquery.NodeType{
	"node": xmlquery.DocumentNode, "text": xmlquery.TextNode,
	"comment": xmlquery.CommentNode, "processing-instruction": xmlquery.ProcessingInstruction,
}

func (p *parser) step() *step {
	s := &step{}
	switch {
	case p.take(".."):
		return &step{axis: parent}
	case p.take("."):
		return &step{axis: self}
	case p.take("@"):
		s.axis = attribute
	default:
		start := p.at
		if name := p.name(); name == "" || !p.take("::") {
			p.at = start
		} else if along, known := axes[name]; known {
			s.axis = along
		} else {
			p.failAt(start, "unknown axis %s%s", name, spelling.Hint(name, maps.Keys(axes)))
		}
	}
	s.test = p.nodeTest()
	for _, predicate := range p.predicateList() {
		s.addPredicate(predicate)
	}
	return s
}

func (p *parser) nodeTest() nodeTest {
	start := p.at
	prefix, local := p.qualifiedName(true)
	if local == "" {
		p.expected("a name or a value")
	}
	if kind, is := nodeTypes[local]; is && prefix == "" && p.take("(") {
		test := nodeTest{kind: kind}
		if kind == xmlquery.ProcessingInstruction {
			test.local, _ = p.literal()
		}
		p.need(")")
		return test
	}
	test := nodeTest{kind: xmlquery.ElementNode, anyNamespace: prefix == "*" || prefix == "" && local == "*"}
	if local != "*" {
		test.local = local
	}
	if prefix != "" && prefix != "*" {
		test.namespace = p.namespace(start, prefix)
	}
	return test
}

func (p *parser) namespace(offset int, prefix string) string {
	namespace := p.names.Namespace(prefix)
	if namespace == "" {
		p.failAt(offset, "the prefix %s is not declared", prefix)
	}
	return namespace
}

func (p *parser) predicateList() (list []term) {
	for p.take("[") {
		p.predicates++
		list = append(list, p.binary(0))
		p.predicates--
		p.need("]")
	}
	return list
}

// primary returns nil, having taken nothing, if a location path comes next.
func (p *parser) primary() term {
	if text, is := p.literal(); is {
		return &constant{String(text)}
	}
	if number, is := p.number(); is {
		return &constant{number}
	}
	start := p.at
	if p.take("(") {
		inner := p.binary(0)
		p.need(")")
		return inner
	}
	if p.take("$") {
		name := p.name()
		slot, err := p.names.Variable(name)
		if err != nil {
			p.failAt(start, "%v", err)
		}
		return &variable{name, slot}
	}
	prefix, local := p.qualifiedName(false)
	if _, isType := nodeTypes[local]; local != "" && (prefix != "" || !isType) && p.take("(") {
		return p.call(start, prefix, local)
	}
	p.at = start
	return nil
}

func (p *parser) call(start int, prefix, local string) term {
	c := &call{name: local}
	for !p.take(")") && p.err == nil {
		if len(c.arguments) > 0 && !p.take(",") {
			p.expected(", or )")
		}
		c.arguments = append(c.arguments, p.binary(0))
	}
	var known bool
	if prefix == "" {
		c.function, known = functions[local]
	} else {
		var extension Extension
		extension, known = p.names.Function(p.namespace(start, prefix), local)
		c.name, c.function = prefix+":"+local, extension.function()
	}
	if !known {
		p.failAt(start, "unknown function %s()%s", c.name, spelling.Hint(c.name, maps.Keys(functions)))
	} else if err := c.prepare(); err != nil {
		p.failAt(start, "%s(): %v", c.name, err)
	}
	return c
}
