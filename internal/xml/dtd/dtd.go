// Package dtd applies a document type declaration to a file that is trusted.
//
// Package xmltree refuses entities, because it reads messages. A stylesheet may have them. So
// [Expand] rewrites such a file as one that needs no DTD: references are replaced, and defaults
// are written into the tags. It validates nothing, and leaves what is not well-formed for
// xmltree to find. declarations.go reads the DTD, and content.go rewrites the rest.
package dtd

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

// These bound what entities may stand for, all together, and how deeply they may refer to one another.
const (
	maxExpansion = 16 << 20
	maxNesting   = 64
)

// Read returns the file that the one at base names, and where it is.
type Read func(base, reference string) (location string, data []byte, err error)

// Document is a file with its DTD applied.
type Document struct {
	Text string
	// IDs has the name of each element's ID attribute, by the element's name. Both are as written.
	IDs map[string]string
	// Unparsed has the location of each entity that is not XML.
	Unparsed map[string]string

	original string
	splices  []splice
	external []region
}

// splice is a part of the original that has been replaced.
type splice struct{ start, end, originalStart, originalEnd int }

// region is a part of Text that has come from another file.
type region struct {
	start, end int
	location   string
}

// Expand takes a text whose line ends are normalised. Its error is an [*xmltree.SyntaxError].
func Expand(location, text string, read Read) (*Document, error) {
	d := &Document{Text: text, original: text}
	start := doctypeAt(text)
	if start < 0 {
		return d, nil
	}
	d.IDs = map[string]string{}
	d.Unparsed = map[string]string{}
	x := &expander{
		Document:   d,
		read:       read,
		general:    map[string]*entity{},
		parameters: map[string]*entity{},
		attributes: map[string][]attribute{},
		at:         start,
	}
	end := x.doctype(location, start)
	x.out.WriteString(text[:start])
	x.noteSplice(start, start, end)
	x.content(text, end)
	if x.err != nil {
		return nil, x.err
	}
	d.Text = x.out.String()
	return d, nil
}

// IDsOf is Expand for a text that xmltree has taken as it is. It reads no file, and gives only IDs.
func IDsOf(text string) *Document {
	d, err := Expand("", text, nil)
	if err != nil {
		return nil
	}
	return &Document{IDs: d.IDs}
}

// doctypeAt returns -1 if there is none.
func doctypeAt(text string) int {
	rest := text
	for {
		rest = strings.TrimLeft(rest, space)
		if strings.HasPrefix(rest, "<!DOCTYPE") {
			return len(text) - len(rest)
		}
		length := opaqueLength(rest)
		if length == 0 {
			return -1
		}
		rest = rest[length:]
	}
}

const space = " \t\r\n"

var opaqueMarkup = []struct{ start, end string }{{"<!--", "-->"}, {"<?", "?>"}, {"<![CDATA[", "]]>"}}

// opaqueLength returns the length of the comment, instruction or CDATA section that text starts with, or zero.
func opaqueLength(text string) int {
	for _, markup := range opaqueMarkup {
		if inside, is := strings.CutPrefix(text, markup.start); is {
			_, after, _ := strings.Cut(inside, markup.end)
			return len(text) - len(after)
		}
	}
	return 0
}

// Original returns where a place in Text is in the file. What an entity stands for is at its reference.
func (d *Document) Original(p xmltree.Position) xmltree.Position {
	if len(d.splices) == 0 {
		return p
	}
	offset := 0
	for range p.Line - 1 {
		offset += strings.IndexByte(d.Text[offset:], '\n') + 1
	}
	for range p.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.Text[offset:])
		offset += size
	}
	if i := sort.Search(len(d.splices), func(i int) bool { return d.splices[i].start > offset }); i > 0 {
		last := d.splices[i-1]
		if offset < last.end {
			offset = last.originalStart
		} else {
			offset += last.originalEnd - last.end
		}
	}
	return xmltree.PositionAt(d.original, offset)
}

// EntityAt returns the location of the other file that an offset in Text has come from, or "".
func (d *Document) EntityAt(offset int) string {
	// A region is listed after those inside it.
	if i := slices.IndexFunc(d.external, func(r region) bool { return r.start <= offset && offset < r.end }); i >= 0 {
		return d.external[i].location
	}
	return ""
}

// expander keeps its first error, after which it expands nothing.
type expander struct {
	*Document
	read                Read
	general, parameters map[string]*entity
	attributes          map[string][]attribute // by the element's name
	// unread is why a part of the DTD has been left out.
	unread error

	out      strings.Builder
	at       int // in the original, of what is being worked on
	nesting  int
	expanded int // bytes so far
	err      error
}

type entity struct {
	text string
	// system names the file that has the text, until that is read. location is of the file that
	// declares the entity, and then of its own.
	system, location string
	isExternal       bool
	isOpen           bool
}

func (x *expander) fail(format string, args ...any) {
	if x.err == nil {
		x.err = &xmltree.SyntaxError{Position: xmltree.PositionAt(x.original, x.at), Message: fmt.Sprintf(format, args...)}
	}
}

func (x *expander) spend(bytes int) {
	x.expanded += bytes
	if x.expanded > maxExpansion {
		x.fail("the entities stand for more than %d MiB", maxExpansion>>20)
	}
}

// noteSplice records that what has been written since start stands for a part of the original.
func (x *expander) noteSplice(start, originalStart, originalEnd int) {
	if x.nesting == 0 {
		x.splices = append(x.splices, splice{start: start, end: x.out.Len(), originalStart: originalStart, originalEnd: originalEnd})
	}
}

// within does some work on an entity's text, within the limits.
func (x *expander) within(name string, e *entity, work func()) {
	x.spend(len(name) + len(e.text))
	if e.isOpen {
		x.fail("the entity %s refers to itself", name)
	}
	if x.nesting == maxNesting {
		x.fail("entities nest more than %d deep", maxNesting)
	}
	if x.err != nil {
		return
	}
	e.isOpen = true
	x.nesting++
	work()
	x.nesting--
	e.isOpen = false
}

var errNoFiles = errors.New("no file is read for this document")

// load reads an external entity, the first time.
func (x *expander) load(e *entity) error {
	if e.system == "" {
		return nil
	}
	if x.read == nil {
		return errNoFiles
	}
	location, data, err := x.read(e.location, e.system)
	if err == nil {
		e.text, err = xmltree.Decode(data)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", e.system, err)
	}
	if strings.HasPrefix(e.text, "<?xml") && xmltree.NameLength(e.text[2:]) == len("xml") {
		e.text = e.text[opaqueLength(e.text):]
	}
	e.system = ""
	e.location = location
	return nil
}

// cutReference divides text, which starts with & or %, after a reference. The name is empty if it is none.
func cutReference(text string) (name, rest string) {
	end := 1 + strings.IndexFunc(text[1:], func(c rune) bool { return !xmltree.IsNameRune(c, false) && c != ':' && c != '#' })
	if end <= 1 || text[end] != ';' {
		return "", text[1:]
	}
	return text[1:end], text[end+1:]
}

// endOfMarkup returns the offset of the first of some characters outside quotes, or -1.
func endOfMarkup(text, ends string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case strings.IndexByte(ends, c) >= 0:
			return i
		case c == '"' || c == '\'':
			length := strings.IndexByte(text[i+1:], c)
			if length < 0 {
				return -1
			}
			i += length + 1
		}
	}
	return -1
}
