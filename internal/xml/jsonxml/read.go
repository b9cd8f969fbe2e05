// Package jsonxml converts between JSON and XML contents.
package jsonxml

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds. Numbers, strings and booleans are all scalars, kept as written.
const (
	Null Kind = iota
	Scalar
	Array
	Object
)

// Value is a JSON value that keeps the order and the repeats of its members.
type Value struct {
	Key   string // in its object
	Kind  Kind
	Text  string
	Parts []Value
}

// valueSize is about what a Value costs.
const valueSize = 64

// Decode reads one JSON value.
func Decode(text string, limits xmltree.Limits) (Value, error) {
	if !utf8.ValidString(text) {
		return Value{}, errors.New("it is not valid UTF-8")
	}
	d := decoder{json.NewDecoder(strings.NewReader(text)), limits.OrDefault()}
	d.UseNumber()
	v, err := d.value(0)
	if errors.Is(err, io.EOF) {
		return v, io.ErrUnexpectedEOF
	}
	if err == nil && xmltree.TrimSpace(text[d.InputOffset():]) != "" {
		return v, errors.New("text follows the JSON value")
	}
	return v, err
}

type decoder struct {
	*json.Decoder
	limits xmltree.Limits
}

func (d decoder) value(depth int) (Value, error) {
	token, err := d.Token()
	if err == nil {
		err = d.limits.Meter.Spend(valueSize)
	}
	if err != nil {
		return Value{}, err
	}
	switch token := token.(type) {
	case string:
		return Value{Kind: Scalar, Text: token}, checkText(token)
	case json.Number:
		text := withoutExponent(string(token))
		return Value{Kind: Scalar, Text: text}, d.limits.Meter.Spend(len(text))
	case bool:
		return Value{Kind: Scalar, Text: strconv.FormatBool(token)}, nil
	case json.Delim:
		if token == '[' {
			return d.parts(Array, depth+1)
		}
		return d.parts(Object, depth+1)
	}
	return Value{}, nil
}

// withoutExponent writes 1.5e3 as 1500, exactly, because XPath would read NaN.
// An exponent of more than three digits is beyond a double, and stays.
func withoutExponent(number string) string {
	if at := strings.IndexAny(number, "eE"); at < 0 || at > 400 || len(strings.TrimLeft(number[at+1:], "+-0")) > 3 {
		return number
	}
	exact, valid := new(big.Rat).SetString(number)
	if !valid {
		return number
	}
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}

func checkText(text string) error {
	if at := xmltree.IllegalAt(text); at >= 0 {
		r, _ := utf8.DecodeRuneInString(text[at:])
		return fmt.Errorf("a string holds %U, which XML cannot carry", r)
	}
	return nil
}

func (d decoder) parts(kind Kind, depth int) (Value, error) {
	v := Value{Kind: kind}
	if depth > d.limits.Depth {
		return v, fmt.Errorf("values nest deeper than the depth limit of %d", d.limits.Depth)
	}
	for d.More() {
		var key string
		if kind == Object {
			token, err := d.Token()
			if err != nil {
				return v, err
			}
			key, _ = token.(string)
		}
		part, err := d.value(depth)
		if err != nil {
			return v, err
		}
		part.Key = key
		v.Parts = append(v.Parts, part)
	}
	_, err := d.Token()
	return v, err
}

// Parse reads JSON as elements named by its keys. An array repeats its key's
// element; one without a key, at the top or in another array, repeats "item".
func Parse(text string, limits xmltree.Limits) (xmltree.Fragment, error) {
	v, err := Decode(text, limits)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	b := xmltree.NewBuilder(limits.OrDefault().Meter)
	v.Build(b)
	return b.Fragment()
}

// Scalars returns the text of a scalar, or of each in an array of scalars. Nulls
// are left out.
func (v Value) Scalars() (texts []string, onlyScalars bool) {
	parts := v.Parts
	if v.Kind != Array {
		parts = []Value{v}
	}
	for _, part := range parts {
		if part.Kind == Scalar {
			texts = append(texts, part.Text)
		} else if part.Kind != Null {
			return nil, false
		}
	}
	return texts, true
}

// Build adds what is inside v to b.
func (v Value) Build(b *xmltree.Builder) {
	b.Text(v.Text)
	for _, part := range v.Parts {
		switch {
		case v.Kind == Array:
			part.buildElement(b, "item")
		case part.Kind == Array:
			name := ElementName(part.Key)
			for _, item := range part.Parts {
				item.buildElement(b, name)
			}
		default:
			part.buildElement(b, ElementName(part.Key))
		}
	}
}

func (v Value) buildElement(b *xmltree.Builder, name string) {
	if b.Err() != nil {
		return
	}
	b.Start(xmltree.Name{Local: name})
	if v.Kind == Null {
		b.Nil()
	}
	v.Build(b)
	b.End()
}
