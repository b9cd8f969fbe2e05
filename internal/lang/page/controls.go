package page

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func isControl(tag atom.Atom) bool {
	return tag == atom.Input || tag == atom.Select || tag == atom.Textarea || tag == atom.Button
}

// controlsOf returns a form's controls that are not disabled.
func (p *Page) controlsOf(form *html.Node) (controls []*html.Node) {
	for n := range p.Root.Descendants() {
		if isControl(n.DataAtom) && belongsTo(n, form) && !isDisabled(n) && !isInTemplate(n) {
			controls = append(controls, n)
		}
	}
	return controls
}

// inputType returns a control's type in lower case, or the name of a select or textarea.
func inputType(n *html.Node) string {
	kind := strings.ToLower(attributeOr(n, "type", ""))
	switch {
	case n.DataAtom == atom.Button && kind != "reset" && kind != "button":
		return "submit"
	case n.DataAtom == atom.Select || n.DataAtom == atom.Textarea:
		return n.Data
	}
	return kind
}

// chosenOptions returns the options that a select submits if nobody touches it.
func chosenOptions(menu *html.Node) (chosen []*html.Node) {
	var first *html.Node
	for n := range menu.Descendants() {
		if n.DataAtom != atom.Option {
			continue
		}
		if has(n, "selected") {
			chosen = append(chosen, n)
		} else if first == nil && !isDisabledOption(n) {
			first = n
		}
	}
	switch {
	case has(menu, "multiple"): // all that are selected, and perhaps none
	case len(chosen) > 0:
		chosen = chosen[len(chosen)-1:]
	case first != nil && countAttribute(menu, "size") <= 1: // a drop-down always shows something
		chosen = append(chosen, first)
	}
	return slices.DeleteFunc(chosen, isDisabledOption)
}

func isDisabledOption(n *html.Node) bool {
	return has(n, "disabled") || n.Parent.DataAtom == atom.Optgroup && has(n.Parent, "disabled")
}

func isCheckable(n *html.Node) bool {
	return n.DataAtom == atom.Input && (inputType(n) == "checkbox" || inputType(n) == "radio")
}

func isSubmitButton(n *html.Node) bool {
	return isControl(n.DataAtom) && (inputType(n) == "submit" || inputType(n) == "image")
}

// isDisabled reports whether a control is. A fieldset disables all that it holds but its first legend.
func isDisabled(control *html.Node) bool {
	for n := control; n.Parent != nil; n = n.Parent {
		if n.Parent.DataAtom == atom.Fieldset && has(n.Parent, "disabled") && !isFirstLegend(n) {
			return true
		}
	}
	return has(control, "disabled")
}

func isFirstLegend(n *html.Node) bool {
	if n.DataAtom != atom.Legend {
		return false
	}
	for before := n.PrevSibling; before != nil; before = before.PrevSibling {
		if before.DataAtom == atom.Legend {
			return false
		}
	}
	return true
}

func isInTemplate(n *html.Node) bool {
	for outer := range n.Ancestors() {
		if outer.DataAtom == atom.Template {
			return true
		}
	}
	return false
}

// optionsOf returns those of a select that can be chosen.
func optionsOf(menu *html.Node) (options []*html.Node) {
	for n := range menu.Descendants() {
		if n.DataAtom == atom.Option && !isDisabledOption(n) {
			options = append(options, n)
		}
	}
	return options
}

// optionValue returns what an option submits. Unlike text that is read, it keeps its no-break spaces.
func optionValue(option *html.Node) string {
	if value, given := attribute(option, "value"); given {
		return value
	}
	isSpace := func(r rune) bool { return strings.ContainsRune(" \t\r\n\f", r) }
	return strings.Join(strings.FieldsFunc(rawText(option), isSpace), " ")
}

// optionLabel returns what an option shows.
func optionLabel(option *html.Node) string {
	return collapse(cmp.Or(attributeOr(option, "label", ""), rawText(option)))
}
