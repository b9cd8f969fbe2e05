// Package xslt runs XSLT 1.0 stylesheets, on package xpath's evaluator and xmltree's builder.
//
// [Compile] reads a stylesheet with all that it imports (modules.go), and turns each template
// into a block of instructions, with every name resolved and every variable in a numbered slot.
// A [Stylesheet] then serves any number of goroutines. [Stylesheet.Transform] makes a run, which
// holds all that changes: the frames of the templates, the indexes and the result.
//
// Start reading at compile.go and at run.call in calls.go. Every element of the language is
// listed in elements.go, and syntax.go reads their attributes and children. rules.go finds the
// template for a node, result.go keeps the result's namespaces right, and memory.go charges a run
// for what it holds at any one time.
// Package output writes a result, and package exslt has the EXSLT functions that need no stylesheet.
package xslt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/dtd"
	"github.com/weft/weft/internal/xml/numberformat"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt/output"
)

const namespaceXSLT = "http://www.w3.org/1999/XSL/Transform"

// Stylesheet is a compiled one.
type Stylesheet struct {
	// Warnings are about what would fail only if it ran.
	Warnings []error

	path           string
	spanName       string
	spanAttributes trace.SpanStartOption
	start          *mode // the default one
	globals        []*global
	globalSlots    map[name]int
	keys           map[name]*key
	decimalFormats map[name]numberformat.Symbols
	space          spaceRules
	format         output.Format
	library        library
}

// name is an expanded one. Its Prefix is empty.
type name = xmltree.Name

// Compile reads the stylesheet at a path. Each line of its error reads "path:line:column: cause".
func Compile(path string, data []byte, files Files) (*Stylesheet, error) {
	s := &Stylesheet{
		path:           path,
		spanName:       "transform " + filepath.Base(path),
		spanAttributes: trace.WithAttributes(source.Start(path).Attributes()...),
		globalSlots:    map[name]int{},
		keys:           map[name]*key{},
		decimalFormats: map[name]numberformat.Symbols{},
	}
	if err := compile(s, data, files); err != nil {
		return nil, err
	}
	return s, nil
}

// Params lists those that can be given from outside.
func (s *Stylesheet) Params() (names []xmltree.Name) {
	for _, g := range s.globals {
		if g.isParam {
			names = append(names, g.name)
		}
	}
	return names
}

// NoParam returns the error for a name that is not among Params.
func (s *Stylesheet) NoParam(local string) error {
	declared := map[name]bool{}
	for _, n := range s.Params() {
		declared[n] = true
	}
	return fmt.Errorf("%s has no param %s%s", filepath.Base(s.path), local, hint(name{Local: local}, declared))
}

// Input is what one transformation works on.
type Input struct {
	// Children are those of the source document's root.
	Children xmltree.Fragment
	// Path and DTD are those of a source that is a file.
	Path string
	DTD  *dtd.Document
	// Params are by their names without a prefix. Nodes must be good until the run ends.
	Params map[xmltree.Name]xpath.Value
	// OnMessage is given each message and warning. If it is nil, they are logged.
	OnMessage func(text string)
	// WasGiven, unless nil, reports whether a text has come from the client.
	WasGiven func(text string) bool
}

// Transform runs within the limits of the request that ctx belongs to, and in a span of its own.
func (s *Stylesheet) Transform(ctx context.Context, in Input) (result Result, err error) {
	ctx, span := tracing.Start(ctx, s.spanName, s.spanAttributes)
	defer func() { tracing.End(ctx, span, err) }()
	if err := in.Children.Pin(); err != nil {
		return Result{}, err
	}
	defer in.Children.Unpin()

	recorder := request.From(ctx).Recorder
	recorder.Input(ctx, in.Children)
	r := newRun(ctx, s, in)
	defer r.close()
	result, err = r.transform()
	if err != nil {
		return Result{}, s.fault(err)
	}
	recorder.Output(ctx, result.tree)
	return result, nil
}

// fault keeps the status of a limit that was passed, and says where that happened.
func (s *Stylesheet) fault(err error) error {
	f := fault.From(err)
	where := filepath.Base(s.path)
	if located, is := errors.AsType[*failure](err); is {
		where = located.where()
		f = fault.From(located.cause)
	}
	f.Message = where + ": " + f.Message
	return f
}
