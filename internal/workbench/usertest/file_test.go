package usertest

import (
	"regexp"
	"testing"
)

func TestFits(t *testing.T) {
	for _, c := range []struct {
		text, pattern string
		want          bool
	}{
		{"abc", "abc", true}, {"abcd", "abc", false}, {"abc", "a*c", true}, {"a", "a*a", false}, {"", "**", true}, {"a?[b", "*?[*", true}, {"cba", "*a*b*", false},
	} {
		if fits(c.text, c.pattern) != c.want {
			t.Errorf("%q against %q is not %t", c.text, c.pattern, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("cases:\n  - {name: a, inputs: {n: [007]}, backends: [{request: '*', soap: <r/>}], expect: [//a]}")
	f.Add("cases: [{name: a, rules: r, events: [{at: 1s, type: a.b}]}, ~]")
	f.Add("cases:\n\t- a")
	placed := regexp.MustCompile(`^t\.test\.yaml:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, source string) {
		if regexp.MustCompile(`file|\\`).MatchString(source) {
			t.Skip("it could name any file")
		}
		if _, err := parse("t.test.yaml", []byte(source), nil); err != nil && !placed.MatchString(err.Error()) {
			t.Error("no position:", err)
		}
	})
}
