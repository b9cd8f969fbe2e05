package xslt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
)

// template is anything that has a frame: an xsl:template, but also a function, a global
// variable, a key or an attribute set.
type template struct {
	title string // for faults
	site  site
	slots int
	body  block
}

// startTemplate makes t the one whose slots the next variables take.
func (c *compiler) startTemplate(t *template) {
	c.template = t
	c.locals = nil
}

// rule is a template with one alternative of its pattern.
type rule struct {
	pattern  *xpath.Pattern
	template *template
	mode     *mode
	level    *level
	priority float64
	// rank is its place among the mode's rules. Of two that match, the higher wins.
	rank int
}

// mode is a set of rules.
type mode struct {
	rules []*rule
	// byKind has the same rules, each list from the highest rank down.
	byKind [xpath.NodeKinds]struct {
		named  rulesByName
		others []*rule
	}
	// builtIn is for a root or an element that no rule matches.
	builtIn *template
}

// rulesByName goes by the local name.
type rulesByName map[string][]*rule

func (c *compiler) mode(called name) *mode {
	m := c.modes[called]
	if m == nil {
		m = new(mode)
		descend := &applyTemplates{mode: m, passesArguments: true, isTail: true}
		m.builtIn = &template{title: "the built-in rule", body: block{{instruction: descend}}}
		c.modes[called] = m
	}
	return m
}

func (c *compiler) declareTemplate(d declaration) func() {
	called := optional(d.Node, "name")
	match := optional(d.Node, "match")
	t := &template{title: fmt.Sprintf("the template for %q", match.Text), site: c.site(d.Node)}
	switch {
	case called.Given():
		t.title = "the template " + called.Text
		c.claim(d, "template", c.name(called))
		c.named[c.name(called)] = t
	case !match.Given():
		c.Errorf(d.Node, "%s needs a match or a name", xmltree.NameOf(d.Node))
	}
	return func() {
		c.startTemplate(t)
		c.addRules(d, t, c.pattern(match))
		t.body = c.bodyWithParams(d.Node)
		t.body.markTail()
	}
}

func (c *compiler) declareSimplified(d declaration) func() {
	return func() {
		t := &template{title: "the stylesheet", site: c.site(d.Node)}
		c.startTemplate(t)
		root, _ := xpath.CompilePattern("/", c.namesAt(d.Node))
		m := c.stylesheet.start
		m.rules = append(m.rules, &rule{pattern: root[0], template: t, mode: m, level: d.level, priority: root[0].Priority()})
		t.body = c.blockOf([]*xmltree.Node{d.Node})
	}
}

func (c *compiler) addRules(d declaration, t *template, match pattern) {
	m := c.mode(c.name(optional(d.Node, "mode")))
	given := optional(d.Node, "priority")
	priority := xpath.String(strings.TrimPrefix(given.Text, "+")).Number()
	if given.Given() && math.IsNaN(priority) {
		c.ValueErrorf(given, 0, "the priority must be a number")
	}
	for _, alternative := range match {
		if !given.Given() {
			priority = alternative.Priority()
		}
		m.rules = append(m.rules, &rule{pattern: alternative, template: t, mode: m, level: d.level, priority: priority})
	}
}

// index is called once all rules are known. Among equals, the last one written wins.
func (m *mode) index() {
	slices.SortStableFunc(m.rules, func(a, b *rule) int {
		return cmp.Or(cmp.Compare(a.level.precedence, b.level.precedence), cmp.Compare(a.priority, b.priority))
	})
	for rank, rule := range slices.Backward(m.rules) {
		rule.rank = rank
		kinds, local := rule.pattern.Matchable()
		for _, kind := range kinds {
			lists := &m.byKind[kind]
			if local == "" {
				lists.others = append(lists.others, rule)
				continue
			}
			if lists.named == nil {
				lists.named = rulesByName{}
			}
			lists.named[local] = append(lists.named[local], rule)
		}
	}
}

// find returns the best rule for a node, or nil. Unless importer is nil, it looks only among those that that imports.
func (m *mode) find(r *run, n xpath.Node, importer *level) (*rule, error) {
	lists := &m.byKind[n.Kind()]
	others := lists.others
	var named []*rule
	if lists.named != nil {
		named = lists.named[n.Name().Local]
	}
	for len(named)+len(others) > 0 {
		var next *rule
		if len(others) == 0 || len(named) > 0 && named[0].rank > others[0].rank {
			next = named[0]
			named = named[1:]
		} else {
			next = others[0]
			others = others[1:]
		}
		if importer != nil && !importer.imports(next.level) {
			continue
		}
		matches, err := r.xpath.Matches(next.pattern, n)
		if err != nil {
			return nil, r.locate(err, next.template.site)
		}
		if matches {
			return next, nil
		}
	}
	return nil, nil
}

func (l *level) imports(other *level) bool {
	return l.lowestImport <= other.precedence && other.precedence < l.precedence
}
