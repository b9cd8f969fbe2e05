package page

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/lang/notation"
	"github.com/weft/weft/internal/request/fault"
)

// enter does with the controls of an entry's name what a person would. Values that no control
// offers are sent as they are, since a script may have added them in a browser.
func (s *formState) enter(e Entry) error {
	named := s.byName[e.Name]
	if len(named) == 0 {
		if e.IfLacking != LackSkip {
			s.add(&control{name: e.Name, fields: e.fields()})
		}
		return nil
	}
	ofKind := func(kinds ...string) []*control {
		return slices.DeleteFunc(slices.Clone(named), func(c *control) bool { return !slices.Contains(kinds, c.kind) })
	}

	// A hidden field that shares a box's name stays, to tell the site that the box was cleared.
	if boxes := ofKind("checkbox", "radio"); len(boxes) > 0 && check(boxes, e) {
		return nil
	}
	if buttons := ofKind("submit", "image"); len(buttons) == len(named) && keepsOwnValue(buttons, e) {
		return nil
	}
	if menus := ofKind("select"); len(menus) == 1 && len(e.Files) == 0 {
		return choose(menus[0], named, e)
	}
	if len(ofKind("file")) == len(named) {
		e = asFiles(e)
	}
	replace(named, e.fields())
	return nil
}

// replace gives each control one of the fields if there are as many, or else the first one all.
// Places are kept because some servers go by order.
func replace(controls []*control, fields []Field) {
	for i, c := range controls {
		c.fields = nil
		if len(fields) == len(controls) {
			c.fields = fields[i : i+1]
		}
	}
	if len(fields) != len(controls) {
		controls[0].fields = fields
	}
}

// check checks the boxes that an entry asks for, and clears the others. It does nothing
// and returns false if one of the values is that of no box.
func check(boxes []*control, e Entry) bool {
	offered := make([]choice, len(boxes))
	for i, box := range boxes {
		offered[i] = choice{value: box.ownValue()}
	}
	isLoneBox := len(boxes) == 1 && boxes[0].kind == "checkbox"
	mayClear := boxes[0].kind == "checkbox"

	wanted := map[string]bool{}
	index := indexChoices(offered)
	for _, value := range e.Values {
		switch found := index.find(value, e.IsBoolean); {
		// Sent as text, a false would check the box on most sites.
		case isLoneBox && (value == "true" || value == "false") && (e.IsBoolean || len(found) == 0):
			wanted[offered[0].value] = value == "true"
		case len(found) == 1:
			wanted[found[0]] = true
		case mayClear && (value == "" || e.isFalse()):
		default:
			return false
		}
	}
	for _, box := range boxes {
		box.set()
		if wanted[box.ownValue()] {
			box.set(box.ownValue())
		}
	}
	return len(e.Files) == 0
}

// keepsOwnValue reports whether an entry for some buttons only says which to press, if any.
func keepsOwnValue(buttons []*control, e Entry) bool {
	i := slices.IndexFunc(buttons, func(c *control) bool { return c.isPressed })
	if i < 0 {
		return e.isFalse()
	}
	return e.IsBoolean || e.isEmpty() || buttons[i].kind == "image" || slices.Equal(e.Values, []string{buttons[i].ownValue()})
}

// choose selects the options that an entry asks for. The named controls are all those with the menu's name.
func choose(menu *control, named []*control, e Entry) error {
	var offered []choice
	for _, option := range optionsOf(menu.node) {
		offered = append(offered, choice{value: optionValue(option), label: optionLabel(option)})
	}
	index := indexChoices(offered)
	isMultiple := has(menu.node, "multiple")

	var values []string
	for _, value := range e.Values {
		switch found := index.find(value, e.IsBoolean); {
		case len(found) == 1:
			values = append(values, found[0])
		case len(found) > 1:
			return fault.Input("%d options of the field %s are labelled %.60q; give the value of one: %.200s",
				len(found), e.Name, value, strings.Join(found, ", "))
		case value != "" || !isMultiple:
			values = append(values, value)
		}
	}
	// A hidden field beside a multiple select tells the site that none is chosen, so that one stays.
	if !isMultiple {
		replace(named, nil)
	}
	menu.set(values...)
	return nil
}

// asFiles makes files of any text in an entry, because a site looks for nothing else in such a field.
func asFiles(e Entry) Entry {
	files := slices.Clone(e.Files)
	for _, value := range e.Values {
		if value == "" {
			files = append(files, File{})
		} else {
			files = append(files, File{Name: e.Name, ContentType: "text/plain", Data: []byte(value)})
		}
	}
	return Entry{Name: e.Name, Files: files}
}

// choice is an option or a box. A box has no label.
type choice struct{ value, label string }

// choiceIndex finds the values of choices by each thing that they can be asked for by.
type choiceIndex struct {
	values  map[string]bool
	byLabel map[string][]string
	byTruth map[bool][]string
}

func indexChoices(choices []choice) choiceIndex {
	x := choiceIndex{values: map[string]bool{}, byLabel: map[string][]string{}, byTruth: map[bool][]string{}}
	for _, c := range choices {
		if x.values[c.value] {
			continue
		}
		x.values[c.value] = true
		if c.label != "" {
			x.byLabel[c.label] = append(x.byLabel[c.label], c.value)
		}
		// A site may number "Yes" 1 and "No" 2, or 0 and 1, so the label counts first.
		truth, fits := notation.ReadBoolean(c.label)
		if !fits {
			truth, fits = notation.ReadBoolean(c.value)
		}
		if fits {
			x.byTruth[truth] = append(x.byTruth[truth], c.value)
		}
	}
	return x
}

// find returns the values that a text may mean.
func (x choiceIndex) find(text string, isBoolean bool) []string {
	switch {
	case x.values[text]:
		return []string{text}
	case isBoolean:
		return x.byTruth[text == "true"]
	}
	return x.byLabel[collapse(text)]
}
