package xpath

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const patternDocument = `<a k="1"><b><a><b k="2">t</b><c/><b/></a><!--c--></b><c k="1"><?p?><b/>u<b k="1"><c><c/></c></b></c></a>`

var patterns = map[string]float64{
	"a": 0, "@k": 0, "processing-instruction('p')": 0, "child::b": 0,
	"*": -0.5, "@*": -0.5, "node()": -0.5, "text()": -0.5, "attribute::node()": -0.5, "processing-instruction()": -0.5,
	"/": 0.5, "/a": 0.5, "//b": 0.5, "a/b": 0.5, "a//b": 0.5, "/a//a/b//text()": 0.5, "a//b//c/c": 0.5, "c//@k": 0.5, "/*/*/a": 0.5,
	"b[1]": 0.5, "b[last()]": 0.5, "*[@k][2]": 0.5, "*[2][@k]": 0.5, "*[@k = 1]//b[not(*)]": 0.5, "node()[position() > 1]/node()": 0.5,
}

// checkPattern holds a pattern to its definition: a node matches if the pattern, as a path from
// some node, selects it.
func checkPattern(t *testing.T, source string, alternatives []*Pattern) {
	path, err := CompileStandard(source, host{})
	if err != nil {
		t.Fatalf("%s is no expression: %v", source, err)
	}
	root := rootOf(t, patternDocument)
	v := NewEvaluator(t.Context(), frame{}, nil)
	defer v.Close()
	var all, selected NodeSet
	root.Walk(func(n Node) bool {
		all = append(all, n)
		walkAttributes(n, func(a Node) bool {
			all = append(all, a)
			return true
		})
		return true
	})
	for _, n := range all {
		nodes, err := v.Nodes(path, Focus{Node: n, Position: 1, Size: 1}, "")
		if err != nil {
			return
		}
		selected = append(selected, nodes...)
	}
	for i, n := range all {
		matches := false
		for _, alternative := range alternatives {
			found, err := v.Matches(alternative, n)
			if err != nil {
				return
			}
			kinds, local := alternative.Matchable()
			matches = matches || found && slices.Contains(kinds, n.Kind()) && (local == "" || local == n.Name().Local)
		}
		if matches != slices.Contains(selected, n) {
			t.Errorf("%s on node %d is %t", source, i, matches)
		}
	}
}

func TestPatterns(t *testing.T) {
	for source, priority := range patterns {
		alternatives, err := CompilePattern(source, host{})
		if err != nil || alternatives[0].Priority() != priority {
			t.Fatal(source, err)
		}
		checkPattern(t, source, alternatives)
	}
	for _, source := range []string{"", ".", "a/..", "ancestor::a", "a |", "(a)", "1", "a = b", "a/", "//", "$v", "'a'/b"} {
		if _, err := CompilePattern(source, host{}); err == nil {
			t.Error(source, "is taken")
		}
	}
}

func TestAPatternTriesNoCombinationsOfAncestors(t *testing.T) {
	deepest := rootOf(t, strings.Repeat("<a>", 200)+strings.Repeat("</a>", 200))
	deepest.Walk(func(n Node) bool {
		deepest = n
		return true
	})
	alternatives, _ := CompilePattern("b"+strings.Repeat("//a", 20), host{})
	v := NewEvaluator(t.Context(), frame{}, nil)
	if matches, err := v.Matches(alternatives[0], deepest); matches || err != nil || v.e.work > 400 {
		t.Error(matches, err, v.e.work)
	}
}

func FuzzCompilePattern(f *testing.F) {
	for source := range patterns {
		f.Add(source + " | id('x')/a")
	}
	f.Fuzz(func(t *testing.T, source string) {
		// In a pattern, current() is the node that is being matched.
		if alternatives, err := CompilePattern(source, host{}); err == nil && len(source) < 100 && !strings.Contains(source, "current") {
			checkPattern(t, source, alternatives)
		}
	})
}

func TestShortNumbersAreReadAsLongOnesAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		digits := strconv.FormatInt(random.Int64N(1e14), 10)
		point := random.IntN(len(digits) + 1)
		text := digits[:point] + "." + digits[point:]
		if want, _ := strconv.ParseFloat(text, 64); String(text).Number() != want {
			t.Fatal(text)
		}
	}
}
