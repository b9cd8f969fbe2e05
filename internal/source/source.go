// Package source reports what is wrong in a definition file, and where.
//
// A language's compiler calls [Open], walks the file's Root, and notes each mistake
// with [File.Errorf] or [File.ValueErrorf]. Methods such as [File.Choice] and
// [File.Duration] read the usual kinds of attribute, and note their own mistakes.
// Nothing stops at a mistake: at the end, [File.Err] returns them all, each with its
// [Place], as path:line:column. Start reading at [File].
package source

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/weft/weft/internal/xml/dtd"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Name returns the name that a file gives to what it defines.
func Name(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// Place is a position in a file.
type Place struct {
	Path string
	xmltree.Position
}

// Start returns the first position of a file.
func Start(path string) Place {
	return Place{Path: path, Position: xmltree.Position{Line: 1, Column: 1}}
}

func (p Place) String() string { return fmt.Sprintf("%s:%d:%d", p.Path, p.Line, p.Column) }

// Errorf returns a problem at p.
func (p Place) Errorf(format string, args ...any) *Problem {
	return &Problem{Place: p, Message: fmt.Sprintf(format, args...)}
}

// Attributes returns p as attributes of a span.
func (p Place) Attributes() []attribute.KeyValue {
	if p.Path == "" {
		return nil
	}
	return []attribute.KeyValue{
		attribute.String("code.file.path", p.Path),
		attribute.Int("code.line.number", p.Line),
	}
}

// Problem is one mistake in a file.
type Problem struct {
	Place
	Message string
}

func (p *Problem) Error() string { return p.String() + ": " + p.Message }

// UnknownService is a call of a service that does not exist.
type UnknownService struct {
	Place
	Name string
	// Hint is filled in by whoever knows the names that do exist.
	Hint string
}

func (u *UnknownService) Error() string {
	return u.Errorf("unknown service %s%s", u.Name, u.Hint).Error()
}

// maxProblems keeps a file that is all wrong from flooding the log.
const maxProblems = 50

// File is an XML definition being read. It gathers problems, so that an author
// sees them all at once.
type File struct {
	Path string
	Root *xmltree.Node
	// DTD is nil unless the file was opened with [OpenWithDTD].
	DTD *dtd.Document

	document *xmltree.Document
	problems []*Problem
}

// Open parses a file's bytes.
func Open(path string, data []byte) (*File, error) {
	// The tree shares the bytes that it is parsed from, and the caller may reuse these.
	document, err := xmltree.Parse(slices.Clone(data), "", xmltree.Limits{})
	f := &File{Path: path}
	if err != nil {
		return nil, f.unreadable(err)
	}
	f.document = document
	f.Root = document.Root
	return f, nil
}

// OpenWithDTD is Open for a file that may declare entities. It keeps data.
func OpenWithDTD(path string, data []byte, read dtd.Read) (*File, error) {
	f := &File{Path: path}
	text, err := xmltree.Decode(data)
	if err == nil {
		f.DTD, err = dtd.Expand(path, text, read)
	}
	if err == nil {
		f.document, err = xmltree.ParseString(f.DTD.Text, xmltree.Limits{})
	}
	if err != nil {
		return nil, f.unreadable(err)
	}
	f.Root = f.document.Root
	return f, nil
}

func (f *File) unreadable(err error) *Problem {
	if syntax, is := errors.AsType[*xmltree.SyntaxError](err); is {
		return f.placeOf(syntax.Position).Errorf("%s", syntax.Message)
	}
	return Start(f.Path).Errorf("%v", err)
}

func (f *File) placeOf(p xmltree.Position) Place {
	if f.DTD != nil {
		p = f.DTD.Original(p)
	}
	return Place{Path: f.Path, Position: p}
}

// Place returns where a node starts.
func (f *File) Place(n *xmltree.Node) Place {
	return f.placeOf(f.document.Position(n))
}

// Errorf notes a problem with a node.
func (f *File) Errorf(n *xmltree.Node, format string, args ...any) {
	if len(f.problems) < maxProblems {
		f.problems = append(f.problems, f.Place(n).Errorf(format, args...))
	}
}

// Err returns the problems noted, in the file's order, or nil.
func (f *File) Err() error {
	slices.SortStableFunc(f.problems, func(a, b *Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	var all []error
	for i, p := range f.problems {
		// A part of the file that is read twice has its problems noted twice.
		if i == 0 || *p != *f.problems[i-1] {
			all = append(all, p)
		}
	}
	return errors.Join(all...)
}
