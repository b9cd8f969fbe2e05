package types

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Lenient is Normal for a value in a reply. It also reads the misspellings that servers are known
// for and that can mean only one thing, since refusing one would lose the whole reply.
func Lenient(t service.Type, text string) (string, bool) {
	normal, fits := Normal(t, text)
	if fits {
		return normal, true
	}
	text = xmltree.TrimSpace(text)
	switch t {
	case service.Int, service.Long:
		whole, fraction, _ := strings.Cut(WithoutExponent(text), ".")
		if strings.Trim(fraction, "0") == "" {
			return Normal(t, whole)
		}
	case service.Decimal:
		return Normal(t, WithoutExponent(text))
	case service.Double:
		normal, fits = notFinite[strings.ToLower(text)]
	case service.Date, service.DateTime:
		return lenientTime(t, text)
	}
	return normal, fits
}

// IsBlank reports whether a text that does not fit its type stands for no value. MySQL writes no date as zeros.
func IsBlank(text string) bool {
	text = xmltree.TrimSpace(text)
	return text == "" || strings.HasPrefix(text, "0000-00-00")
}

var notFinite = map[string]string{
	"inf": "INF", "+inf": "INF", "infinity": "INF", "+infinity": "INF", "-inf": "-INF", "-infinity": "-INF", "nan": "NaN",
}

var looseTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(?:(Z)|([+-]\d\d)(?::?(\d\d))?)?$`)

// lenientTime reads a space for the T, a time without seconds, a zone without its colon, and a date
// and a dateTime for each other.
func lenientTime(t service.Type, text string) (string, bool) {
	parts := looseTime.FindStringSubmatch(text)
	if parts == nil {
		return text, false
	}
	date := parts[1]
	clock := cmp.Or(parts[2], "00:00") + cmp.Or(parts[3], ":00")
	zone := parts[4]
	if parts[5] != "" {
		zone = parts[5] + ":" + cmp.Or(parts[6], "00")
	}
	// Any time but midnight is kept, as the day that it falls on may depend on the zone.
	if t == service.Date && strings.Trim(clock, "0:.") == "" {
		return Normal(service.Date, date+zone)
	}
	return Normal(service.DateTime, date+"T"+clock+zone)
}

// These bound the work that one number can cause. A longer exponent is beyond a double anyway.
const (
	maxMantissaLength = 400
	maxExponentDigits = 3
)

// WithoutExponent writes 1.5e3 as 1500, exactly, because XPath and xs:decimal have no exponents.
// Any other text, and a number beyond the bounds, stays as it is.
func WithoutExponent(number string) string {
	at := strings.IndexAny(number, "eE")
	if _, isNumber := normalNumber(number, true); !isNumber || at < 0 || at > maxMantissaLength {
		return number
	}
	if exponent := strings.TrimLeft(number[at+1:], "+-0"); len(exponent) > maxExponentDigits {
		return number
	}
	exact, valid := new(big.Rat).SetString(number)
	if !valid {
		return number
	}
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}
