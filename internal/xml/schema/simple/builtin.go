package simple

import (
	"regexp"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

const anySimpleType = "anySimpleType"

// builtin is one of XML Schema's own types, and the name of the one that it is derived from.
type builtin struct {
	*Type
	base string
}

// builtins are by name.
var builtins = map[string]builtin{}

// Builtin returns nil if XML Schema has no simple type of that name.
func Builtin(name string) *Type { return builtins[name].Type }

// Builtins yields the name of each built-in type, with that of its base.
func Builtins(yield func(name, base string) bool) {
	for name, b := range builtins {
		if !yield(name, b.base) {
			return
		}
	}
}

func init() {
	addPrimitives()
	addStrings()
	addIntegers()
}

func addPrimitives() {
	add := func(name string, p primitive) {
		p.id = byte(len(builtins) + 1)
		builtins[name] = builtin{Type: &Type{Builtin: name, primitive: &p, whitespace: collapse, size: 1}, base: anySimpleType}
	}
	add("string", primitive{parse: parseString, length: countCharacters, unit: "characters"})
	add("anyURI", primitive{parse: parseURI, length: countCharacters, unit: "characters"})
	add("hexBinary", primitive{parse: parseHex, length: countBytes, unit: "bytes"})
	add("base64Binary", primitive{parse: parseBase64, length: countBytes, unit: "bytes"})
	add("boolean", primitive{parse: parseBoolean})
	add("QName", primitive{parse: parseQName})
	add("NOTATION", primitive{parse: parseQName})
	add("decimal", primitive{parse: parseDecimal, compare: compareDecimals})
	add("float", primitive{parse: floatParser(32), compare: compareFloats})
	add("double", primitive{parse: floatParser(64), compare: compareFloats})
	add("duration", primitive{parse: parseDuration, compare: compareDurations})
	for name, layout := range map[string]string{
		"dateTime": "Y-M-DTh:m:s", "date": "Y-M-D", "time": "h:m:s",
		"gYearMonth": "Y-M", "gYear": "Y", "gMonthDay": "--M-D", "gMonth": "--M", "gDay": "---D",
	} {
		add(name, primitive{parse: momentParser(layout), compare: compareMoments})
	}
	Builtin("string").whitespace = preserve

	anything := *Builtin("string")
	anything.Builtin = anySimpleType
	builtins[anySimpleType] = builtin{Type: &anything, base: "anyType"}
}

// derive adds a copy of a built-in type, for the caller to narrow.
func derive(name, base string) *Type {
	t := *Builtin(base)
	t.Builtin = name
	builtins[name] = builtin{Type: &t, base: base}
	return &t
}

var language = regexp.MustCompile(`^[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*$`)

func addStrings() {
	derive("normalizedString", "string").whitespace = replace
	derive("token", "normalizedString").whitespace = collapse
	derive("language", "token").isWritten = language.MatchString
	derive("NMTOKEN", "token").isWritten = func(text string) bool { return text != "" && isName("_"+text) }
	derive("Name", "token").isWritten = isName
	derive("NCName", "Name").isWritten = xmltree.IsName
	derive("ID", "NCName")
	derive("IDREF", "NCName")
	derive("ENTITY", "NCName")
	for name, item := range map[string]string{"NMTOKENS": "NMTOKEN", "IDREFS": "IDREF", "ENTITIES": "ENTITY"} {
		list := List(Builtin(item))
		list.Builtin = name
		list.minLength = 1
		builtins[name] = builtin{Type: list, base: anySimpleType}
	}
}

// isName allows colons.
func isName(text string) bool { return xmltree.IsName(strings.ReplaceAll(text, ":", "_")) }

func addIntegers() {
	derive("integer", "decimal").isWritten = isInteger
	for _, integer := range []struct{ name, base, least, most string }{
		{"nonPositiveInteger", "integer", "", "0"},
		{"negativeInteger", "nonPositiveInteger", "", "-1"},
		{"long", "integer", "-9223372036854775808", "9223372036854775807"},
		{"int", "long", "-2147483648", "2147483647"},
		{"short", "int", "-32768", "32767"},
		{"byte", "short", "-128", "127"},
		{"nonNegativeInteger", "integer", "0", ""},
		{"positiveInteger", "nonNegativeInteger", "1", ""},
		{"unsignedLong", "nonNegativeInteger", "0", "18446744073709551615"},
		{"unsignedInt", "unsignedLong", "0", "4294967295"},
		{"unsignedShort", "unsignedInt", "0", "65535"},
		{"unsignedByte", "unsignedShort", "0", "255"},
	} {
		t := derive(integer.name, integer.base)
		t.bounds = nil
		if strings.HasPrefix(integer.name, "unsigned") {
			t.isWritten = isDigits // they may not even have a plus sign
		}
		if least, isBounded := parseDecimal(integer.least, nil); isBounded {
			t.bounds = append(t.bounds, bound{relation: relations["minInclusive"], value: least, written: integer.least})
		}
		if most, isBounded := parseDecimal(integer.most, nil); isBounded {
			t.bounds = append(t.bounds, bound{relation: relations["maxInclusive"], value: most, written: integer.most})
		}
	}
}
