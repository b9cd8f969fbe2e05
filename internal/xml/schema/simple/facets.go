package simple

import (
	"context"
	"fmt"

	"github.com/weft/weft/internal/xml/schema/pattern"
)

// facets are those of a type and of all that it restricts. A nil limit is none.
type facets struct {
	minLength                              int
	maxLength, totalDigits, fractionDigits *int
	bounds                                 []bound
	// patterns has a list for each restriction. A text must match one in every list.
	patterns    [][]*pattern.Pattern
	enumeration map[Value]bool
}

// bound is a facet such as minInclusive.
type bound struct {
	relation
	value   Value
	written string
}

// relation is how a value must stand to a bound.
type relation struct {
	// order is 1 if it must be larger, and -1 if smaller.
	order       int
	isInclusive bool
	words       string
}

var relations = map[string]relation{
	"minInclusive": {order: 1, isInclusive: true, words: "at least"},
	"minExclusive": {order: 1, words: "more than"},
	"maxInclusive": {order: -1, isInclusive: true, words: "at most"},
	"maxExclusive": {order: -1, words: "less than"},
}

// check holds a value, and the text that it was read from, to the type's facets.
func (t *Type) check(ctx context.Context, v Value, text string) error {
	for _, alternatives := range t.patterns {
		if err := checkPatterns(ctx, alternatives, text); err != nil {
			return err
		}
	}
	if t.enumeration != nil && !t.enumeration[v] {
		return violation("must be one of %s", some(t.Options, ", "))
	}
	for i := range t.bounds {
		b := &t.bounds[i]
		order, isKnown := v.primitive.compare(v, b.value)
		holds := order == b.order || order == 0 && b.isInclusive
		if !isKnown || !holds {
			return violation("must be %s %s", b.words, b.written)
		}
	}
	if err := t.checkLength(v); err != nil {
		return err
	}
	return t.checkDigits(v)
}

func checkPatterns(ctx context.Context, alternatives []*pattern.Pattern, text string) error {
	for _, p := range alternatives {
		matches, err := p.Matches(ctx, text)
		if matches || err != nil {
			return err
		}
	}
	var written []string
	for _, p := range alternatives {
		written = append(written, fmt.Sprintf("%.200s", p))
	}
	return violation("must match the pattern %s", some(written, " or "))
}

func (f *facets) checkLength(v Value) error {
	if f.minLength == 0 && f.maxLength == nil || v.primitive.length == nil {
		return nil
	}
	length := v.primitive.length(v)
	isLong := f.maxLength != nil && length > *f.maxLength
	switch {
	case length >= f.minLength && !isLong:
		return nil
	case f.maxLength != nil && *f.maxLength == f.minLength:
		return violation("must have exactly %d %s", f.minLength, v.primitive.unit)
	case isLong:
		return violation("must have at most %d %s", *f.maxLength, v.primitive.unit)
	}
	return violation("must have at least %d %s", f.minLength, v.primitive.unit)
}

func (f *facets) checkDigits(v Value) error {
	if f.totalDigits == nil && f.fractionDigits == nil {
		return nil
	}
	whole, fraction := v.digits()
	if f.totalDigits != nil && whole+fraction > *f.totalDigits {
		return violation("must have at most %d digits", *f.totalDigits)
	}
	if f.fractionDigits != nil && fraction > *f.fractionDigits {
		return violation("must have at most %d digits after the point", *f.fractionDigits)
	}
	return nil
}
