package page

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Form describes a form for somebody who is writing a definition.
type Form struct {
	Reference, Method, Action string
	Controls                  []Control
	// Buttons are the labels of those that submit it.
	Buttons []string
}

// Control describes all the controls of one name in a form.
type Control struct {
	Name, Type string
	// Values are the choices, or else the one that it starts with.
	Values []string
	// IsList means that it can submit several values.
	IsList bool
}

// Forms describes the forms of the page, in its order.
func (p *Page) Forms() (forms []Form, err error) {
	marked, err := p.withOwners()
	if err != nil {
		return nil, err
	}
	for i, n := range marked.elements(atom.Form) {
		controls := marked.controlsOf(n)
		forms = append(forms, Form{
			Reference: fmt.Sprintf("doc.form[%d]", i),
			Method:    strings.ToUpper(attributeOr(n, "method", "get")),
			Action:    attributeOr(n, "action", ""),
			Controls:  marked.describeControls(controls),
			Buttons:   marked.buttonLabels(controls),
		})
	}
	return forms, nil
}

func (p *Page) describeControls(nodes []*html.Node) (controls []Control) {
	indexes := map[string]int{}
	for _, n := range nodes {
		name := attributeOr(n, "name", "")
		if name == "" {
			continue
		}
		described := Control{Name: name, Type: inputType(n), Values: p.choices(n), IsList: has(n, "multiple")}
		i, isKnown := indexes[name]
		switch {
		case !isKnown:
			indexes[name] = len(controls)
			controls = append(controls, described)
		case controls[i].Type == "hidden": // it stands in for a box that is cleared
			controls[i] = described
		case described.Type != "hidden":
			controls[i].Values = append(controls[i].Values, described.Values...)
			controls[i].IsList = described.Type != "radio"
		}
	}
	return controls
}

// choices returns the options of a select, and the one value of any other control.
func (p *Page) choices(control *html.Node) (values []string) {
	f := finder{page: p}
	if control.DataAtom != atom.Select {
		return []string{f.value(control)}
	}
	for n := range control.Descendants() {
		if n.DataAtom == atom.Option {
			values = append(values, optionValue(n))
		}
	}
	return values
}

func (p *Page) buttonLabels(controls []*html.Node) (labels []string) {
	for _, n := range controls {
		if isSubmitButton(n) {
			labels = append(labels, cmp.Or(finder{page: p}.text(n), attributeOr(n, "value", ""), attributeOr(n, "alt", "Submit")))
		}
	}
	return labels
}
