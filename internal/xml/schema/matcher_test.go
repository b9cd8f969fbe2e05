package schema

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

func single(name string, least, most int) *Particle {
	return &Particle{Kind: Single, Min: least, Max: most, Element: &Element{Name: xmltree.Name{Local: name}}}
}

func groupOf(kind Kind, least, most int, parts ...*Particle) *Particle {
	return &Particle{Kind: kind, Min: least, Max: most, Parts: parts}
}

// accepts takes each letter of a word for a child. It also returns the most states that were kept.
func accepts(content *Particle, word string) (isAccepted bool, states int, err error) {
	var m Matcher
	m.Start(content)
	for i := range len(word) {
		leaf, err := m.Next("", word[i:i+1])
		if leaf == nil {
			return false, states, err
		}
		states = max(states, len(m.current.list))
	}
	return m.IsComplete(), states, nil
}

// randomModel also returns the regular expression that means the same.
func randomModel(random *rand.Rand, depth int) (*Particle, string) {
	least := random.IntN(3)
	most := max(1, least+random.IntN(3))
	count := fmt.Sprintf("{%d,%d}", least, most)
	if random.IntN(5) == 0 {
		most = Unbounded
		count = fmt.Sprintf("{%d,}", least)
	}
	if depth == 0 || random.IntN(4) == 0 {
		name := string(rune('a' + random.IntN(3)))
		return single(name, least, most), name + count
	}
	group := groupOf(Kind(random.IntN(2)), least, most)
	var parts []string
	for range 1 + random.IntN(3) {
		part, expression := randomModel(random, depth-1)
		group.Parts = append(group.Parts, part)
		parts = append(parts, expression)
	}
	separator := map[Kind]string{Sequence: "", Choice: "|"}[group.Kind]
	return group, "(?:" + strings.Join(parts, separator) + ")" + count
}

// wordsUpTo returns all those of a, b and c.
func wordsUpTo(length int) []string {
	words := []string{""}
	for i := 0; len(words[i]) < length; i++ {
		words = append(words, words[i]+"a", words[i]+"b", words[i]+"c")
	}
	return words
}

func TestAModelAcceptsWhatItsRegularExpressionDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := wordsUpTo(5)
	for n := 7; n < 30; n++ {
		words = append(words, strings.Repeat("a", n), strings.Repeat("ab", n))
	}
	accepted := 0
	for range 250 {
		model, expression := randomModel(random, 3)
		reference := regexp.MustCompile("^" + expression + "$")
		for _, word := range words {
			got, _, err := accepts(model, word)
			if err == nil && got != reference.MatchString(word) {
				t.Fatalf("%s on %q: got %v", expression, word, got)
			}
			if got {
				accepted++
			}
		}
	}
	if accepted < 5000 {
		t.Errorf("only %d words were accepted", accepted)
	}
}

func TestAllTakesAnyOrderAndEachPartOnce(t *testing.T) {
	all := groupOf(All, 0, 1, single("a", 1, 1), single("b", 0, 1), single("c", 1, 1))
	for word, want := range map[string]bool{"": true, "ca": true, "bca": true, "a": false, "b": false, "aca": false} {
		if got, _, _ := accepts(all, word); got != want {
			t.Errorf("%q: got %v", word, got)
		}
	}
}

func TestTheWorkOnAChildDoesNotDependOnCounts(t *testing.T) {
	const n = 100_000
	for name, model := range map[string]*Particle{
		"flat":         single("a", n, n),
		"nested":       groupOf(Sequence, 1, 1000, single("a", 1, 100)),
		"exact":        groupOf(Sequence, 100, 100, groupOf(Choice, 10, 10, single("a", 100, 100))),
		"with minimum": groupOf(Sequence, 2, 1000, single("a", 2, 100), single("b", 0, 1)),
		"thrice":       groupOf(Sequence, 1, 100, groupOf(Sequence, 1, 100, single("a", 1, 10))),
	} {
		isAccepted, states, err := accepts(model, strings.Repeat("a", n))
		if !isAccepted || states > 8 {
			t.Errorf("%s: got %v and %v, with %d states", name, isAccepted, err, states)
		}
		if isAccepted, _, _ := accepts(model, strings.Repeat("a", n+1)); isAccepted {
			t.Errorf("%s takes one too many", name)
		}
	}
}

func TestAHopelesslyAmbiguousModelIsAnError(t *testing.T) {
	model := groupOf(Sequence, 1, 1)
	for range maxStates + 1 {
		model.Parts = append(model.Parts, single("a", 0, 1))
	}
	if _, _, err := accepts(model, "a"); !errors.Is(err, errAmbiguous) {
		t.Errorf("got %v", err)
	}
}
