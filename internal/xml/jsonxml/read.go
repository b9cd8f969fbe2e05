// Package jsonxml converts between JSON and XML contents, so that the rest of Weft
// needs to know only XML.
//
// [Parse], in read.go, decodes JSON into a [Value] and builds an element for each key.
// [Style.Marshal], in write.go and element.go, goes the other way. XML cannot say what is a number
// or a list, so Marshal takes that from a signature's fields. names.go escapes the keys
// that are not XML names, in a way that can be undone. keep.go and unwrap.go are the two
// ways in which a [Style] can depart from that.
package jsonxml

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/signature/types"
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
	Key  string // its name, if it is a member of an object
	Kind Kind
	// IsLiteral means that a Scalar is a number or a boolean.
	IsLiteral bool
	Text      string  // of a Scalar
	Parts     []Value // of an Array or an Object
}

// valueSize is about what a Value costs.
const valueSize = 64

// Decode reads one JSON value.
func Decode(text string, limits xmltree.Limits) (Value, error) {
	if !utf8.ValidString(text) {
		return Value{}, errors.New("it is not valid UTF-8")
	}
	d := decoder{Decoder: json.NewDecoder(strings.NewReader(text)), limits: limits.OrDefault()}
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

// decoder reads token by token, because a map would lose order and repeats.
type decoder struct {
	*json.Decoder
	limits xmltree.Limits
}

func (d decoder) value(depth int) (Value, error) {
	token, err := d.Token()
	if err != nil {
		return Value{}, err
	}
	if err := d.limits.Meter.Spend(valueSize); err != nil {
		return Value{}, err
	}
	switch token := token.(type) {
	case string:
		return Value{Kind: Scalar, Text: token}, checkText(token)
	case json.Number:
		text := types.WithoutExponent(string(token))
		return Value{Kind: Scalar, IsLiteral: true, Text: text}, d.limits.Meter.Spend(len(text))
	case bool:
		return Value{Kind: Scalar, IsLiteral: true, Text: strconv.FormatBool(token)}, nil
	case json.Delim:
		if token == '[' {
			return d.parts(Array, depth+1)
		}
		return d.parts(Object, depth+1)
	}
	return Value{Kind: Null}, nil
}

// checkText refuses a string that would be changed on its way into XML.
func checkText(text string) error {
	if at := xmltree.IllegalAt(text); at >= 0 {
		r, _ := utf8.DecodeRuneInString(text[at:])
		return fmt.Errorf("a string holds %U, which XML cannot carry", r)
	}
	return nil
}

// parts reads the rest of an array or an object, after its opening bracket.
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
	_, err := d.Token() // the closing bracket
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
	b.Note(v.notes(false))
	v.buildContent(b)
}

func (v Value) buildContent(b *xmltree.Builder) {
	b.Text(v.Text)
	var emptyLists []string
	for _, part := range v.Parts {
		switch {
		case v.Kind == Array:
			part.buildElement(b, "item", true)
		case part.Kind == Array && len(part.Parts) == 0:
			emptyLists = append(emptyLists, ElementName(part.Key))
		case part.Kind == Array:
			name := ElementName(part.Key)
			for _, item := range part.Parts {
				item.buildElement(b, name, true)
			}
		default:
			part.buildElement(b, ElementName(part.Key), false)
		}
	}
	// One note for all, since whatever looks for an attribute has to pass each note.
	if len(emptyLists) > 0 {
		b.Note(xmltree.Notes{}.OfContent(noteEmptyLists + strings.Join(emptyLists, " ")))
	}
}

func (v Value) buildElement(b *xmltree.Builder, name string, isInList bool) {
	if b.Err() != nil {
		return
	}
	b.Start(xmltree.Name{Local: name})
	if v.Kind == Null {
		b.Nil()
	}
	b.Note(v.notes(isInList))
	v.buildContent(b)
	b.End()
}
