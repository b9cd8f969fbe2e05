package jsonxml

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// These are the notes on elements that came from JSON. They are all that XML loses of it.
const (
	noteInList  = "in list"
	noteLiteral = "literal"
	noteArray   = "array"
	noteObject  = "object"
	// noteEmptyLists is followed by the names of the members that have left no element.
	noteEmptyLists = "empty lists "
)

// sharedNotes are made once, so that a note costs an element nothing. They are by the note on its content.
var sharedNotes = func() map[string]struct{ alone, inList xmltree.Notes } {
	all := map[string]struct{ alone, inList xmltree.Notes }{}
	for _, content := range []string{"", noteLiteral, noteArray, noteObject} {
		var pair struct{ alone, inList xmltree.Notes }
		if content != "" {
			pair.alone = pair.alone.OfContent(content)
		}
		pair.inList = pair.alone.OfElement(noteInList)
		all[content] = pair
	}
	return all
}()

func (v Value) notes(isInList bool) xmltree.Notes {
	content := ""
	switch {
	case v.IsLiteral:
		content = noteLiteral
	case v.Kind == Array:
		content = noteArray
	case v.Kind == Object:
		content = noteObject
	}
	if isInList {
		return sharedNotes[content].inList
	}
	return sharedNotes[content].alone
}

// writeKept writes content as the array or literal that it was, and reports false if it was neither.
// A script may have added to it since, so the notes alone do not decide.
func (w *writer) writeKept(notes xmltree.Notes, nodes []*xmltree.Node) bool {
	isNoItem := func(n *xmltree.Node) bool { return !xmltree.IsElement(n) || n.Data != "item" }
	switch {
	case notes.Has(noteArray) && !notes.Has(noteObject) && !slices.ContainsFunc(nodes, isNoItem):
		w.list(nodes, nil)
		return true
	case notes.Has(noteLiteral) && len(nodes) == 1 && xmltree.IsText(nodes[0]) && isLiteral(nodes[0].Data):
		w.out.WriteString(nodes[0].Data)
		return true
	}
	return false
}

func isLiteral(text string) bool {
	return !strings.ContainsAny(text, "\"[{ \t\r\n") && json.Valid([]byte(text))
}

// EmptyLists returns the notes that make an object of just the members that were empty arrays.
func EmptyLists(notes xmltree.Notes) (found xmltree.Notes) {
	for note := range notes.All() {
		if strings.HasPrefix(note, noteEmptyLists) {
			found = found.OfContent(noteObject).OfContent(note)
		}
	}
	return found
}

// NamesOfEmptyLists returns those that the elements of such members would have had.
func NamesOfEmptyLists(notes xmltree.Notes) (names []string) {
	for note := range notes.All() {
		if list, is := strings.CutPrefix(note, noteEmptyLists); is {
			names = slices.AppendSeq(names, strings.FieldsSeq(list))
		}
	}
	return names
}

// emptyLists writes those members, unless something else has taken their keys.
func (w *writer) emptyLists(notes xmltree.Notes, written []member) {
	names := NamesOfEmptyLists(notes)
	if len(names) == 0 {
		return
	}
	taken := map[string]bool{}
	for _, m := range written {
		taken[m.name] = true
	}
	for _, name := range names {
		if !taken[name] {
			taken[name] = true
			w.key(KeyOf(name))
			w.out.WriteString("[]")
		}
	}
}

// NotesFor returns those of a simple value, for an element whose type a signature has given.
func NotesFor(isLiteral, isInList bool) xmltree.Notes {
	return Value{Kind: Scalar, IsLiteral: isLiteral}.notes(isInList)
}

// WasArray reports whether the content of an element came from an array.
func WasArray(n *xmltree.Node) bool { return xmltree.NotesOf(n).Has(noteArray) }

// WasObject reports whether the content of an element came from an object.
func WasObject(n *xmltree.Node) bool { return xmltree.NotesOf(n).Has(noteObject) }

// WasLiteral reports whether the text of an element came from a number or a boolean.
func WasLiteral(n *xmltree.Node) bool { return xmltree.NotesOf(n).Has(noteLiteral) }

// WasInList reports whether an element came from an item of an array.
func WasInList(n *xmltree.Node) bool { return xmltree.NotesOf(n).Has(noteInList) }
