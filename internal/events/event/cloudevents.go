package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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

// attribute is a member of a CloudEvent that Weft reads. Others are ignored.
type attribute int

const (
	attrSpecVersion attribute = iota
	attrID
	attrSource
	attrType
	attrTime
	attrData
	attrTraceParent
	attrSpace
	attrClock
	attrHeard
	attrDataBase64
)

var attributeNames = [...]string{
	attrSpecVersion: "specversion",
	attrID:          "id",
	attrSource:      "source",
	attrType:        "type",
	attrTime:        "time",
	attrData:        "data",
	attrTraceParent: "traceparent",
	attrSpace:       "weftspace",
	attrClock:       "weftclock",
	attrHeard:       "weftheard",
	attrDataBase64:  "data_base64",
}

var requiredAttributes = [...]attribute{attrSpecVersion, attrID, attrSource, attrType}

// attributeNamed finds an attribute by its name in any letter case.
func attributeNamed(key string) (attribute, bool) {
	for i, name := range attributeNames {
		if len(name) == len(key) && strings.EqualFold(name, key) {
			return attribute(i), true
		}
	}
	return 0, false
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

	e := new(Event)
	var seen [len(attributeNames)]bool
	for key, value := range object.ForEach {
		attr, known := attributeNamed(key.Str)
		if !known || value.Type == gjson.Null {
			continue
		}
		if seen[attr] {
			return e, fmt.Errorf("%s: it is given twice", attributeNames[attr])
		}
		seen[attr] = true
		if err := e.readAttribute(attr, value); err != nil {
			return e, fmt.Errorf("%s: %w", attributeNames[attr], err)
		}
	}

	for _, attr := range requiredAttributes {
		if !seen[attr] {
			return e, fmt.Errorf("%s: it is missing", attributeNames[attr])
		}
	}
	return e, nil
}

// IsList reports whether JSON that starts so is a batch, and not one event.
func IsList(start []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")) }

func (e *Event) readAttribute(attr attribute, value gjson.Result) error {
	if attr == attrData {
		return e.readData(value)
	}
	if value.Type != gjson.String {
		return errors.New("it must be a string")
	}

	var err error
	switch attr {
	case attrSpecVersion:
		if value.Str != "1.0" {
			err = errors.New(`it must be "1.0"`)
		}
	case attrID:
		e.ID, err = parseName(value.Str)
	case attrSource:
		e.Source, err = parseName(value.Str)
	case attrType:
		e.Type, err = parseName(value.Str)
	case attrTime:
		e.Time, err = ParseTime(value.Str)
	case attrTraceParent:
		e.Trace, err = parseName(value.Str)
	case attrSpace:
		e.Space, err = parseName(value.Str)
	case attrClock:
		e.Clock, err = vclock.Parse(value.Str)
	case attrHeard:
		e.Heard, err = vclock.Parse(value.Str)
	case attrDataBase64:
		err = errors.New("the fields must be a JSON object in data")
	}
	return err
}

// parseName checks a short text that identifies something.
func parseName(text string) (string, error) {
	if text == "" || len(text) > maxName || strings.ContainsFunc(text, isControl) {
		return text, fmt.Errorf("it must be 1 to %d bytes, with no control characters", maxName)
	}
	return text, nil
}

func isControl(r rune) bool { return r < ' ' }

// readData makes a field of each member of the data. A null is the same as no member.
func (e *Event) readData(data gjson.Result) error {
	if !data.IsObject() {
		return errors.New("it must be an object")
	}
	e.Fields = make([]Field, 0, 4)
	for key, value := range data.ForEach {
		if _, repeated := e.Field(key.Str); repeated {
			return fmt.Errorf("the field %.40q is given twice", key.Str)
		}
		if value.Type == gjson.Null {
			continue
		}
		if len(e.Fields) == maxFields {
			return fmt.Errorf("it may have at most %d fields", maxFields)
		}
		field, err := fieldOf(key.Str, value)
		if err != nil {
			return err
		}
		e.Fields = append(e.Fields, field)
	}
	return nil
}

// fieldOf turns a JSON value into the text that rules compare. A number keeps its digits, so a long id loses none.
func fieldOf(name string, value gjson.Result) (Field, error) {
	switch value.Type {
	case gjson.String:
		return Field{Name: name, Text: value.Str}, nil
	case gjson.Number:
		// XPath reads no exponents.
		if strings.ContainsAny(value.Raw, "eE") && !math.IsInf(value.Num, 0) {
			return Field{Name: name, Text: strconv.FormatFloat(value.Num, 'f', -1, 64), IsJSON: true}, nil
		}
	case gjson.JSON:
		if nestsDeeper(value, maxDepth) {
			return Field{}, fmt.Errorf("the field %.40q nests more than %d deep", name, maxDepth)
		}
		var compact bytes.Buffer
		err := json.Compact(&compact, []byte(value.Raw))
		return Field{Name: name, Text: compact.String(), IsJSON: true}, err
	}
	return Field{Name: name, Text: value.Raw, IsJSON: true}, nil
}

// nestsDeeper reports whether a value has more levels of lists and objects than depth.
func nestsDeeper(value gjson.Result, depth int) bool {
	if value.Type != gjson.JSON {
		return false
	}
	if depth == 0 {
		return true
	}
	for _, part := range value.ForEach {
		if nestsDeeper(part, depth-1) {
			return true
		}
	}
	return false
}

// JSON returns the event as a CloudEvent on one line.
func (e *Event) JSON() []byte {
	out := make([]byte, 0, e.Size())
	out = append(out, `{"specversion":"1.0"`...)
	out = appendAttribute(out, attrID, e.ID)
	out = appendAttribute(out, attrSource, e.Source)
	out = appendAttribute(out, attrType, e.Type)
	out = appendAttribute(out, attrTime, e.Time.UTC().Format(time.RFC3339Nano))
	out = appendAttribute(out, attrTraceParent, e.Trace)
	out = appendAttribute(out, attrSpace, e.Space)
	out = appendAttribute(out, attrClock, e.Clock.String())
	out = appendAttribute(out, attrHeard, e.Heard.String())

	out = append(out, `,"data":{`...)
	for i, f := range e.Fields {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendKey(out, f.Name)
		if f.IsJSON {
			out = append(out, f.Text...)
		} else {
			out = gjson.AppendJSONString(out, f.Text)
		}
	}
	return append(out, "}}"...)
}

// appendAttribute writes nothing for an empty value.
func appendAttribute(out []byte, attr attribute, value string) []byte {
	if value == "" {
		return out
	}
	out = append(out, ',')
	out = appendKey(out, attributeNames[attr])
	return gjson.AppendJSONString(out, value)
}

func appendKey(out []byte, name string) []byte {
	out = gjson.AppendJSONString(out, name)
	return append(out, ':')
}

// MarshalJSON is JSON for package json.
func (e *Event) MarshalJSON() ([]byte, error) { return e.JSON(), nil }

// UnmarshalJSON reads a stored event.
func (e *Event) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(string(data))
	if err != nil {
		return err
	}
	*e = *parsed
	return nil
}
