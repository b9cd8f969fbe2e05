// Package xsd checks text against the simple types of a signature.
package xsd

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/xmltree"
	"github.com/weft/weft/service"
)

// Types lists every type that a field can have.
var Types = []service.Type{
	service.String, service.Int, service.Long, service.Decimal, service.Double,
	service.Boolean, service.Date, service.DateTime, service.Document,
}

var number = regexp.MustCompile(`^(?:\+|(-))?([0-9]*)(?:\.([0-9]*))?([eE][-+]?[0-9]+)?$`)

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
		yes := trimmed == "1" || strings.EqualFold(trimmed, "true")
		return strconv.FormatBool(yes), yes || trimmed == "0" || strings.EqualFold(trimmed, "false")
	case service.Date:
		return trimmed, isTime(time.DateOnly, trimmed)
	case service.DateTime:
		return trimmed, isTime("2006-01-02T15:04:05", trimmed)
	}
	return text, true
}

// IsNotFinite reports whether text is one of the doubles that JSON cannot write.
func IsNotFinite(text string) bool { return text == "INF" || text == "-INF" || text == "NaN" }

func normalNumber(text string, double bool) (string, bool) {
	parts := number.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return text, double && IsNotFinite(text)
	}
	normal := parts[1] + cmp.Or(strings.TrimLeft(parts[2], "0"), "0")
	if parts[3] != "" {
		normal += "." + parts[3]
	}
	return normal + parts[4], double || parts[4] == ""
}

func isTime(layout, text string) bool {
	_, local := time.Parse(layout, text)
	_, zoned := time.Parse(layout+"Z07:00", text)
	return local == nil || zoned == nil
}
