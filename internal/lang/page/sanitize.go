package page

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

var (
	newlines = strings.NewReplacer("\r", "", "\n", "")

	// valueSyntax has the types of input that a browser empties if their value is of another form.
	valueSyntax = map[string]*regexp.Regexp{
		"number":         regexp.MustCompile(`^-?(\d+|\d*\.\d+)([eE][-+]?\d+)?$`),
		"date":           regexp.MustCompile(`^\d{4,}-\d\d-\d\d$`),
		"month":          regexp.MustCompile(`^\d{4,}-\d\d$`),
		"week":           regexp.MustCompile(`^\d{4,}-W\d\d$`),
		"time":           regexp.MustCompile(`^\d\d:\d\d(:\d\d(\.\d{1,3})?)?$`),
		"datetime-local": regexp.MustCompile(`^\d{4,}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,3})?)?$`),
	}
	colorSyntax = regexp.MustCompile(`^#[[:xdigit:]]{6}$`)
	zeroSeconds = regexp.MustCompile(`(T\d\d:\d\d):00(\.0+)?$`)
)

// sanitizedValue returns what an input element submits if nobody touches it. The HTML standard
// has a browser tidy the value by the input's type.
func sanitizedValue(input *html.Node) string {
	value := attributeOr(input, "value", "")
	kind := inputType(input)
	if syntax := valueSyntax[kind]; syntax != nil && !syntax.MatchString(value) {
		return ""
	}
	switch kind {
	case "hidden":
		return value
	case "url":
		return strings.TrimSpace(newlines.Replace(value))
	case "email":
		return sanitizedAddresses(newlines.Replace(value), has(input, "multiple"))
	case "datetime-local":
		return zeroSeconds.ReplaceAllString(strings.Replace(value, " ", "T", 1), "$1")
	case "color":
		if !colorSyntax.MatchString(value) {
			return "#000000"
		}
		return strings.ToLower(value)
	case "range":
		return sliderValue(input)
	}
	return newlines.Replace(value)
}

func sanitizedAddresses(value string, isList bool) string {
	if !isList {
		return strings.TrimSpace(value)
	}
	addresses := strings.Split(value, ",")
	for i := range addresses {
		addresses[i] = strings.TrimSpace(addresses[i])
	}
	return strings.Join(addresses, ",")
}

// sliderValue returns where a range stands: in the middle unless it has a value, within its
// bounds, and on a step.
func sliderValue(input *html.Node) string {
	number := func(name string, absent float64) float64 {
		text := attributeOr(input, name, "")
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !valueSyntax["number"].MatchString(text) {
			return absent
		}
		return n
	}
	least := number("min", 0)
	most := max(least, number("max", 100))
	value := min(max(number("value", (least+most)/2), least), most)

	if step := number("step", 1); step > 0 && !strings.EqualFold(attributeOr(input, "step", ""), "any") {
		base := number("min", number("value", 0))
		value = base + math.Floor((value-base)/step+0.5)*step
		if value > most+step/1e6 {
			value -= step
		}
	}
	// Fewer digits than a float has, so that three steps of 0.1 are 0.3.
	return strconv.FormatFloat(value, 'g', 15, 64)
}
