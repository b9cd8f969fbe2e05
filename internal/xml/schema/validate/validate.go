// Package validate holds XML to a schema.
//
// It goes through the XML once, with a frame for each open element, and builds no tree. Start
// reading at [Schema.Check], and then at validator.Start in elements.go. values.go checks text and attributes, and
// identity.go keys and ids. findings.go says what is wrong and where, and fault.go tells a client.
package validate

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Schema is what some XML must fit.
type Schema struct {
	Set *schema.Set
	// Content, unless nil, is the model that the elements at the top must follow together.
	// Otherwise there must be at least one, and each must be declared at the top level.
	Content *schema.Particle
	// IsEncoded allows what SOAP's encoding does: any element may be nil, and may name a type
	// of the sender's choosing. Names count without their namespaces.
	IsEncoded bool
	// IsHeader allows SOAP's own attributes, such as mustUnderstand.
	IsHeader bool
}

// maxFindings is where a check stops.
const maxFindings = 20

// errEnough ends the walk once there are that many.
var errEnough = errors.New("there are enough findings")

// Check returns what is wrong with the XML, in the order of the document. Its error means that
// there is no verdict, because ctx is done, the meter has refused, or the schema has a flaw.
func (s Schema) Check(ctx context.Context, xml xmltree.Fragment, meter xmltree.Meter) ([]Finding, error) {
	v := &validator{Schema: s, ctx: ctx, meter: meter, reader: simple.Reader{Context: ctx}}
	top := v.push()
	top.t = &schema.Type{Content: s.Content}
	if s.Content != nil {
		top.children.Start(s.Content)
	}
	err := xml.Walk(v)
	if err == nil {
		err = v.finish(top)
	}
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return locate(v.findings, xml)
}

// validator is an [xmltree.Visitor]. It keeps its first error, which ends the walk.
type validator struct {
	Schema
	ctx    context.Context
	meter  xmltree.Meter
	reader simple.Reader

	// frames has one for the XML as a whole, and then one for each open element. Those beyond its
	// length are kept to be used again.
	frames []*frame
	// elements counts those that have started.
	elements int
	// skipped is how many of the open elements are not being checked.
	skipped int

	identities
	findings []Finding
	err      error
}

// frame is what is known of an open element.
type frame struct {
	namespace, local string
	// number counts elements from 1, in the order of the document.
	number int
	scope  *xmltree.Scope

	// declaration is nil for an element that a lax wildcard has let in without one.
	declaration *schema.Element
	t           *schema.Type
	isNil       bool
	// item is for the children of an encoded array.
	item *schema.Element

	children schema.Matcher
	// isLost means that a child was out of place. One finding about their order is enough.
	isLost      bool
	hasChildren bool
	// text has the pieces of it, which comments may part.
	text []string

	// selections are the identities that have selected the element, and tables its keys.
	selections int
	tables     []*table
}

func (v *validator) push() *frame {
	depth := len(v.frames)
	v.frames = slices.Grow(v.frames, 1)[:depth+1]
	if v.frames[depth] == nil {
		v.frames[depth] = new(frame)
	}
	f := v.frames[depth]
	f.declaration = nil
	f.isNil = false
	f.isLost = false
	f.hasChildren = false
	f.text = f.text[:0]
	f.selections = 0
	f.tables = nil
	return f
}

func (v *validator) innermost() *frame { return v.frames[len(v.frames)-1] }

func (v *validator) fail(err error) {
	if v.err == nil {
		v.err = err
	}
}

// finish makes the checks that need all of the XML.
func (v *validator) finish(top *frame) error {
	if v.Content == nil && !top.hasChildren {
		v.report(Finding{Rule: "must have an element"})
	}
	v.endContent(top)
	v.checkIDRefs()
	return v.err
}
