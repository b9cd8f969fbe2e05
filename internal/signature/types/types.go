// Package types checks text against the simple types of a signature, and holds
// what else the packages that read and describe signatures must agree on.
//
// Start reading at [Normal], which checks a value and gives its usual spelling.
// lenient.go does that for replies, and subtypes.go follows xsi:type.
// builtin.go maps XML Schema's many types onto a signature's few. dataset.go finds the
// fields of a .NET DataSet, binary.go has files, and records.go names the record types in a signature.
package types

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Types lists the types that a definition can declare.
var Types = []service.Type{
	service.String, service.Int, service.Long, service.Decimal, service.Double,
	service.Boolean, service.Date, service.DateTime, service.Binary, service.Document,
}

// Normal reports whether text is of type t, and returns it without padding.
// Numbers keep their digits; they and booleans come back as JSON writes them,
// apart from a double's INF, -INF and NaN.
func Normal(t service.Type, text string) (string, bool) {
	trimmed := xmltree.TrimSpace(text)
	switch t {
	case service.Int:
		n, err := strconv.ParseInt(trimmed, 10, 32)
		return strconv.FormatInt(n, 10), err == nil
	case service.Long:
		n, err := strconv.ParseInt(trimmed, 10, 64)
		return strconv.FormatInt(n, 10), err == nil
	case service.Decimal, service.Double:
		return normalNumber(trimmed, t == service.Double)
	case service.Boolean:
		isTrue := trimmed == "1" || strings.EqualFold(trimmed, "true")
		isFalse := trimmed == "0" || strings.EqualFold(trimmed, "false")
		return strconv.FormatBool(isTrue), isTrue || isFalse
	case service.Date:
		return trimmed, isTime(t, time.DateOnly, trimmed)
	case service.DateTime:
		return trimmed, isTime(t, "2006-01-02T15:04:05", trimmed)
	case service.Binary:
		return normalBase64(trimmed)
	}
	return text, true
}

// IsLiteral reports whether JSON writes values of type t without quotes.
func IsLiteral(t service.Type) bool {
	return t == service.Int || t == service.Long || t == service.Decimal || t == service.Double || t == service.Boolean
}

// IsNotFinite reports whether text is one of the doubles that JSON cannot write.
func IsNotFinite(text string) bool { return text == "INF" || text == "-INF" || text == "NaN" }

// normalNumber checks a decimal or a double. It works on the text, so that no digit is lost.
func normalNumber(text string, double bool) (string, bool) {
	if double && IsNotFinite(text) {
		return text, true
	}
	mantissa := text
	exponent := "" // with its "e"
	if at := strings.IndexAny(text, "eE"); at >= 0 && double {
		mantissa = text[:at]
		exponent = text[at:]
		if digits := unsigned(exponent[1:]); digits == "" || !isDigits(digits) {
			return text, false
		}
	}
	whole, fraction, hasPoint := strings.Cut(unsigned(mantissa), ".")
	if whole == "" && fraction == "" || !isDigits(whole) || !isDigits(fraction) {
		return text, false
	}

	// Most numbers start with 1 to 9 and have no bare point, and so are JSON already.
	hasBarePoint := hasPoint && fraction == ""
	if text[0] > '0' && !hasBarePoint {
		return text, true
	}
	normal := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if text[0] == '-' {
		normal = "-" + normal
	}
	if fraction != "" {
		normal += "." + fraction
	}
	return normal + exponent, true
}

func unsigned(text string) string {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// isTime reports whether text is valid by XML Schema, or fits Go's looser layout with a time zone or without.
func isTime(t service.Type, layout, text string) bool {
	var reader simple.Reader
	if _, err := reader.Read(simple.Builtin(string(t)), text); err == nil {
		return true
	}
	_, localErr := time.Parse(layout, text)
	_, zonedErr := time.Parse(layout+"Z07:00", text)
	return localErr == nil || zonedErr == nil
}

var standIns = map[service.Type]string{
	service.Int:      "0",
	service.Long:     "0",
	service.Decimal:  "0",
	service.Double:   "0",
	service.Boolean:  "false",
	service.Date:     "2000-01-01",
	service.DateTime: "2000-01-01T00:00:00Z",
	service.Binary:   "AA==",
	service.Document: "<redacted/>",
}

// StandIn returns a value of the type, to take the place of a secret. For a string,
// it returns the text that it is given.
func StandIn(t service.Type, text string) string {
	if value, isTyped := standIns[t]; isTyped {
		return value
	}
	return text
}
