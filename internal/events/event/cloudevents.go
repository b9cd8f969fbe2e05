package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/request/vclock"
)

// Limits of one event.
const (
	MaxSize   = 64 << 10 // as JSON
	maxFields = 256
	maxDepth  = 32
	// maxName bounds an id, a source and a type.
	maxName = 256
)

// Times lie between these, so that a time plus a window fits in 64 bits of nanoseconds.
var (
	earliest = time.Unix(0, 0)
	latest   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// ParseTime reads RFC 3339, whose T and Z may be in either case.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339Nano, strings.ToUpper(text))
	if err != nil || t.Before(earliest) || !t.Before(latest) {
		return t, errors.New("it must be an RFC 3339 time from 1970 to 2199, with its zone, such as 2027-01-01T09:30:00Z")
	}
	return t, nil
}

// Parse reads a CloudEvent from valid JSON. Its error names the attribute at fault.
// The event's texts share the memory of the argument.
func Parse(validJSON string) (*Event, error) {
	object := gjson.Parse(validJSON)
	switch {
	case !object.IsObject():
		return nil, errors.New("an event must be a JSON object")
	case !utf8.ValidString(validJSON):
		return nil, errors.New("an event must be UTF-8")
	}
	var (
		e    = new(Event)
		err  error
		seen [len(attributes)]bool
	)
	object.ForEach(func(key, value gjson.Result) bool {
		i := slices.IndexFunc(attributes[:], func(a attribute) bool { return len(a.name) == len(key.Str) && strings.EqualFold(a.name, key.Str) })
		switch {
		case i < 0 || value.Type == gjson.Null:
			return true
		case seen[i]:
			err = errors.New("it is given twice")
		case value.Type != gjson.String && attributes[i].name != "data":
			err = errors.New("it must be a string")
		default:
			seen[i], err = true, attributes[i].read(e, value)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", attributes[i].name, err)
		}
		return err == nil
	})
	for i := 0; i < required && err == nil; i++ {
		if !seen[i] {
			err = fmt.Errorf("%s: it is missing", attributes[i].name)
		}
	}
	return e, err
}

// IsList reports whether JSON that starts so is a batch, and not one event.
func IsList(start []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")) }

type attribute struct {
	name string
	read func(*Event, gjson.Result) error
}

// required is how many of the attributes, from the first, an event must have.
const required = 4

var attributes = [...]attribute{
	{"specversion", func(_ *Event, v gjson.Result) error {
		if v.Str != "1.0" {
			return errors.New(`it must be "1.0"`)
		}
		return nil
	}},
	{"id", func(e *Event, v gjson.Result) error { return readName(&e.ID, v) }},
	{"source", func(e *Event, v gjson.Result) error { return readName(&e.Source, v) }},
	{"type", func(e *Event, v gjson.Result) error { return readName(&e.Type, v) }},
	{"time", func(e *Event, v gjson.Result) (err error) { e.Time, err = ParseTime(v.Str); return err }},
	{"data", (*Event).readData},
	{"traceparent", func(e *Event, v gjson.Result) error { return readName(&e.Trace, v) }},
	{"weftspace", func(e *Event, v gjson.Result) error { return readName(&e.Space, v) }},
	{"weftclock", func(e *Event, v gjson.Result) (err error) { e.Clock, err = vclock.Parse(v.Str); return err }},
	{"weftheard", func(e *Event, v gjson.Result) (err error) { e.Heard, err = vclock.Parse(v.Str); return err }},
	{"data_base64", func(*Event, gjson.Result) error { return errors.New("the fields must be a JSON object in data") }},
}

func readName(into *string, v gjson.Result) error {
	if *into = v.Str; v.Str == "" || len(v.Str) > maxName || strings.ContainsFunc(v.Str, func(r rune) bool { return r < ' ' }) {
		return fmt.Errorf("it must be 1 to %d bytes, with no control characters", maxName)
	}
	return nil
}

func (e *Event) readData(data gjson.Result) (err error) {
	if !data.IsObject() {
		return errors.New("it must be an object")
	}
	e.Fields = make([]Field, 0, 4)
	data.ForEach(func(key, value gjson.Result) bool {
		switch _, repeated := e.Field(key.Str); {
		case repeated:
			err = fmt.Errorf("the field %.40q is given twice", key.Str)
		case value.Type == gjson.Null:
		case len(e.Fields) == maxFields:
			err = fmt.Errorf("it may have at most %d fields", maxFields)
		case value.Type == gjson.String:
			e.Fields = append(e.Fields, Field{Name: key.Str, Text: value.Str})
		case value.Type == gjson.Number && strings.ContainsAny(value.Raw, "eE") && !math.IsInf(value.Num, 0):
			e.Fields = append(e.Fields, Field{key.Str, strconv.FormatFloat(value.Num, 'f', -1, 64), true}) // XPath reads no exponents
		case isDeeper(value, maxDepth):
			err = fmt.Errorf("the field %.40q nests more than %d deep", key.Str, maxDepth)
		case value.Type == gjson.JSON:
			var compact bytes.Buffer
			err = json.Compact(&compact, []byte(value.Raw))
			e.Fields = append(e.Fields, Field{key.Str, compact.String(), true})
		default:
			e.Fields = append(e.Fields, Field{key.Str, value.Raw, true})
		}
		return err == nil
	})
	return err
}

func isDeeper(value gjson.Result, depth int) (deeper bool) {
	if value.Type != gjson.JSON || depth == 0 {
		return value.Type == gjson.JSON
	}
	value.ForEach(func(_, part gjson.Result) bool {
		deeper = isDeeper(part, depth-1)
		return !deeper
	})
	return deeper
}

// JSON returns the event as a CloudEvent on one line.
func (e *Event) JSON() []byte {
	out := append(make([]byte, 0, e.Size()), `{"specversion":"1.0"`...)
	for _, a := range [...][2]string{
		{"id", e.ID}, {"source", e.Source}, {"type", e.Type}, {"time", e.Time.UTC().Format(time.RFC3339Nano)},
		{"traceparent", e.Trace}, {"weftspace", e.Space}, {"weftclock", e.Clock.String()}, {"weftheard", e.Heard.String()},
	} {
		if a[1] != "" {
			out = gjson.AppendJSONString(append(gjson.AppendJSONString(append(out, ','), a[0]), ':'), a[1])
		}
	}
	out = append(out, `,"data":{`...)
	for i, f := range e.Fields {
		if i > 0 {
			out = append(out, ',')
		}
		if out = append(gjson.AppendJSONString(out, f.Name), ':'); f.IsJSON {
			out = append(out, f.Text...)
		} else {
			out = gjson.AppendJSONString(out, f.Text)
		}
	}
	return append(out, "}}"...)
}

// MarshalJSON is JSON for package json.
func (e *Event) MarshalJSON() ([]byte, error) { return e.JSON(), nil }

// UnmarshalJSON reads a stored event.
func (e *Event) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(string(data))
	if err == nil {
		*e = *parsed
	}
	return err
}
