package types

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Builtin returns the field type that holds every value of one of XML Schema's
// simple types, and whether there is a type of that name.
func Builtin(name string) (service.Type, bool) {
	switch name {
	case "int", "short", "byte", "unsignedShort", "unsignedByte":
		return service.Int, true
	case "long", "unsignedInt":
		return service.Long, true
	case "decimal", "integer", "unsignedLong",
		"positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger":
		return service.Decimal, true
	case "double", "float":
		return service.Double, true
	case "boolean", "date", "dateTime":
		return service.Type(name), true
	case "string", "normalizedString", "token", "language", "Name", "NCName", "QName", "NOTATION", "anyURI", "anySimpleType",
		"ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS", "base64Binary", "base64", "hexBinary",
		"time", "timeInstant", "duration", "gYear", "gYearMonth", "gMonth", "gMonthDay", "gDay":
		return service.String, true
	}
	return service.String, false
}

// typeNamed goes by the local name alone, whatever namespace the prefix stands for.
func typeNamed(qualified string) service.Type {
	t, _ := Builtin(LocalPart(qualified))
	return t
}

// OfJSON returns the xsi:type for a string, or else a number or a boolean, that no field gives a type.
func OfJSON(text string, isLiteral bool) xmltree.Name {
	name := xmltree.Name{Prefix: "xsd", Local: "double", Namespace: xmltree.NamespaceXSD}
	narrow := []service.Type{service.Int, service.Long, service.Boolean}
	narrowest := slices.IndexFunc(narrow, func(t service.Type) bool {
		_, fits := Normal(t, text)
		return fits
	})
	switch {
	case !isLiteral:
		name.Local = "string"
	case narrowest >= 0:
		name.Local = string(narrow[narrowest])
	case !strings.ContainsAny(text, ".eE"):
		name.Local = "integer"
	}
	return name
}
