package xpath

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

// orders has a header, and n rows a and b. Each b refers to one a. The rows a are in groups
// of ten by g, and in three groups by t.
func orders(t testing.TB, n int) Node {
	var xml strings.Builder
	xml.WriteString("<r><hdr><cur>EUR</cur></hdr>")
	for i := range n {
		fmt.Fprintf(&xml, "<a id='%d' t='t%d'><n>n%[1]d</n><g>g%[3]d</g><q>%[4]d</q><p>0.%[4]d</p></a>", i, i%3, i/10, i%7)
	}
	for i := range n {
		fmt.Fprintf(&xml, "<b ref='%d'><k>%[1]d</k><k>%d</k></b>", i*31%n, i)
	}
	return rootOf(t, xml.String()+"</r>")
}

// loopOver returns a round for each selected node. $rows is /r/a, $some is /r/b, $i is the
// position, and $s is that as a string.
func loopOver(t testing.TB, selection string, root Node) (rounds []loopFrame) {
	rows := host{}.mustEval(t, "/r/a", root)
	some := host{}.mustEval(t, "/r/b", root)
	selected := host{}.mustEval(t, selection, root).(NodeSet)
	for i, n := range selected {
		rounds = append(rounds, loopFrame{
			at:        Focus{Node: n, Position: i + 1, Size: len(selected)},
			variables: []Value{rows, some, String(fmt.Sprint(i + 1)), Number(i + 1), Boolean(true)},
		})
	}
	return rounds
}

// workOf returns the work of all the rounds, and the last one's value.
func workOf(t *testing.T, x *Expr, rounds []loopFrame, cache *Cache) (work int, last Value) {
	t.Helper()
	for _, round := range rounds {
		e := &evaluation{ctx: t.Context(), frame: round, cache: cache}
		var err error
		if last, err = x.run(e, round.at); err != nil {
			t.Fatalf("%s: %v", x.source, err)
		}
		work += e.work + 1
	}
	return work, last
}

// everyday has expressions by the nodes that a loop evaluates them at.
var everyday = map[string][]string{
	"/r/b": {
		"/r/a[@id = current()/@ref]/n", "/r/a[current()/@ref = @id]", "//a[@id = current()/@ref]", "../a[@id = current()/@ref]",
		"$rows[@id = $s]", "$rows[@id = $i]", "$rows[number(@id) = $s]", "$rows[@id + 1 = $i]", "$rows[@id = current()/k]",
		"/r/*[@id = $s]", "//*[@id = $s]", "/r/a/@id[. = $s]/..", "/r/a/n[../@id = $s]", "$rows/n[. = concat('n', $i)]",
		"/r/b[k = $s]", "/r/a[concat(@t, '-', @id) = concat('t1-', $s)]", "/r/a[normalize-space(@id) = string(current()/@ref)]",
		"/r/a[q > 1 and @id = $s]", "/r/a[@id = $s and q < $i]", "/r/a[q < $i][@id = $s]", "/r/a[@t = 't1'][@id = $s]",
		"/r/a[@t = concat('t', $i mod 3) and @id = $s]", "/r/a[@id = $s or n = $s]", "/r/a[$yes][@id = $s]",
		"/r/b[k[. = $s]]", "/r/b[k[. > 0 and . = $i]]", "/r/a[@t = 't1' and @id = $s or n = $s]",
		"/r/a[@id = $s][1]", "/r/a[@id = $s][last()]", "//a[@id = $s][1]", "//a[@id = $s][last()]/n", "(//a[@id = $s])[1]",
		"/r/a[position() > 1][@id = $s]", "/r/a[position() > 1 and @id = $s]", "(/r/a | /r/b)[@id = $s]", "not(/r/a[@id = $s])",
		"/r/a[g = /r/a[@id = current()/@ref]/g]", "count(/r/a[@id = $some/@ref])", "count(/r/a[@id = current()/../b/@ref])",
		"preceding-sibling::a[@id = current()/@ref]", "preceding::a[@id = $s]", "preceding::*[@id = $s]", "preceding-sibling::hdr[1]",
		"@ref = /r/a/@id", "$rows/@id = $i", "$rows/n = $s", "$i + 9 < $rows/q", "$rows/n = $some/k", "/r/hdr/cur != $rows/../hdr/cur",
		"/r/a[$i]", "//a[$i]", "$rows[$i]", "/r/a[position() = $i]", "$rows[position() = $i - 1]", "/r/a[last()]", "$rows[last() - $i]",
	},
	"/r/a": {
		"q div sum(/r/a/q)", "q div sum(../a/q)", "sum(//q)", "sum($rows/q)", "count(//a)", "q = max(../a/q)", "avg($rows[q > 2]/p)",
		"count(distinct-values(../a/g))", "string-join(/r/a/@none, ',')", "count(/r/a/q[1])", "count(../a[position() mod 2 = 0])",
		"sum(../a[@t = current()/@t]/q)", "count(//a[@t = current()/@t])", "//a[@t = current()/@t][last()]",
		"count(. | ../a[@t = current()/@t][1])", "count(. | $some) = count($some)", "count(//a | //b)",
		"../hdr/cur", "/r/hdr/cur", "//cur", "ancestor::r/hdr/cur", "current()/../hdr/cur", "../missing", "not(../missing)",
		"count(preceding-sibling::a)", "count(following-sibling::*)", "count(preceding::a)", "count(following::q)", "count(preceding::*)",
		"count(preceding-sibling::hdr | preceding-sibling::a | following-sibling::b)",
		"count(preceding-sibling::a[q > 2])", "count(preceding-sibling::a[@t = current()/@t])", "count(preceding-sibling::a/q)",
		"preceding-sibling::a[g = current()/g][1]", "preceding-sibling::a[@t = current()/@t][last()]", "following-sibling::a[last()]",
		"following-sibling::a[g != current()/g][1]", "following-sibling::b[1]", "following::b[1]/k", "not(following-sibling::hdr)",
		"not(g = preceding-sibling::a/g)", "following::a/n = n", "not(preceding-sibling::a[n = current()/n])",
		"sum(preceding-sibling::a/p)", "sum(following-sibling::a/q)", "max(following-sibling::a/p)", "min(preceding::q)",
		"sum(preceding-sibling::a[@t = current()/@t]/p)", "sum($rows[position() <= $i]/p)", "sum(../a[position() < $i]/p)",
	},
	"/r/a/n":                  {"../../hdr/cur", "count(../preceding-sibling::a)", ". = preceding::a/n", "count(preceding::n)"},
	"distinct-values(/r/a/g)": {"sum(/r/a[g = current()]/q)", "count(//a[current() = g])", "sum($rows[g = current()][q > 1]/q)"},
	"/": {
		"/r/a[not(g = preceding-sibling::a/g)]", "/r/a[not(preceding-sibling::a/n = n)]", "//a[not(n = following-sibling::a/n)]",
		"//n[not(. = preceding::n)]", "//a[not(@id = preceding::a/@id)]", "/r/a/n[not(. = ../preceding-sibling::a/n)]",
		"//a[count(preceding-sibling::a) mod 2 = 0]", "//a[q > sum(../a/q) div count(../a)]", "//a[../hdr/cur = 'EUR']",
		"//a[not(../a/q > q)]", "//b[@ref = ../a/@id]", "//a/following-sibling::a[last()]", "//b/preceding::hdr[1]",
		"/r/a[not(n = preceding-sibling::a[q > 1]/n)]", "/r/a[following-sibling::b]",
	},
}

func TestLoopsAreLinear(t *testing.T) {
	small := orders(t, 200)
	large := orders(t, 2000)
	for selection, sources := range everyday {
		few := loopOver(t, selection, small)
		many := loopOver(t, selection, large)
		for _, source := range sources {
			x := mustCompile(t, source)
			before, _ := workOf(t, x, few, NewCache(xmltree.Unmetered))
			after, _ := workOf(t, x, many, NewCache(xmltree.Unmetered))
			if after > 13*before {
				t.Errorf("%s, at %s: ten times the rows took %d units against %d", source, selection, after, before)
			}
		}
	}
}

// The property test has short lists. These are long enough for the cache as it is used.
func TestEverydayResultsAreThePlainOnes(t *testing.T) {
	root := orders(t, 3*defaultFew+10)
	for selection, sources := range everyday {
		rounds := loopOver(t, selection, root)
		for _, source := range sources {
			x := mustCompile(t, source)
			cache := NewCache(xmltree.Unmetered)
			for i := 0; i < len(rounds) && checkRound(t, x, rounds[i], cache); {
				i++
			}
		}
	}
}

func TestCacheIsChargedAndRefunded(t *testing.T) {
	const memory = 1 << 20
	rounds := loopOver(t, "/r/b", orders(t, 500))
	join := mustCompile(t, "string(/r/a[@id = current()/@ref]/n)")
	for name, c := range map[string]struct {
		taken       int // by the rest of the request
		wantIndexed bool
	}{
		"plenty":        {taken: 0, wantIndexed: true},
		"only the list": {taken: memory - 40_000},
		"nothing":       {taken: memory},
	} {
		budget := limits.NewBudget(limits.Limits{Memory: memory})
		if err := budget.Spend(c.taken); err != nil {
			t.Fatal(err)
		}
		cache := NewCache(budget)
		work, last := workOf(t, join, rounds, cache)
		if isIndexed := work < 100*len(rounds); isIndexed != c.wantIndexed || last != String("n469") {
			t.Errorf("%s: got %s for %d units of work", name, last, work)
		}
		charged := memory - c.taken - int(budget.MemoryLeft())
		if charged > (memory-c.taken)/2 || c.wantIndexed && charged < 500*bucketSize {
			t.Errorf("%s: %d bytes were charged", name, charged)
		}
		cache.Close()
		if left := int(budget.MemoryLeft()); left != memory-c.taken {
			t.Errorf("%s: %d bytes are left after Close", name, left)
		}
	}
}

func TestCacheGivesWayToTheRequest(t *testing.T) {
	const memory = 1 << 20
	rounds := loopOver(t, "/r/b", orders(t, 512))
	join := mustCompile(t, "/r/a[@id = current()/@ref]")
	budget := limits.NewBudget(limits.Limits{Memory: memory})
	cache := NewCache(budget)
	// Between them, the rounds need every byte.
	for i := range rounds {
		workOf(t, join, rounds[i:i+1], cache)
		if i == 100 && cache.charged.Load() == 0 {
			t.Error("the cache kept nothing while there was room")
		}
		if err := budget.Spend(memory / len(rounds)); err != nil {
			t.Fatalf("round %d: %v", i, err)
		}
	}
}

func TestWhatNeverRepeatsIsNotKept(t *testing.T) {
	root := rootOf(t, "<r>"+strings.Repeat("<a>"+strings.Repeat("<v/>", 50)+"</a>", 1000)+"</r>")
	cache := NewCache(xmltree.Unmetered)
	workOf(t, mustCompile(t, "count(v)"), loopOver(t, "/r/a", root), cache)
	if charged := int(cache.charged.Load()); charged > 100*costSize {
		t.Errorf("%d bytes are kept", charged)
	}
}

// An index is built over all the rows, and so meets keys that the expression guards against.
func TestIndexAddsNoFailure(t *testing.T) {
	root := rootOf(t, "<r>"+strings.Repeat("<a t='json'>{\"id\": 7}</a><a t='text'>{</a>", 100)+"</r>")
	x := mustCompile(t, "count(/r/a[starts-with(@t, substring('json', 1, $i + 4)) and parse-json(.)/id = $i mod 8])")
	if _, last := workOf(t, x, loopOver(t, "/r/a", root)[:7], NewCache(xmltree.Unmetered)); last != Number(100) {
		t.Errorf("got %v", last)
	}
}

func TestNodesAreBuiltOnceOnlyIfNothingCanTell(t *testing.T) {
	root := rootOf(t, "<r><list>"+strings.Repeat("word ", 200)+"</list><a/><a/><a/><a/></r>")
	rounds := loopOver(t, "/r/a", root)
	tokens := mustCompile(t, "tokenize(../list)")
	for x, wantReused := range map[*Expr]bool{
		tokens:             false,
		tokens.Transient(): true,
		mustCompile(t, "tokenize(../list) | missing").Transient(): false,
	} {
		cache := NewCache(xmltree.Unmetered)
		_, third := workOf(t, x, rounds[:3], cache)
		_, fourth := workOf(t, x, rounds[3:], cache)
		if isReused := third.(NodeSet)[0] == fourth.(NodeSet)[0]; isReused != wantReused {
			t.Errorf("%s, marked %t: reused is %t", x.source, x.mayReuseNodes, isReused)
		}
	}
}

// endsLater is a context that is cancelled once it has been asked a number of times.
type endsLater struct {
	context.Context
	asks int
}

func (c *endsLater) Err() error {
	c.asks--
	if c.asks < 0 {
		return context.Canceled
	}
	return nil
}

// A failure while an answer is being built is forgotten, but the end of the request must not be.
func TestStopsWhereverItIsCancelled(t *testing.T) {
	root := rootOf(t, "<r>"+strings.Repeat("<a/>", 5000)+"</r>")
	x := mustCompile(t, "count(//a[count(following::a[count(following::a) > 1]) > 1])")
	for asks := 0; ; asks++ {
		ctx := &endsLater{Context: t.Context(), asks: asks}
		value, err := x.Eval(ctx, frame{}, Focus{Node: root})
		if ctx.asks >= 0 {
			if value != Number(4996) || asks < 5 {
				t.Errorf("got %v, %v after %d checks", value, err, asks)
			}
			return
		}
		if err == nil || ctx.asks < -10 {
			t.Fatalf("cancelled at check %d: got %v, %v, after %d more", asks, value, err, -ctx.asks)
		}
	}
}
