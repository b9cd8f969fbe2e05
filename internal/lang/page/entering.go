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
		s.add(&control{name: e.Name, fields: e.fields()})
		return nil
	}
	ofKind := func(kinds ...string) []*control {
		return slices.DeleteFunc(slices.Clone(named), func(c *control) bool { return !slices.Contains(kinds, c.kind) })
	}
	boxes := ofKind("checkbox", "radio")
	buttons := ofKind("submit", "image")
	menus := ofKind("select")

	switch {
	// A hidden field that shares a box's name stays, to tell the site that the box was cleared.
	case len(boxes) > 0 && check(boxes, e):
		return nil
	case len(boxes) > 0 && e.IsBoolean && s.asBrowser:
		return noYesOrNo(e)
	case len(buttons) == len(named) && keepsOwnValue(buttons, e):
		return nil
	case len(buttons) == len(named) && len(buttons) > 1 && s.asBrowser:
		return fault.Input("none of the buttons named %s has the value %.60q", e.Name, strings.Join(e.Values, ", "))
	case len(menus) == 1 && len(e.Files) == 0:
		// A hidden field beside a multiple select tells the site that none is chosen, so that one stays.
		if !has(menus[0].node, "multiple") {
			replace(named, nil)
		}
		return s.choose(menus[0], e)
	case len(menus) == len(named) && len(menus) == len(e.Values):
		return s.chooseEach(menus, e)
	case len(ofKind("file")) == len(named):
		e = asFiles(e)
	}
	replace(named, e.fields())
	return nil
}

func noYesOrNo(e Entry) error {
	return fault.Backend("no choice of the field %s says %s in a way that Weft knows; make its input a String", e.Name, e.Values[0])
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
		found := index.find(value, e.IsBoolean)
		truth, saysYesOrNo := notation.ReadBoolean(value)
		// Sent as text, a false would check the box on most sites.
		isBoolean := e.IsBoolean && saysYesOrNo || len(found) == 0 && (value == "true" || value == "false")
		switch {
		case isLoneBox && isBoolean:
			wanted[offered[0].value] = truth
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
		return e.isFalse() || e.isLeftBlank()
	}
	return e.IsBoolean || buttons[i].kind == "image" || slices.Equal(e.Values, []string{buttons[i].ownValue()})
}

// chooseEach gives each of several menus of one name its value.
func (s *formState) chooseEach(menus []*control, e Entry) error {
	for i, menu := range menus {
		if err := s.choose(menu, Entry{Name: e.Name, Values: e.Values[i : i+1], IsBoolean: e.IsBoolean}); err != nil {
			return err
		}
	}
	return nil
}

// choose selects the options that an entry asks for.
func (s *formState) choose(menu *control, e Entry) error {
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
		case e.IsBoolean && s.asBrowser:
			return noYesOrNo(e)
		case value != "" || !isMultiple:
			values = append(values, value)
		}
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
	if x.values[text] {
		return []string{text}
	}
	if truth, fits := notation.ReadBoolean(text); fits && isBoolean {
		return x.byTruth[truth]
	}
	return x.byLabel[collapse(text)]
}
