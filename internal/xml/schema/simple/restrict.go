package simple

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/xml/schema/pattern"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Restriction makes a type from another, one facet at a time.
type Restriction struct {
	base, made *Type
	// These are whether the restriction has facets of those kinds yet.
	hasPatterns, hasEnumeration bool
}

// Restrict starts a restriction of t.
func (t *Type) Restrict() *Restriction {
	made := *t
	made.bounds = slices.Clone(t.bounds)
	made.patterns = slices.Clip(t.patterns)
	return &Restriction{base: t, made: &made}
}

// Type returns the result, after which nothing more may be added.
func (r *Restriction) Type() *Type { return r.made }

// Add takes any facet but a pattern, by its element's name. The scope is that of the element.
func (r *Restriction) Add(facet, value string, scope *xmltree.Scope) error {
	if relation, isBound := relations[facet]; isBound {
		return r.addBound(relation, xmltree.TrimSpace(value))
	}
	switch facet {
	case "enumeration":
		return r.addOption(value, scope)
	case "whiteSpace":
		return r.setWhitespace(xmltree.TrimSpace(value))
	}
	return r.addLimit(facet, value)
}

// AddPattern takes one of those that a text may match.
func (r *Restriction) AddPattern(p *pattern.Pattern) {
	t := r.made
	if !r.hasPatterns {
		r.hasPatterns = true
		t.patterns = append(t.patterns, nil)
	}
	own := &t.patterns[len(t.patterns)-1]
	*own = append(*own, p)
}

func (r *Restriction) addOption(text string, scope *xmltree.Scope) error {
	t := r.made
	if !r.hasEnumeration {
		r.hasEnumeration = true
		t.Options = nil
		t.enumeration = map[Value]bool{}
	}
	t.Options = append(t.Options, text)

	// A text is held to the patterns anyway, and trying them here would compile them all at load.
	base := *r.base
	base.patterns = nil
	reader := Reader{Context: context.Background(), Scope: scope}
	v, err := reader.Read(&base, text)
	if err != nil {
		return fmt.Errorf("it %w", err)
	}
	t.enumeration[v] = true
	return nil
}

func (r *Restriction) addBound(relation relation, text string) error {
	t := r.made
	if t.primitive == nil || t.primitive.compare == nil {
		return errors.New("the type's values have no order")
	}
	v, fits := t.primitive.parse(text, nil)
	if !fits {
		return fmt.Errorf("it must be of type %s", t.Builtin)
	}
	// The narrower bound goes first, as it is the one to tell of.
	t.bounds = slices.Insert(t.bounds, 0, bound{relation: relation, value: v, written: text})
	if len(t.bounds) > maxBounds {
		t.bounds = t.bounds[:maxBounds]
		return fmt.Errorf("a type may have at most %d bounds, with those of its bases", maxBounds)
	}
	return nil
}

const maxBounds = 100

func (r *Restriction) setWhitespace(name string) error {
	i := slices.Index([]string{preserve: "preserve", replace: "replace", collapse: "collapse"}, name)
	if i < 0 {
		return errors.New("it must be preserve, replace or collapse")
	}
	r.made.whitespace = max(r.made.whitespace, whitespace(i))
	return nil
}

// addLimit takes the facets whose value is a count.
func (r *Restriction) addLimit(facet, text string) error {
	n, isCount := Count(text)
	if !isCount {
		return errors.New("it must be a whole number from 0 up")
	}
	t := r.made
	// The standard lets a QName have these facets, and gives them no effect.
	hasLength := t.Item != nil || t.primitive != nil && (t.primitive.length != nil || t.Builtin == "QName" || t.Builtin == "NOTATION")
	hasDigits := t.primitive == Builtin("decimal").primitive
	switch {
	case facet == "length" && hasLength:
		t.minLength = n
		t.maxLength = &n
	case facet == "minLength" && hasLength:
		t.minLength = max(t.minLength, n)
	case facet == "maxLength" && hasLength:
		t.maxLength = narrower(t.maxLength, n)
	case facet == "totalDigits" && hasDigits:
		t.totalDigits = narrower(t.totalDigits, n)
	case facet == "fractionDigits" && hasDigits:
		t.fractionDigits = narrower(t.fractionDigits, n)
	default:
		return fmt.Errorf("a type that is derived from %s cannot have it", t.Builtin)
	}
	return nil
}

func narrower(limit *int, n int) *int {
	if limit != nil && *limit < n {
		return limit
	}
	return &n
}

// Count reads a nonNegativeInteger. One that an int cannot hold comes out as the largest int.
func Count(text string) (n int, isCount bool) {
	n, err := strconv.Atoi(xmltree.TrimSpace(text))
	return n, n >= 0 && (err == nil || errors.Is(err, strconv.ErrRange))
}
