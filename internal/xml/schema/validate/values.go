package validate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// site is an element, by its number, or one of its attributes.
type site struct {
	element   int
	attribute string
}

func (s site) finding(value, rule string) Finding {
	return Finding{element: s.element, attribute: s.attribute, Rule: rule, Value: value, HasValue: true}
}

// typedValue is the value of an element or an attribute. The zero one is that of an element that has none.
type typedValue struct {
	simple.Value
	text    string
	isKnown bool
}

// read reports false if the text does not fit.
func (v *validator) read(at site, t *simple.Type, text string, scope *xmltree.Scope) (simple.Value, bool) {
	v.reader.Scope = scope
	v.reader.IDs = v.reader.IDs[:0]
	v.reader.IDRefs = v.reader.IDRefs[:0]
	value, err := v.reader.Read(t, text)
	if err == nil {
		return value, true
	}
	if broken, isBroken := errors.AsType[simple.Violation](err); isBroken {
		v.report(at.finding(text, string(broken)))
	} else {
		v.fail(err)
	}
	return value, false
}

// readValue is read for a value of the message, which may be an id, and may have to be a fixed one.
func (v *validator) readValue(at site, t *simple.Type, text string, scope *xmltree.Scope, fallback *schema.Default) typedValue {
	value, isValid := v.read(at, t, text, scope)
	if !isValid {
		return typedValue{}
	}
	v.noteIDs(at)
	if fallback != nil && fallback.IsFixed {
		reader := simple.Reader{Context: v.ctx, Scope: fallback.Scope}
		if fixed, err := reader.Read(t, fallback.Text); err != nil || fixed != value {
			v.report(at.finding(text, fmt.Sprintf("must be %.100q", fallback.Text)))
		}
	}
	return typedValue{Value: value, text: text, isKnown: true}
}

func (v *validator) checkAttributes(f *frame, given []xmltree.Attr) {
	declared := 0
	for i := range given {
		a := &given[i]
		if _, declares := xmltree.Declares(*a); declares {
			continue
		}
		at := site{element: f.number, attribute: a.Name.Local}
		use := findAttribute(f.t.Attributes, a)
		if use != nil {
			declared++
		} else {
			use = v.undeclaredAttribute(f, a, at)
		}
		if use != nil {
			value := v.readValue(at, use.Type.Text, a.Value, f.scope, use.Default)
			v.offerAttribute(a.NamespaceURI, a.Name.Local, value)
		}
	}
	if declared < len(f.t.Attributes) {
		v.checkAbsentAttributes(f, given)
	}
}

func findAttribute(declared []*schema.Attribute, a *xmltree.Attr) *schema.Attribute {
	for _, use := range declared {
		if use.Name.Local == a.Name.Local && use.Name.Namespace == a.NamespaceURI {
			return use
		}
	}
	return nil
}

// instanceAttributes are allowed on every element. The last two are never followed.
var instanceAttributes = []string{"type", "nil", "schemaLocation", "noNamespaceSchemaLocation"}

// untyped stands for an attribute that a wildcard has let in with no declaration.
var untyped = &schema.Attribute{Type: &schema.Type{Text: simple.Builtin("anySimpleType")}}

// undeclaredAttribute returns what to check one against that the element's type does not list, or nil.
func (v *validator) undeclaredAttribute(f *frame, a *xmltree.Attr, at site) *schema.Attribute {
	wildcard := f.t.AnyAttribute
	global := v.Set.Attribute(a.NamespaceURI, a.Name.Local)
	switch {
	case a.NamespaceURI == xmltree.NamespaceXSI && slices.Contains(instanceAttributes, a.Name.Local):
		return untyped
	case v.IsEncoded && isOfEncoding(a), v.IsHeader && envelope.IsNamespace(a.NamespaceURI), f.t.DataSet:
	case !wildcard.Allows(a.NamespaceURI):
		v.report(Finding{element: at.element, attribute: at.attribute, Rule: "is not allowed" + inNamespace(a.NamespaceURI)})
	case wildcard.Process == schema.Skip:
	case global != nil:
		v.fail(global.Type.Flaw())
		return global
	case wildcard.Process == schema.Strict:
		v.report(Finding{element: at.element, attribute: at.attribute, Rule: "is not declared" + inNamespace(a.NamespaceURI)})
	default:
		return untyped
	}
	return nil
}

func isOfEncoding(a *xmltree.Attr) bool {
	return schema.IsEncoding(a.NamespaceURI) || a.Name.Local == "encodingStyle" || a.NamespaceURI == "" && a.Name.Local == "id"
}

func (v *validator) checkAbsentAttributes(f *frame, given []xmltree.Attr) {
	for _, use := range f.t.Attributes {
		isThis := func(a xmltree.Attr) bool {
			return a.Name.Local == use.Name.Local && a.NamespaceURI == use.Name.Namespace
		}
		switch {
		case !use.Required && use.Default == nil, slices.ContainsFunc(given, isThis):
		case use.Required:
			v.report(Finding{element: f.number, attribute: use.Name.Local, Rule: "is missing"})
		default:
			at := site{element: f.number, attribute: use.Name.Local}
			value := v.readValue(at, use.Type.Text, use.Default.Text, use.Default.Scope, nil)
			v.offerAttribute(use.Name.Namespace, use.Name.Local, value)
		}
	}
}
