package pattern

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// Each text is parted from the next by a bar.
var samples = []struct{ pattern, fitting, others string }{
	{`a.c`, "abc|aéc", "a\nc|a\rc|xabc|abcx|abc\n"},
	{`^a$`, "^a$", "a"},
	{`a|`, "a|", "aa"},
	{`\d+`, "12|١٢", "1a|"},
	{`\w`, "a|é|$", "_|-| "},
	{`\s\S`, " a|\ta", "\fa|  "},
	{`\i\c*`, "a-1|:x|_é", "1a|-|a b"},
	{`[a-z-[aeiou]]+`, "xyz", "xay"},
	{`[^a-z-[0-9]]`, "A", "a|5"},
	{`[\p{L}-[\p{Lu}-[Q]]]`, "a|Q", "A|1"},
	{`[+-]?[-a]`, "+-|a|--", "+|,a"},
	{`[\^\-\]\\]`, `^|-|]|\`, "a"},
	{`\p{IsGreek}\P{IsBasicLatin}`, "αé", "aé|αa"},
	{`\p{Nd}{2,3}`, "12|123", "1|1234"},
	{`(ab){2,}`, "abab|ababab", "ab|ababa"},
	{`\d\/\d`, "1/2", `1\/2`},
	{`[a-[a]]?`, "", "a"},
	{`𐌰{2}`, "𐌰𐌰", "𐌰"},
}

func matches(t *testing.T, p *Pattern, text string) bool {
	t.Helper()
	fits, err := p.Matches(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return fits
}

func TestPatternsHaveTheSyntaxOfXMLSchema(t *testing.T) {
	for _, c := range samples {
		p := New(c.pattern)
		for text := range strings.SplitSeq(c.fitting, "|") {
			if !matches(t, p, text) {
				t.Errorf("%s refuses %q", p, text)
			}
		}
		for text := range strings.SplitSeq(c.others, "|") {
			if matches(t, p, text) {
				t.Errorf("%s takes %q", p, text)
			}
		}
	}
}

var mistakes = map[string]string{
	`(a`:                      "never closed",
	`a)`:                      "has no (",
	`[a`:                      "never closed",
	`[]`:                      "empty",
	`[z-a]`:                   "a range must go",
	`[a-\d]`:                  "a range must go",
	`a**`:                     "nothing to repeat",
	`a+?`:                     "nothing to repeat",
	`(?i)a`:                   "nothing to repeat",
	`a{3,2}`:                  "goes backwards",
	`a{,2}`:                   "starts no count",
	`\b`:                      `no escape \b`,
	`(a)\1`:                   `no escape \1`,
	`a\`:                      "ends with a backslash",
	`\p{Klingon}`:             "no category or block Klingon",
	`((a{999}){999}){999}`:    "too large",
	`a{99999999999999999999}`: "too large",
	strings.Repeat("(", 200):  "nest deeper",
}

func TestAMistakeIsNamed(t *testing.T) {
	for source, want := range mistakes {
		if err := New(source).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestCountsBeyondThoseOfPackageRegexpAreExact(t *testing.T) {
	for _, c := range []struct{ least, most int }{{0, 4000}, {1000, 1001}, {1500, 2500}, {2001, 2001}, {999, 3000}} {
		p := New(fmt.Sprintf(`a{%d,%d}`, c.least, c.most))
		for _, n := range []int{0, c.least - 1, c.least, c.least + 1, 1000, 2000, c.most - 1, c.most, c.most + 1} {
			if n >= 0 && matches(t, p, strings.Repeat("a", n)) != (c.least <= n && n <= c.most) {
				t.Errorf("%s is wrong about %d", p, n)
			}
		}
	}
	nested := New(`(a{40}b){40,}`)
	round := strings.Repeat("a", 40) + "b"
	if matches(t, nested, strings.Repeat(round, 39)) || !matches(t, nested, strings.Repeat(round, 90)) {
		t.Errorf("%s counts wrongly", nested)
	}
}

func TestALongTextIsMatchedWithoutBacktrackingUntilTheContextEnds(t *testing.T) {
	p := New(`(a*)*b`)
	text := strings.Repeat("a", 1<<20)
	if matches(t, p, text) || !matches(t, p, text+"b") {
		t.Error("the verdict is wrong")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Matches(ctx, text); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// plain matches the patterns that mean the same to package regexp.
var plain = regexp.MustCompile(`^[a-c()|?*+]*$`)

func FuzzTranslate(f *testing.F) {
	for _, c := range samples {
		f.Add(c.pattern, c.fitting)
	}
	for source := range mistakes {
		f.Add(source, "a")
	}
	f.Add(`(a|bc)*c?`, "abcc")
	f.Fuzz(func(t *testing.T, source, text string) {
		translated, err := translate(source)
		if err != nil || translated.size > 1000 {
			return
		}
		if _, err := regexp.Compile(translated.text); err != nil {
			t.Fatalf("the translation is not sound: %v", err)
		}
		got := matches(t, New(source), text)
		if plain.MatchString(source) && got != regexp.MustCompile(`\A(?:`+source+`)\z`).MatchString(text) {
			t.Errorf("got %v", got)
		}
	})
}
