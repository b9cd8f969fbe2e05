package validate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Finding is one way in which XML breaks its schema.
type Finding struct {
	// Path is one such as /order/line[2]/@id, with local names.
	Path string
	// Rule reads on from the value, or from the path if there is none.
	Rule     string
	Value    string
	HasValue bool
	// Order is the [xmltree.Order] of the element.
	Order int

	// element is its number. Zero stands for the XML as a whole.
	element   int
	attribute string
}

// shownValue is how many characters of a value are shown.
const shownValue = 80

func (f Finding) String() string {
	if !f.HasValue {
		return f.Path + " " + f.Rule
	}
	return fmt.Sprintf("%s: %q %s", f.Path, shortened(f.Value), f.Rule)
}

func shortened(value string) string {
	if short := fmt.Sprintf("%.*s", shownValue, value); short != value {
		return short + "…"
	}
	return value
}

func (v *validator) report(f Finding) {
	if v.err != nil {
		return
	}
	v.findings = append(v.findings, f)
	if len(v.findings) == maxFindings {
		v.fail(errEnough)
	}
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return " in no namespace"
	}
	return fmt.Sprintf(" in the namespace %.200s", namespace)
}

// describe lists the first few leaves of a content model.
func describe(leaves []*schema.Particle) string {
	const shown = 10
	var names []string
	for _, leaf := range leaves {
		name := describeLeaf(leaf)
		if len(names) == shown {
			return strings.Join(names, ", ") + " or another"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, " or "), "what the schema gives no way to write")
}

func describeLeaf(leaf *schema.Particle) string {
	w := leaf.Wildcard
	switch {
	case w == nil:
		return leaf.Element.Name.Local
	case len(w.Namespaces) == 0:
		return "any element"
	case w.Except:
		return "an element of another namespace"
	}
	return "an element" + inNamespace(w.Namespaces[0])
}

// locate gives findings their paths. That is a walk of its own, so that valid XML need not pay for counting siblings.
func locate(findings []Finding, xml xmltree.Fragment) ([]Finding, error) {
	if len(findings) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.element, b.element) })
	l := &locator{waiting: findings, open: []step{{}}}
	l.note(0)
	if len(l.waiting) == 0 {
		return findings, nil
	}
	if err := xml.Walk(l); !errors.Is(err, errEnough) {
		return nil, err
	}
	return findings, nil
}

// locator is an [xmltree.Visitor].
type locator struct {
	waiting  []Finding
	elements int
	// open starts with a step for the XML as a whole.
	open []step
}

type step struct {
	name string
	// index counts the siblings of that name, from 1.
	index    int
	children map[string]int
}

func (l *locator) Start(n *xmltree.Node, _ *xmltree.Scope) error {
	l.elements++
	parent := &l.open[len(l.open)-1]
	if parent.children == nil {
		parent.children = map[string]int{}
	}
	parent.children[n.Data]++
	l.open = append(l.open, step{name: n.Data, index: parent.children[n.Data]})
	l.note(xmltree.Order(n))
	if len(l.waiting) == 0 {
		return errEnough
	}
	return nil
}

func (l *locator) Text(string) {}

func (l *locator) End() error {
	l.open = l.open[:len(l.open)-1]
	return nil
}

// note fills in the findings about the latest element.
func (l *locator) note(order int) {
	for len(l.waiting) > 0 && l.waiting[0].element == l.elements {
		f := &l.waiting[0]
		f.Order = order
		f.Path = l.path()
		if f.attribute != "" {
			f.Path += "/@" + f.attribute
		}
		l.waiting = l.waiting[1:]
	}
}

func (l *locator) path() string {
	var path strings.Builder
	for _, s := range l.open[1:] {
		fmt.Fprintf(&path, "/%.100s", s.name)
		if s.index > 1 {
			fmt.Fprintf(&path, "[%d]", s.index)
		}
	}
	return cmp.Or(path.String(), "/")
}
