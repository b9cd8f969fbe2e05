package xpath

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

// grammar gives the forms that each <SYMBOL> of a random expression may take.
var grammar = map[string][]string{
	"EXPR": {
		"<SET>", "<SET>", "<SET>", "count(<SET>)", "count(. | <SET>)", "not(<SET>)", "<TOTAL>(<SET>)", "<TOTAL>(<SIDE>::<NAME>/<FIELD>)",
		"count(<BASE>/<FIELD> | <BASE> | <BASE>/<FIELD>)", "<PROBE> <OP> <SET>", "<SET> <OP> <PROBE>", "<KEY> <OP> <SIDE>::<NAME>/<FIELD>", "string-join(<SET>, $s)", "distinct-values(<SET>)",
	},
	"SET": {
		"<BASE><PRED>", "<BASE><PRED>", "<BASE><PRED><PRED>", "<BASE><PRED><PRED><PRED>", "<BASE><PRED>/<STEP>", "<BASE>/<STEP>",
		"<BASE>/<STEP><PRED>", "<BASE>/<STEP><PRED><PRED>", "(<BASE><PRED>)<PRED>", "(<BASE> | <BASE>)<PRED>",
	},
	"BASE": {
		"/r/<NAME>", "//<NAME>", "../<NAME>", "$rows", "$some", "<SIDE>::<NAME>", "<SIDE>::<NAME>", "<AXIS>::<NAME>", "//@k",
		"$rows/<STEP>", "current()/<SIDE>::<NAME>",
	},
	"STEP":  {"<FIELD>", "<FIELD>", "<AXIS>::<NAME>", "<SIDE>::<NAME>"},
	"SIDE":  {"preceding-sibling", "following-sibling", "preceding", "following"},
	"AXIS":  {"child", "descendant", "descendant-or-self", "self", "parent", "ancestor", "ancestor-or-self", "attribute"},
	"NAME":  {"a", "a", "a", "b", "*", "node()"},
	"FIELD": {"@k", "@n", "v", "v", "a", "text()"},
	"TOTAL": {"sum", "sum", "min", "max", "avg"},
	"OP":    {"=", "=", "=", "=", "!=", "<", "<=", ">", ">="},
	"PRED":  {"[<TEST>]", "[<TEST>]", "[<TEST> and <TEST>]", "[<TEST> or <TEST>]", "[<PLACE>]", "[<PLACE>]", "[<PLACE> and <TEST>]"},
	"TEST": {
		"<KEY> = <PROBE>", "<KEY> = <PROBE>", "<PROBE> = <KEY>", "<KEY> <OP> <PROBE>", "<FIELD>", "not(<KEY> = <PROBE>)",
		"<KEY> = <SIDE>::a/<FIELD>", "<SIDE>::a[<TEST>]", "$yes", "matches('a', @re)",
		"<FIELD>[<TEST>]", "a[<TEST>]/v", "(<KEY> = <PROBE> and <TEST>)",
	},
	"KEY": {
		"<FIELD>", "<FIELD>", "<FIELD>", ".", "../@k", "number(@k)", "string(v)", "concat(@k, $s)", "count(v)", "boolean(v)",
		"v[. = $s]", "@k + current()/@k", "tokenize(@k)",
	},
	"PROBE": {
		"$s", "$i", "$yes", "$some", "$some/@k", "current()/<FIELD>", "current()/<FIELD>", "current()", "number(current()/@k)",
		"1", "'1'", "/r/@k", "/r/a/v", "-0", "''",
	},
	"PLACE": {
		"1", "1", "2", "last()", "last()", "last() - 1", "$i", "$s", "1.5", "count(/r/b)", "number(@k)", "position() mod 2 = 0",
		"position() <OP> <PROBE>", "<PROBE> <OP> position()", "position() <OP> last() div 2", "position() > 1 and position() <= $i",
	},
}

var symbol = regexp.MustCompile(`<[A-Z]+>`)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func expand(r *rand.Rand, form string) string {
	return symbol.ReplaceAllStringFunc(form, func(name string) string {
		return expand(r, pick(r, grammar[strings.Trim(name, "<>")]...))
	})
}

// randomRows has values that are equal as numbers but not as text, that are no numbers, and
// whose sum depends on the order. A row's @re is seldom, but sometimes, a mistake.
func randomRows(r *rand.Rand, count, depth int) string {
	var xml strings.Builder
	for range count {
		name := pick(r, "a", "a", "a", "b")
		key := pick(r, "0", "1", "1", "2", "1.0", " 1", "-0", "x", "", "1 2")
		fmt.Fprintf(&xml, "<%s k='%s' n='%d'", name, key, r.IntN(4))
		if r.IntN(25) == 0 {
			xml.WriteString(" re='('")
		}
		xml.WriteString(">")
		for range r.IntN(3) {
			fmt.Fprintf(&xml, "<v>%s</v>", pick(r, "0", "1", "2", "0.1", "0.7", "3"))
		}
		if depth > 0 && r.IntN(3) == 0 {
			xml.WriteString(randomRows(r, r.IntN(4), depth-1))
		}
		fmt.Fprintf(&xml, "</%s>%s", name, pick(r, "", "", "", "1"))
	}
	return xml.String()
}

// loopNames are the variables of a loopFrame, by slot.
type loopNames struct{ host }

var loopVariables = []string{"rows", "some", "s", "i", "yes"}

func (loopNames) Variable(name string) (int, error) {
	if slot := slices.Index(loopVariables, name); slot >= 0 {
		return slot, nil
	}
	return 0, fmt.Errorf("unknown variable $%s", name)
}

// loopFrame is one round of a loop.
type loopFrame struct {
	at        Focus
	variables []Value
}

func (f loopFrame) Variable(slot int) Value { return f.variables[slot] }
func (loopFrame) Limits() xmltree.Limits    { return xmltree.Limits{}.OrDefault() }

func mustCompile(t testing.TB, source string) *Expr {
	t.Helper()
	x, err := Compile(source, loopNames{})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return x
}

// randomLoop goes over two documents, with variables that change now and then.
func randomLoop(t *testing.T, r *rand.Rand) (rounds []loopFrame) {
	var rows, all NodeSet
	for _, count := range []int{12, 4} {
		root := rootOf(t, fmt.Sprintf("<r k='%d'>%s</r>", r.IntN(3), randomRows(r, count, r.IntN(3))))
		rows = append(rows, host{}.mustEval(t, "/r/*", root).(NodeSet)...)
		all = append(all, host{}.mustEval(t, "/ | //node() | //@k", root).(NodeSet)...)
	}
	listed := pick(r, rows, rows[:12])
	var variables []Value
	for i := range 30 {
		if i == 0 || r.IntN(4) == 0 {
			some := slices.DeleteFunc(slices.Clone(rows), func(Node) bool { return r.IntN(4) == 0 })
			number := pick(r, 0, 1, 2, 3, 5, 2.5, math.NaN(), math.Inf(1))
			variables = []Value{listed, some, String(pick(r, "1", "2", "", "x")), Number(number), Boolean(r.IntN(3) > 0)}
		}
		at := pick(r, pick(r, rows, rows, all)...)
		rounds = append(rounds, loopFrame{at: Focus{Node: at, Position: i + 1, Size: 30}, variables: variables})
	}
	return rounds
}

// cacheFrom returns a cache that takes lists of that length to be long. With math.MaxInt,
// no list is, and so every step is a plain walk.
func cacheFrom(few int) *Cache {
	c := NewCache(xmltree.Unmetered)
	c.few = few
	return c
}

// checkRound holds an evaluation with the cache to a plain one. XPath lets an evaluator leave
// out a predicate that cannot matter, so the cache may spare a failure, but never add one.
func checkRound(t *testing.T, x *Expr, round loopFrame, cache *Cache) bool {
	want, err := x.EvalCached(t.Context(), round, round.at, cacheFrom(math.MaxInt))
	got, cachedErr := x.EvalCached(t.Context(), round, round.at, cache)
	if err == nil && (cachedErr != nil || !new(evaluation).isSameValue(canonical(got), canonical(want))) {
		t.Errorf("%s, in round %d: got %v, %v, want %v", x.source, round.at.Position, describe(got), cachedErr, describe(want))
		return false
	}
	return true
}

// canonical makes all NaNs one.
func canonical(v Value) Value {
	if number, is := v.(Number); is && math.IsNaN(float64(number)) {
		return Number(math.NaN())
	}
	return v
}

func describe(v Value) string {
	if nodes, is := v.(NodeSet); is {
		return fmt.Sprintf("%q", texts(nodes))
	}
	return fmt.Sprint(v)
}

func TestCacheChangesNoResult(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 1))
	for range 60 {
		rounds := randomLoop(t, r)
		for range 25 {
			x := mustCompile(t, expand(r, "<EXPR>"))
			cache := cacheFrom(pick(r, 1, 2, 4))
			for _, round := range rounds {
				if !checkRound(t, x, round, cache) {
					return
				}
			}
		}
	}
}

func TestParallelRoundsShareACache(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 2))
	for i := range 200 {
		rounds := randomLoop(t, r)
		x := mustCompile(t, expand(r, "<EXPR>"))
		cache := cacheFrom(2)
		start := make(chan struct{})
		var all sync.WaitGroup
		for _, round := range rounds {
			all.Go(func() {
				<-start
				checkRound(t, x, round, cache)
				if i%4 == 0 && round.at.Position == 20 {
					cache.Close() // as a round does that finds the request short of memory
				}
			})
		}
		close(start)
		all.Wait()
	}
}

// FuzzCache holds any expression at all to its plain result.
func FuzzCache(f *testing.F) {
	r := rand.New(rand.NewPCG(15, 3))
	for seed := range uint64(20) {
		f.Add(expand(r, "<EXPR>"), seed)
	}
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		x, err := Compile(source, loopNames{})
		// These make new nodes each time, which are never the same as the last ones.
		if err != nil || strings.Contains(source, "tokenize") || strings.Contains(source, "parse-") || len(source) > 200 {
			return
		}
		cache := cacheFrom(2)
		for _, round := range randomLoop(t, rand.New(rand.NewPCG(seed, 0))) {
			checkRound(t, x, round, cache)
		}
	})
}
