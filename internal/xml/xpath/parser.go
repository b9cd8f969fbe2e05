package xpath

import (
	"maps"
	"slices"

	"github.com/antchfx/xmlquery"

	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
)

// maxTerms bounds the depth of the syntax tree, and so of the stack.
const maxTerms = 2000

// Compile parses an expression. Its error is a [*SyntaxError].
func Compile(source string, names Names) (*Expr, error) {
	p := parser{scanner: scanner{source: source}, names: names}
	return p.compile()
}

// CompileDecimal is Compile for an expression whose numbers are decimals of 34 digits, and not
// doubles. Halves round away from zero, and a division by zero is a failure.
func CompileDecimal(source string, names Names) (*Expr, error) {
	p := parser{scanner: scanner{source: source}, names: names, isDecimal: true}
	return p.compile()
}

// CompileStandard is Compile without the added functions. Names is asked first for any
// function, so it may replace one of XPath's. A number in the data may have an exponent, as it may
// in libxslt and in Java's XSLT.
func CompileStandard(source string, names Names) (*Expr, error) {
	p := parser{scanner: scanner{source: source}, names: names, isStandard: true}
	return p.compile()
}

// Failing returns an expression that fails if it is ever evaluated.
func Failing(err error) *Expr {
	fail := func(i invocation) Value { return i.fail(err) }
	return &Expr{root: &call{function: function{volatile: true, run: fail}}}
}

func (p *parser) compile() (*Expr, error) {
	root := p.binary(0)
	if p.rest() != "" {
		p.expected("an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.expr(root), nil
}

func (p *parser) expr(root term) *Expr {
	return &Expr{
		source:         p.source,
		root:           root,
		hasPredicates:  p.hasPredicates,
		hasUnion:       p.hasUnion,
		readsDocument:  readsDocument(root),
		terms:          p.terms,
		sliced:         slicedBy(root),
		readsExponents: p.isStandard,
		isDecimal:      p.isDecimal,
	}
}

// parser is a recursive descent over the grammar of XPath 1.0. After an error its
// scanner is at the end, so the methods wind up by themselves and need not check.
type parser struct {
	scanner
	names         Names
	terms         int // so far, to hold to maxTerms
	predicates    int // how many the parser is inside
	hasPredicates bool
	hasUnion      bool
	isDecimal     bool
	isStandard    bool
}

// operators are listed from the loosest binding to the tightest. Within a level,
// "<=" must be tried before "<".
var operators = [][]string{
	{"or"},
	{"and"},
	{"=", "!="},
	{"<=", "<", ">=", ">"},
	{"+", "-"},
	{"*", "div", "mod"},
}

// binary reads operands joined by the operators of one level, grouping from the left.
func (p *parser) binary(level int) term {
	if level == len(operators) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		operator, found := p.takeOneOf(operators[level])
		if !found {
			return left
		}
		right := p.binary(level + 1)
		left = &binary{operator: operator, left: left, right: right, comparesIdentities: operator == "=" && isIdentity(left) && isIdentity(right)}
	}
}

func (p *parser) takeOneOf(tokens []string) (token string, found bool) {
	for _, token := range tokens {
		if p.take(token) {
			return token, true
		}
	}
	return "", false
}

// unary reads a negation, or paths joined by "|".
func (p *parser) unary() term {
	p.terms++
	if p.terms > maxTerms {
		p.failAt(p.at, "the expression has more than %d terms", maxTerms)
		return rootTerm{}
	}
	if p.take("-") {
		return &negation{operand: p.unary()}
	}

	start := p.at
	left := p.path()
	for p.take("|") {
		p.hasUnion = true
		p.terms++
		p.needNodes(start, left)
		right := p.path()
		p.needNodes(p.at, right)
		left = &binary{operator: "|", left: left, right: right, isDisjoint: areDisjoint(left, right)}
	}

	// A predicate runs once for each node, so remember the parts that cannot differ.
	_, isConstant := left.(*constant)
	if p.predicates > 0 && !isConstant && needsOf(left) == 0 {
		return &invariant{inner: left}
	}
	return left
}

// needNodes fails at offset if t is sure not to be a node-set.
func (p *parser) needNodes(offset int, t term) {
	if !mayBeNodes(t) {
		p.failAt(offset, "nodes are needed here, not a string, number or boolean")
	}
}

// path reads a location path, or a primary with any predicates and steps after it.
func (p *parser) path() term {
	start := p.at
	route := &path{}
	primary := p.primary()
	switch {
	case primary != nil:
		if p.sees("[") {
			p.needNodes(start, primary)
			primary = newFilter(primary, p.predicateList())
		}
		if !p.sees("/") {
			return primary
		}
		p.needNodes(start, primary)
		route.start = primary
	case p.sees("//"):
		route.start = rootTerm{}
	case p.take("/"):
		if !p.seesStep() {
			return rootTerm{}
		}
		route.start = rootTerm{}
		route.addStep(p.step())
	default:
		route.addStep(p.step())
	}
	p.furtherSteps(route)
	return route
}

// furtherSteps reads each step that follows a "/" or a "//".
func (p *parser) furtherSteps(route *path) {
	for {
		if p.take("//") {
			route.addStep(&step{axis: descendantOrSelf})
		} else if !p.take("/") {
			return
		}
		route.addStep(p.step())
	}
}

func (p *parser) seesStep() bool {
	ahead := p.scanner // a copy, so that nothing is taken
	_, local := ahead.qualifiedName(true)
	return local != "" || p.sees(".") || p.sees("@")
}

// nodeTypes are the node tests that look like calls. DocumentNode stands for any node.
var nodeTypes = map[string]xmlquery.NodeType{
	"node":                   xmlquery.DocumentNode,
	"text":                   xmlquery.TextNode,
	"comment":                xmlquery.CommentNode,
	"processing-instruction": xmlquery.ProcessingInstruction,
}

func (p *parser) step() *step {
	switch {
	case p.take(".."):
		return &step{axis: parent}
	case p.take("."):
		return &step{axis: self}
	}
	s := &step{}
	s.axis = p.axis()
	s.test = p.nodeTest()
	for _, predicate := range p.predicateList() {
		s.addPredicate(predicate)
	}
	return s
}

// axis reads "@" or "name::". With neither, the axis is child.
func (p *parser) axis() axis {
	if p.take("@") {
		return attribute
	}
	start := p.at
	name := p.name()
	if name == "" || !p.take("::") {
		p.at = start
		return child
	}
	along, known := axes[name]
	if !known {
		p.failAt(start, "unknown axis %s%s", name, spelling.Hint(name, maps.Keys(axes)))
	}
	return along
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

	test := nodeTest{kind: xmlquery.ElementNode}
	test.anyNamespace = prefix == "*" || prefix == "" && local == "*"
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
		p.hasPredicates = true
		p.predicates++
		list = append(list, p.binary(0))
		p.predicates--
		p.need("]")
	}
	return list
}

// primary reads a literal, a variable, a call or an expression in brackets.
// It returns nil, having taken nothing, if a location path comes next.
func (p *parser) primary() term {
	if text, is := p.literal(); is {
		return &constant{String(text)}
	}
	if digits, is := p.number(); is {
		if p.isDecimal {
			return &constant{exactly(digits).value()}
		}
		return &constant{Number(String(digits).Number())}
	}
	start := p.at
	if p.take("(") {
		inner := p.binary(0)
		p.need(")")
		return inner
	}
	if p.take("$") {
		prefix, local := p.qualifiedName(false)
		name := xmltree.Name{Prefix: prefix, Local: local}.String()
		slot, err := p.names.Variable(name)
		if err != nil {
			p.failAt(start, "%v", err)
		}
		return &variable{name: name, slot: slot}
	}
	prefix, local := p.qualifiedName(false)
	_, isNodeType := nodeTypes[local]
	mayBeFunction := local != "" && (prefix != "" || !isNodeType)
	if mayBeFunction && p.take("(") {
		return p.call(start, prefix, local)
	}
	p.at = start
	return nil
}

// call reads on from after the "(" of a call that begins at start.
func (p *parser) call(start int, prefix, local string) term {
	c := &call{name: local}
	for !p.take(")") && p.err == nil {
		if len(c.arguments) > 0 && !p.take(",") {
			p.expected(", or )")
		}
		c.arguments = append(c.arguments, p.binary(0))
	}
	namespace := ""
	if prefix != "" {
		namespace = p.namespace(start, prefix)
		c.name = prefix + ":" + local
	}
	var known bool
	if c.function, known = p.function(namespace, local); !known {
		p.failAt(start, "unknown function %s()%s", c.name, p.functionHint(c.name))
		return c
	}
	if err := c.prepare(); err != nil {
		p.failAt(start, "%s(): %v", c.name, err)
	}
	return c
}

func (p *parser) function(namespace, local string) (function, bool) {
	if extension, known := p.names.Function(namespace, local); known {
		return extension.function(), true
	}
	if namespace != "" {
		return function{}, false
	}
	f, known := standardFunctions[local]
	if !known && !p.isStandard {
		f, known = addedFunctions[local]
	}
	return f, known
}

func (p *parser) functionHint(name string) string {
	names := slices.Collect(maps.Keys(standardFunctions))
	if !p.isStandard {
		names = slices.AppendSeq(names, maps.Keys(addedFunctions))
	}
	return spelling.Hint(name, slices.Values(names))
}
