package xslt

import (
	"path/filepath"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// compiler goes on after a problem, so what it builds may run only if no file has any.
type compiler struct {
	modules
	surroundings
	stylesheet *Stylesheet
	scopes     xmltree.Scopes

	named         map[name]*template
	functions     map[name]*userFunction
	attributeSets map[name]*attributeSet
	modes         map[name]*mode
	aliases       map[string]alias // by the namespace in the stylesheet
	paramIDs      map[name]int
	literalScopes map[literalScopeKey]*xmltree.Scope
	// winners has the declaration of each name that has the highest precedence.
	winners map[declaredName]declaration
	// lookups are the documents that are named by a literal.
	lookups []lookup

	// Of the template being compiled.
	template *template
	locals   []name // by slot
	reads    reads
}

// reads is what the expressions compiled so far depend on.
type reads struct {
	locals bool
	// run means a global variable or a function beyond XPath's, whose value may differ in another run.
	run bool
}

type declaredName struct {
	kind string
	name
}

// compile first makes every name known, as any declaration may use any other.
func compile(s *Stylesheet, data []byte, files Files) error {
	c := &compiler{
		modules:       modules{files: files, opened: map[string]*source.File{}},
		stylesheet:    s,
		named:         map[name]*template{},
		functions:     map[name]*userFunction{},
		attributeSets: map[name]*attributeSet{},
		modes:         map[name]*mode{},
		aliases:       map[string]alias{},
		paramIDs:      map[name]int{},
		literalScopes: map[literalScopeKey]*xmltree.Scope{},
		winners:       map[declaredName]declaration{},
	}
	s.start = c.mode(name{})
	if main := c.open(s.path, data); main != nil {
		c.importFile(main)
	}
	if err := c.err(); err != nil {
		return err // or all that a missing file declares would be reported too
	}

	bodies := make([]func(), len(c.declarations))
	for i, d := range c.declarations {
		c.startDeclaration(d)
		bodies[i] = c.declare(d)
	}
	for i, d := range c.declarations {
		if bodies[i] != nil {
			c.startDeclaration(d)
			bodies[i]()
		}
	}
	c.checkAttributeSets()
	for _, m := range c.modes {
		m.index()
	}
	c.loadLookups()
	return c.err()
}

func (c *compiler) startDeclaration(d declaration) {
	c.surroundings = d.within
	c.enterSpace(d.Node)
	c.locals = nil
	c.reads = reads{}
}

// declare reads what others need to know of a declaration. It returns nil, or what compiles the rest.
func (c *compiler) declare(d declaration) (body func()) {
	switch {
	case d.Node == c.Root:
		return c.declareSimplified(d)
	case d.NamespaceURI == namespaceFunctions && d.Data == "function":
		return c.declareFunction(d)
	case d.NamespaceURI == "":
		c.Errorf(d.Node, "%s cannot stand at the top of a stylesheet, unless it has a namespace", d.Data)
		return nil
	case d.NamespaceURI != namespaceXSLT:
		return nil // the author's own data
	}
	spec, exists := elementSpecs[d.Data]
	switch {
	case !exists:
		c.unknownDeclaration(d.Node)
	case spec.declare == nil:
		c.Errorf(d.Node, "%s cannot stand at the top of a stylesheet", xmltree.NameOf(d.Node))
	default:
		c.checkAttributes(d.Node)
		return spec.declare(c, d)
	}
	return nil
}

// claim makes d the declaration of a name, and reports another of the same precedence.
func (c *compiler) claim(d declaration, kind string, declared name) {
	key := declaredName{kind: kind, name: declared}
	other, exists := c.winners[key]
	if exists && other.level == d.level && other.Node != d.Node && declared.Local != "" {
		c.Errorf(d.Node, "the %s %s is also declared at %s", kind, declared.Local, other.within.Place(other.Node))
	}
	c.winners[key] = d
}

// site is where something is written. Its line is worked out only when that is needed.
type site struct {
	file *source.File
	node *xmltree.Node
}

func (c *compiler) site(n *xmltree.Node) site { return site{file: c.File, node: n} }

// String leaves out the folder, since clients are shown it.
func (s site) String() string {
	place := s.file.Place(s.node)
	place.Path = filepath.Base(place.Path)
	return place.String()
}

// maxWarnings keeps a large stylesheet from flooding the log.
const maxWarnings = 20

func (c *compiler) warnf(n *xmltree.Node, format string, args ...any) {
	if len(c.stylesheet.Warnings) < maxWarnings {
		c.stylesheet.Warnings = append(c.stylesheet.Warnings, c.Place(n).Errorf(format, args...))
	}
}
