package simple

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Value is what a text means. Two are == if XML Schema calls them equal, as 1.0 and 1 are.
type Value struct {
	primitive *primitive
	// text is a string or bytes, the digits of a decimal, the fraction of a second, or the keys of a list's items.
	text string
	// number is the bits of a float, the seconds of a moment or a duration, or the length of a list.
	number int64
	months int64 // of a duration

	isNegative bool // of a decimal or a duration
	hasZone    bool // of a moment
}

// AppendKey adds bytes that are the same for equal values, and start no other value's.
func (v Value) AppendKey(key []byte) []byte {
	key = append(key, v.primitive.id, flag(v.isNegative)+2*flag(v.hasZone))
	key = binary.AppendVarint(key, v.number)
	key = binary.AppendVarint(key, v.months)
	key = binary.AppendUvarint(key, uint64(len(v.text)))
	return append(key, v.text...)
}

func flag(isSet bool) byte {
	if isSet {
		return 1
	}
	return 0
}

// primitive is a set of values, such as the decimals, that other types take some of.
type primitive struct {
	id    byte
	parse func(text string, scope *xmltree.Scope) (Value, bool)
	// compare is nil if the values have no order. Some that have one cannot all be compared.
	compare func(a, b Value) (order int, isKnown bool)
	// length is nil if the values have none. The unit is what it counts.
	length func(Value) int
	unit   string
}

// listOfValues stands in the place of a primitive for every list.
var listOfValues = &primitive{length: func(v Value) int { return int(v.number) }, unit: "items"}

func countCharacters(v Value) int { return utf8.RuneCountInString(v.text) }
func countBytes(v Value) int      { return len(v.text) }

func parseString(text string, _ *xmltree.Scope) (Value, bool) { return Value{text: text}, true }

func parseBoolean(text string, _ *xmltree.Scope) (Value, bool) {
	if text == "true" || text == "1" {
		return Value{number: 1}, true
	}
	return Value{}, text == "false" || text == "0"
}

func parseHex(text string, _ *xmltree.Scope) (Value, bool) {
	data, err := hex.DecodeString(text)
	return Value{text: string(data)}, err == nil
}

func parseBase64(text string, _ *xmltree.Scope) (Value, bool) {
	data, err := base64.StdEncoding.Strict().DecodeString(strings.ReplaceAll(text, " ", ""))
	return Value{text: string(data)}, err == nil
}

func parseQName(text string, scope *xmltree.Scope) (Value, bool) {
	name, isValid := scope.Resolve(text)
	return Value{text: name.Local + " " + name.Namespace}, isValid
}

var uriScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*$`)

// parseURI refuses what no escaping of characters would make a URI reference.
func parseURI(text string, _ *xmltree.Scope) (Value, bool) {
	_, err := url.PathUnescape(text)
	end := strings.IndexAny(text, ":/?#")
	hasBadScheme := end >= 0 && text[end] == ':' && !uriScheme.MatchString(text[:end])
	return Value{text: text}, err == nil && !hasBadScheme && strings.Count(text, "#") <= 1
}
