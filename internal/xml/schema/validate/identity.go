package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/schema"
)

// identities is the state of the uniques, keys, keyrefs and ids.
type identities struct {
	// open has a table for each identity of each open element, and selected the open elements that
	// those have selected. Both have the outermost first.
	open     []*table
	selected []selection

	ids    map[string]bool
	idRefs []mention
	key    []byte // for making keys in
}

// table is the keys of one identity within one element.
type table struct {
	*schema.Identity
	// depth is that of the element.
	depth int
	keys  map[string]origin
	// mentions are those of a keyref, which are looked up when the element ends.
	mentions []mention
}

// origin says where a table has a key from.
type origin uint8

const (
	own origin = iota + 1
	// A key or a unique also has the keys of the same identity further in, for a keyref to find,
	// unless several elements have the same one.
	inherited
	contested
)

// mention is a value that must be found elsewhere.
type mention struct {
	site
	key, text string
}

// selection is an element that an identity is about, with the values that its fields have found so far.
type selection struct {
	table  *table
	depth  int
	fields []field
}

type field struct {
	typedValue
	matches int
	// problem, unless empty, is a rule that its element breaks.
	problem string
	// name is that of its element or attribute, to tell whether the value is a secret.
	name string
}

// entrySize is about what a key costs beside its bytes.
const entrySize = 96

// reaches reports whether the steps of a path lead from the element at some depth to the innermost one.
func (v *validator) reaches(path schema.Path, depth int) bool {
	below := v.frames[depth+1:]
	extra := len(below) - len(path.Steps)
	if extra < 0 || extra > 0 && !path.AnyDepth {
		return false
	}
	for i, step := range path.Steps {
		if f := below[extra+i]; !step.Matches(f.namespace, f.local) {
			return false
		}
	}
	return true
}

// startIdentities opens the tables of a new element, and sees which tables select it.
func (v *validator) startIdentities(f *frame) {
	depth := len(v.frames) - 1
	if f.declaration != nil {
		for _, identity := range f.declaration.Identities {
			f.tables = append(f.tables, &table{Identity: identity, depth: depth, keys: map[string]origin{}})
		}
		v.open = append(v.open, f.tables...)
	}
	for _, t := range v.open {
		if !slices.ContainsFunc(t.Selector, func(path schema.Path) bool { return v.reaches(path, t.depth) }) {
			continue
		}
		// The fields of a selection that has ended are used again.
		v.selected = slices.Grow(v.selected, 1)[:len(v.selected)+1]
		s := &v.selected[len(v.selected)-1]
		*s = selection{table: t, depth: depth, fields: append(s.fields[:0], make([]field, len(t.Fields))...)}
		f.selections++
	}
}

// offer gives a value to each field that has a path to it. The test says whether a path has the right end.
func (v *validator) offer(value field, hasRightEnd func(schema.Path) bool) {
	for _, s := range v.selected {
		for i, paths := range s.table.Fields {
			if slices.ContainsFunc(paths, func(path schema.Path) bool { return hasRightEnd(path) && v.reaches(path, s.depth) }) {
				value.matches = s.fields[i].matches + 1
				s.fields[i] = value
			}
		}
	}
}

func (v *validator) offerAttribute(namespace, local string, value typedValue) {
	v.offer(field{typedValue: value, name: local}, func(path schema.Path) bool {
		return path.Attribute != nil && path.Attribute.Matches(namespace, local)
	})
}

// endIdentities offers the value of an element that is ending, and closes its selections and tables.
func (v *validator) endIdentities(f *frame, value typedValue) {
	if len(v.selected) > 0 {
		v.offer(fieldOf(f, value), func(path schema.Path) bool { return path.Attribute == nil })
	}
	remaining := len(v.selected) - f.selections
	for _, s := range v.selected[remaining:] {
		v.addKey(s, site{element: f.number})
	}
	v.selected = v.selected[:remaining]
	if len(f.tables) > 0 {
		v.closeTables(f)
	}
}

const isNil = "that is nil"

func fieldOf(f *frame, value typedValue) field {
	found := field{typedValue: value, name: f.local}
	switch {
	case f.isNil:
		found.problem = isNil
	case f.t.Text == nil:
		found.problem = "whose type is not simple"
	}
	return found
}

// addKey puts the values of a selected element into its table.
func (v *validator) addKey(s selection, at site) {
	t := s.table
	v.key = v.key[:0]
	for _, found := range s.fields {
		if problem := t.problemWith(found); problem != "" {
			v.report(Finding{element: at.element, Rule: fmt.Sprintf("has %s for the %s %s", problem, t.Kind, t.Name)})
			return
		}
		if !found.isKnown {
			return
		}
		v.key = found.AppendKey(v.key)
	}
	v.fail(v.meter.Spend(entrySize + len(v.key)))

	if t.Refers != nil {
		t.mentions = append(t.mentions, mention{site: at, key: string(v.key), text: s.text()})
		return
	}
	if t.keys[string(v.key)] == own {
		v.report(at.finding(s.text(), fmt.Sprintf("is given twice, against the %s %s", t.Kind, t.Name)))
	}
	t.keys[string(v.key)] = own
}

func (t *table) problemWith(found field) string {
	isKey := t.Kind == "key"
	switch {
	case found.matches > 1:
		return "several values of one field"
	case found.matches == 0 && isKey:
		return "no value"
	case found.problem != "" && (isKey || found.problem != isNil):
		return "a field " + found.problem
	}
	return ""
}

// text returns the values of the fields, for a finding.
func (s selection) text() string {
	var texts []string
	for _, found := range s.fields {
		if secrets.IsNamedLikeOne(found.name) {
			found.text = secrets.Masked
		}
		texts = append(texts, found.text)
	}
	return strings.Join(texts, ", ")
}

// closeTables looks up the keyrefs of an element that is ending, and hands its keys to its parent
// if a keyref further out may want them.
func (v *validator) closeTables(f *frame) {
	depth := len(v.frames) - 1
	v.open = slices.DeleteFunc(v.open, func(t *table) bool { return t.depth == depth })
	for _, t := range f.tables {
		if t.Refers != nil {
			v.checkMentions(t, f.tableOf(t.Refers))
		}
	}
	for _, t := range f.tables {
		if slices.ContainsFunc(v.open, func(outer *table) bool { return outer.Refers == t.Identity }) {
			v.frames[depth-1].tableOf(t.Identity).inherit(t)
		}
	}
}

// tableOf adds an empty one if the element has none.
func (f *frame) tableOf(identity *schema.Identity) *table {
	for _, t := range f.tables {
		if t.Identity == identity {
			return t
		}
	}
	t := &table{Identity: identity, keys: map[string]origin{}}
	f.tables = append(f.tables, t)
	return t
}

func (t *table) inherit(inner *table) {
	for key, from := range inner.keys {
		switch {
		case from == contested:
		case t.keys[key] == 0:
			t.keys[key] = inherited
		case t.keys[key] == inherited:
			t.keys[key] = contested
		}
	}
}

func (v *validator) checkMentions(keyref, target *table) {
	for _, m := range keyref.mentions {
		if from := target.keys[m.key]; from != own && from != inherited {
			v.report(m.finding(m.text, fmt.Sprintf("must be a value of the %s %s, for the keyref %s", target.Kind, target.Name, keyref.Name)))
		}
	}
}

// noteIDs takes those that the latest value has held.
func (v *validator) noteIDs(at site) {
	for _, id := range v.reader.IDs {
		if v.ids[id] {
			v.report(at.finding(id, "is an ID that is given twice"))
		}
		if v.ids == nil {
			v.ids = map[string]bool{}
		}
		v.ids[id] = true
		v.fail(v.meter.Spend(entrySize))
	}
	for _, id := range v.reader.IDRefs {
		if !v.ids[id] {
			v.idRefs = append(v.idRefs, mention{site: at, key: id})
			v.fail(v.meter.Spend(entrySize))
		}
	}
}

func (v *validator) checkIDRefs() {
	for _, m := range v.idRefs {
		if !v.ids[m.key] {
			v.report(m.finding(m.key, "must be the ID of an element"))
		}
	}
}
