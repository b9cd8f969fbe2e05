package xslt

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// literal is an element of the author's own.
type literal struct {
	name       xmltree.Name
	scope      *xmltree.Scope // its namespace nodes
	sets       attributeSets
	attributes []literalAttribute
	content    block
}

type literalAttribute struct {
	name  xmltree.Name
	value valueTemplate
}

var literalSettings = []string{"version", "extension-element-prefixes", "exclude-result-prefixes", "use-attribute-sets"}

func (c *compiler) literal(n *xmltree.Node) instruction {
	l := &literal{name: c.aliased(xmltree.NameOf(n)), scope: c.literalScope(n)}
	for i, a := range n.Attr {
		v := source.ValueAt(n, i)
		_, declares := xmltree.Declares(a)
		switch {
		case declares:
		case a.NamespaceURI == "":
			l.attributes = append(l.attributes, literalAttribute{name: xmltree.AttrName(a), value: c.valueTemplate(v)})
		case a.NamespaceURI != namespaceXSLT:
			l.attributes = append(l.attributes, literalAttribute{name: c.aliased(xmltree.AttrName(a)), value: c.valueTemplate(v)})
		case a.Name.Local == "use-attribute-sets":
			l.sets = c.usedSets(v)
		case !slices.Contains(literalSettings, a.Name.Local):
			c.unknownAttribute(v, literalSettings)
		}
	}
	l.content = c.block(n)
	return l
}

func (l *literal) run(r *run, at focus) error {
	r.out.start(l.name)
	r.out.declareScope(l.scope)
	if err := l.sets.run(r, at); err != nil {
		return err
	}
	for i := range l.attributes {
		value, err := l.attributes[i].value.eval(r, at)
		if err != nil {
			return err
		}
		r.out.attribute(l.attributes[i].name, value)
	}
	return r.fill(l.content, at)
}

// fill runs the content of the open element, and closes it.
func (r *run) fill(content block, at focus) error {
	err := content.run(r, at)
	r.out.end()
	return err
}

type literalScopeKey struct {
	written  *xmltree.Scope
	excluded string
}

// literalScope gives elements that have the same namespace nodes the same scope, which a result knows at a glance.
func (c *compiler) literalScope(n *xmltree.Node) *xmltree.Scope {
	key := literalScopeKey{written: c.scopes.At(n), excluded: strings.Join(c.excluded, " ")}
	scope, isKnown := c.literalScopes[key]
	if isKnown {
		return scope
	}
	for prefix, namespace := range key.written.Since(nil) {
		if namespace == namespaceXSLT || slices.Contains(c.excluded, namespace) {
			continue
		}
		if bound := c.aliased(xmltree.Name{Prefix: prefix, Namespace: namespace}); namespace != "" && bound.Namespace != "" {
			scope = scope.With(bound.Prefix, bound.Namespace)
		}
	}
	c.literalScopes[key] = scope
	return scope
}

// alias is the namespace that another stands for.
type alias struct{ prefix, namespace string }

func (c *compiler) declareAlias(d declaration) func() {
	c.expectEmpty(d.Node)
	from := c.required(d.Node, "stylesheet-prefix")
	to := c.required(d.Node, "result-prefix")
	if from.Given() && to.Given() {
		c.aliases[c.namespaceOf(from, from.Text)] = alias{prefix: strings.TrimPrefix(to.Text, "#default"), namespace: c.namespaceOf(to, to.Text)}
	}
	return nil
}

// aliased keeps the prefix, which the expressions of a stylesheet that is being written may use.
func (c *compiler) aliased(written xmltree.Name) xmltree.Name {
	to, isAlias := c.aliases[written.Namespace]
	if !isAlias {
		return written
	}
	if written.Namespace == "" || to.namespace == "" || to.namespace == xmltree.NamespaceXML {
		written.Prefix = to.prefix
	}
	written.Namespace = to.namespace
	return written
}
