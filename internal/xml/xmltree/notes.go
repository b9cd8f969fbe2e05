package xmltree

import (
	"iter"
	"slices"
)

// notePrefix is one that XML forbids a document to declare.
const notePrefix = "xmlns"

// aboutContent marks, in the place of its namespace, a note that stays with an element's children.
const aboutContent = "content"

// Notes say what another format knew of an element and XML cannot, such as that it was a number
// in JSON. They go wherever the element is shared or copied, and are never written.
//
// A node has no field to spare, so each note is kept as a namespace declaration. Whatever
// reads attributes skips those already.
type Notes struct{ attrs []Attr }

// OfElement returns the notes with one more, which is about an element itself.
func (notes Notes) OfElement(text string) Notes { return notes.with(declaration(notePrefix, text)) }

// OfContent returns the notes with one more, which is about what is inside an element or a
// fragment. It is passed on when that content is taken out, or put into another element.
func (notes Notes) OfContent(text string) Notes {
	a := declaration(notePrefix, text)
	a.NamespaceURI = aboutContent
	return notes.with(a)
}

func (notes Notes) with(a Attr) Notes { return Notes{append(slices.Clip(notes.attrs), a)} }

// All yields the text of each note.
func (notes Notes) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, a := range notes.attrs {
			if isNote(a) && !yield(a.Value) {
				return
			}
		}
	}
}

// Has reports whether a note has that text.
func (notes Notes) Has(text string) bool {
	return slices.ContainsFunc(notes.attrs, func(a Attr) bool { return isNote(a) && a.Value == text })
}

func isNote(a Attr) bool { return a.Name.Local == notePrefix && a.Name.Space == "xmlns" }

// NotesOf returns those of an element.
func NotesOf(n *Node) Notes { return Notes{n.Attr} }

// contentNotes returns those of an element that its children take along.
func contentNotes(n *Node) (notes []Attr) {
	for _, a := range n.Attr {
		if a.NamespaceURI == aboutContent && isNote(a) {
			notes = append(notes, a)
		}
	}
	return slices.Clip(notes)
}

// Notes returns those about the fragment as a whole.
func (f Fragment) Notes() Notes {
	if f.list == nil {
		return Notes{}
	}
	return Notes{f.list.notes}
}

// Note adds notes to the open element, or to the fragment if none is open.
func (b *Builder) Note(notes Notes) {
	if len(notes.attrs) == 0 {
		return
	}
	to := &b.notes
	if b.open != nil {
		to = &b.open.Attr
	}
	// Many elements have the same notes and nothing else, and can share them at no cost.
	if len(*to) == 0 {
		*to = slices.Clip(notes.attrs)
		return
	}
	for _, a := range notes.attrs {
		// A loop may put many like fragments into one element.
		if !slices.Contains((*to)[max(0, len(*to)-fewAttributes):], a) {
			b.spend(attrSize)
			*to = append(*to, a)
		}
	}
}

// CopyNotes gives the open element those of another.
func (b *Builder) CopyNotes(original *Node) {
	for _, a := range original.Attr {
		if isNote(a) {
			b.spend(attrSize)
			b.open.Attr = append(b.open.Attr, a)
		}
	}
}

// DropNotes removes them from a tree that nothing else shares.
func DropNotes(n *Node) {
	n.Attr = slices.DeleteFunc(n.Attr, isNote)
	for child := range Children(n) {
		DropNotes(child)
	}
}
