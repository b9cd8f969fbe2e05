package simple

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/schema/pattern"
)

// A list of texts has bars between them.
func texts(list string) []string { return strings.Split(list, "|") }

func read(t *testing.T, typ *Type, text string) (Value, error) {
	reader := Reader{Context: t.Context()}
	return reader.Read(typ, text)
}

func checkVerdicts(t *testing.T, name string, typ *Type, fitting, others string) {
	t.Helper()
	for _, text := range texts(fitting) {
		if _, err := read(t, typ, text); err != nil {
			t.Errorf("%s: %q %v", name, text, err)
		}
	}
	for _, text := range texts(others) {
		_, err := read(t, typ, text)
		if _, isViolation := errors.AsType[Violation](err); !isViolation {
			t.Errorf("%s: %q gives %v", name, text, err)
		}
	}
}

var builtinSamples = []struct{ name, fitting, others string }{
	{"boolean", "true|0| 1\n", "True|yes||2"},
	{"decimal", "1|-1.50|+.5|5.|00012345678901234567890123456789.1", "|.|-|1e3|1,5|1 0|--1"},
	{"integer", "-0|+12|123456789012345678901234567890", "1.0|1.|"},
	{"byte", "-128|127|0127", "-129|128"},
	{"long", "9223372036854775807|-9223372036854775808", "9223372036854775808"},
	{"unsignedLong", "18446744073709551615|0", "18446744073709551616|-1|+1"},
	{"positiveInteger", "1", "0|-0"},
	{"double", "1|-1.5E-7|INF|-INF|NaN|1e999|.5", "inf|+INF|Infinity|0x1p4|1_0|1e|e1|"},
	{"duration", "P1Y|-P1Y2M3DT4H5M6.7S|PT0S|P0D", "P|PT|P1YT|P1S|P1.5Y|P-1Y|1Y|P1M1Y"},
	{"dateTime", "2024-02-29T23:59:59.999Z|2027-01-31T24:00:00|-0044-03-15T12:00:00+14:00|12027-01-01T00:00:00",
		"2027-02-29T00:00:00|2027-01-31 09:30:00|2027-01-31|2027-01-31T24:00:01|2027-01-31T09:30|0000-01-01T00:00:00|2027-01-01T00:00:00+14:01|2027-01-01T00:00:00+0100"},
	{"date", "2027-12-31|2000-02-29-05:00", "1900-02-29|2027-4-01|27-04-01|2027-04-31|02027-01-01"},
	{"time", "00:00:00|24:00:00|09:30:00.5Z", "9:30:00|09:60:00|09:30:00.|25:00:00"},
	{"gYearMonth", "2027-12", "2027-13|2027"},
	{"gYear", "2027|2027Z", "27"},
	{"gMonthDay", "--02-29", "--02-30|02-28"},
	{"gMonth", "--12", "--13"},
	{"gDay", "---31", "---32|---00"},
	{"hexBinary", "|0aFF", "0|0g"},
	{"base64Binary", "|AAEC|AA==|AA\nEC", "A|AAE|AB==|AA=A|A-_A"},
	{"anyURI", "|http://a/b c?d#e|../x|urn:a:b", "a#b#c|%zz|1a:b"},
	{"QName", "a|xml:lang", "p:a|a:b:c|1a|"},
	{"language", "en|en-GB|x-klingon", "|en_GB|abcdefghi"},
	{"Name", "a:b|:a", "1a|a b"},
	{"NCName", "é_1", "a:b|-a"},
	{"NMTOKEN", "1a|-", "|a b"},
	{"NMTOKENS", "a  1b", "|a ?"},
}

func TestBuiltInTypes(t *testing.T) {
	for _, c := range builtinSamples {
		checkVerdicts(t, c.name, Builtin(c.name), c.fitting, c.others)
	}
}

// restricted takes each facet as name=value.
func restricted(t *testing.T, base *Type, facets ...string) *Type {
	t.Helper()
	r := base.Restrict()
	for _, facet := range facets {
		name, value, _ := strings.Cut(facet, "=")
		if name == "pattern" {
			r.AddPattern(pattern.New(value))
		} else if err := r.Add(name, value, nil); err != nil {
			t.Fatal(facet, err)
		}
	}
	return r.Type()
}

func TestFacets(t *testing.T) {
	for _, c := range []struct{ base, facets, fitting, others string }{
		{"string", "length=2", "éa|  ", "a|abc"},
		{"token", "maxLength=3", " a  b ", "a  bc"},
		{"string", "whiteSpace=collapse|enumeration=a", " a ", "b"},
		{"hexBinary", "minLength=2", "0000", "00"},
		{"base64Binary", "maxLength=2", "AAA=", "AAAA"},
		{"decimal", "totalDigits=3|fractionDigits=1", "12.30|00123|0.1", "1234|1.23"},
		{"decimal", "minExclusive=-1.5|maxInclusive=10", "-1.49|10.0|9.99", "-1.5|-2|10.01|100"},
		{"decimal", "enumeration=1.0|enumeration=2", "1|+02.00", "3"},
		{"double", "minInclusive=0", "-0|INF", "NaN|-1e-300"},
		{"int", `pattern=\d{3}|pattern=0`, "007|0", "7"},
		{"dateTime", "maxExclusive=2027-01-02T00:00:00Z", "2027-01-02T00:30:00+01:00|2027-01-01T09:00:00", "2027-01-01T24:00:00Z|2027-01-01T23:00:00"},
		{"duration", "maxInclusive=P1M", "P27D|P1M|-P1Y", "P30D|P32D"},
	} {
		checkVerdicts(t, c.base+" "+c.facets, restricted(t, Builtin(c.base), texts(c.facets)...), c.fitting, c.others)
	}
}

func TestARestrictionKeepsTheFacetsOfItsBaseAndLeavesThatAlone(t *testing.T) {
	base := restricted(t, Builtin("string"), "pattern=a.*", "maxLength=3")
	checkVerdicts(t, "first", restricted(t, base, "pattern=.*b"), "ab", "bb|aa|aaab")
	checkVerdicts(t, "second", restricted(t, base, "pattern=.*c"), "ac", "ab")
	checkVerdicts(t, "base", base, "aa", "b")
}

func TestListsAndUnions(t *testing.T) {
	size, err := Union([]*Type{Builtin("byte"), restricted(t, Builtin("token"), "enumeration=big")})
	if err != nil {
		t.Fatal(err)
	}
	checkVerdicts(t, "union", size, "7| big ", "700|small")
	checkVerdicts(t, "restricted union", restricted(t, size, "enumeration=07"), "7", "8|big")
	checkVerdicts(t, "list", restricted(t, List(size), "maxLength=2"), "|1\n big", "1 2 3|1 x")
	checkVerdicts(t, "enumerated list", restricted(t, List(size), "enumeration=1 2"), "01  +2", "2 1|12")

	const want = "has an item, number 2, that must be of type byte, or must be one of big"
	if _, err := read(t, List(size), "1 x"); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAFacetThatCannotBeUsedIsRefused(t *testing.T) {
	for _, c := range []struct{ base, facet, value string }{
		{"string", "minInclusive", "a"},
		{"string", "totalDigits", "2"},
		{"string", "length", "-1"},
		{"string", "whiteSpace", "trim"},
		{"int", "maxLength", "2"},
		{"int", "enumeration", "one"},
		{"date", "maxInclusive", "today"},
	} {
		if err := Builtin(c.base).Restrict().Add(c.facet, c.value, nil); err == nil {
			t.Errorf("%v is taken", c)
		}
	}
}

// FuzzRead checks that no text crashes a type, and that each value is in order with itself.
func FuzzRead(f *testing.F) {
	for _, c := range builtinSamples {
		for _, text := range slices.Concat(texts(c.fitting), texts(c.others)) {
			f.Add(c.name, text)
		}
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		typ := Builtin(name)
		if typ == nil {
			return
		}
		v, err := read(t, typ, text)
		if err != nil || v.primitive.compare == nil {
			return
		}
		if order, isKnown := v.primitive.compare(v, v); order != 0 || !isKnown {
			t.Errorf("got %d, %v", order, isKnown)
		}
	})
}
