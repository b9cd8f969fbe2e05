// Package simple has the simple types of XML Schema 1.0, which say what a text may be.
//
// A [Type] is one of the [Builtin] ones, a [List], a [Union], or a restriction of any of those by
// facets. [Reader.Read] checks a text against it and gives a [Value], which is equal for all the ways
// to write one value. Start reading there. facets.go has the restrictions, builtin.go the built-in
// types, and numbers.go, moments.go and durations.go how their values are written and ordered.
package simple

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Type never changes once it is made.
type Type struct {
	// Builtin is the name of the nearest built-in type. It is anySimpleType for a list or a union.
	Builtin string
	// Item is nil unless the type is a list.
	Item *Type
	// Options are the values of its enumeration, as the schema writes them.
	Options []string

	members    []*Type // of a union
	primitive  *primitive
	whitespace whitespace
	// isWritten, unless nil, is a built-in type's own rule for its text.
	isWritten func(string) bool
	facets
	// size is how many types one text may be tried against.
	size int
}

// List returns the type of texts that hold items, with spaces between them.
func List(item *Type) *Type {
	return &Type{Builtin: anySimpleType, Item: item, whitespace: collapse, size: item.size}
}

// maxMembers keeps unions of unions from multiplying the work on each text.
const maxMembers = 1000

// Union returns the type of texts that fit any of the members.
func Union(members []*Type) (*Type, error) {
	t := &Type{Builtin: anySimpleType, members: members}
	for _, member := range members {
		t.size += member.size
	}
	if len(members) == 0 || t.size > maxMembers {
		return Builtin(anySimpleType), fmt.Errorf("a union must have from 1 to %d members, with those of its own unions", maxMembers)
	}
	return t, nil
}

// HasPatterns reports whether one way to write a value may be valid, and another not.
func (t *Type) HasPatterns() bool { return len(t.patterns) > 0 }

// Violation is a rule that a text breaks. It reads on from the value, as in "must be at most 5".
type Violation string

func (v Violation) Error() string { return string(v) }

func violation(format string, args ...any) error { return Violation(fmt.Sprintf(format, args...)) }

// Reader checks texts. It is for one goroutine.
type Reader struct {
	// Context ends the matching of a long text.
	Context context.Context
	// Scope gives meaning to the prefix of a QName.
	Scope *xmltree.Scope
	// Read adds to these the values of type ID and IDREF.
	IDs, IDRefs []string
}

// Read returns the value of a text. Its error is a [Violation], unless the check could not be made.
func (r *Reader) Read(t *Type, text string) (v Value, err error) {
	text = t.whitespace.apply(text)
	switch {
	case t.members != nil:
		v, text, err = r.readUnion(t, text)
	case t.Item != nil:
		v, err = r.readList(t.Item, text)
	default:
		v, err = r.readAtom(t, text)
	}
	if err != nil {
		return v, err
	}
	return v, t.check(r.Context, v, text)
}

func (r *Reader) readAtom(t *Type, text string) (Value, error) {
	v, fits := t.primitive.parse(text, r.Scope)
	if !fits || t.isWritten != nil && !t.isWritten(text) {
		return v, violation("must be of type %s", t.Builtin)
	}
	v.primitive = t.primitive
	switch t.Builtin {
	case "ID":
		r.IDs = append(r.IDs, text)
	case "IDREF":
		r.IDRefs = append(r.IDRefs, text)
	case "ENTITY":
		return v, Violation("must name an unparsed entity, and a message cannot declare one")
	}
	return v, nil
}

func (r *Reader) readList(item *Type, text string) (Value, error) {
	list := Value{primitive: listOfValues}
	var keys []byte
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		v, err := r.Read(item, word)
		if broken, is := errors.AsType[Violation](err); is {
			return list, violation("has an item, number %d, that %s", list.number+1, broken)
		}
		if err == nil {
			err = r.Context.Err()
		}
		if err != nil {
			return list, err
		}
		keys = v.AppendKey(keys)
		list.number++
	}
	list.text = string(keys)
	return list, nil
}

// readUnion also returns the text as the member that fits has normalised it.
func (r *Reader) readUnion(t *Type, text string) (Value, string, error) {
	ids := r.IDs
	idRefs := r.IDRefs
	var rules []string
	for _, member := range t.members {
		v, err := r.Read(member, text)
		broken, isBroken := errors.AsType[Violation](err)
		if !isBroken {
			return v, member.whitespace.apply(text), err
		}
		rules = append(rules, string(broken))
		r.IDs = ids
		r.IDRefs = idRefs
	}
	return Value{}, text, Violation(some(rules, ", or "))
}

// some joins the first few of a list, for a message.
func some(texts []string, separator string) string {
	const shown = 12
	if len(texts) <= shown {
		return strings.Join(texts, separator)
	}
	return fmt.Sprintf("%s%s%d more", strings.Join(texts[:shown], separator), separator, len(texts)-shown)
}

// whitespace is what a type does to the white space of a text before it looks at it.
type whitespace uint8

const (
	preserve whitespace = iota
	replace
	collapse
)

func isSpace(r rune) bool { return r == ' ' || r == '\n' || r == '\t' || r == '\r' }

var toSpaces = strings.NewReplacer("\n", " ", "\t", " ", "\r", " ")

func (w whitespace) apply(text string) string {
	if w == preserve || !hasSpace(text) {
		return text
	}
	if w == replace {
		return toSpaces.Replace(text)
	}
	var collapsed strings.Builder
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		if collapsed.Len() > 0 {
			collapsed.WriteByte(' ')
		}
		collapsed.WriteString(word)
	}
	return collapsed.String()
}

// hasSpace relies on XML having no other characters as low as the space.
func hasSpace(text string) bool {
	for i := range len(text) {
		if text[i] <= ' ' {
			return true
		}
	}
	return false
}
