package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request/vclock"
)

type generator struct{ *rand.Rand }

var participants = [3]string{"p", "q", "r"}

// formula returns one that always binds the variables, and binds no others than may.
func (g generator) formula(depth int, must, may []string) *formula {
	some := slices.DeleteFunc(slices.Clone(may), func(name string) bool { return !slices.Contains(must, name) && g.IntN(2) == 0 })
	f := &formula{op: "E." + string(rune('a'+g.IntN(3))), span: 1 + g.IntN(6), recent: g.IntN(3) == 0, ordered: len(must) == 2 && g.IntN(4) == 0}
	if depth == 0 || g.IntN(4) == 0 {
		f.variables = some
		return f
	}
	part := func(must, may []string) *formula { return g.formula(depth-1, must, may) }
	switch f.op = []string{"disj", "conj", "seq", "neg", "periodic", "after", "causes", "concurrent"}[g.IntN(8)]; f.op {
	case "disj":
		f.parts = []*formula{part(must, may), part(must, may)}
	case "after":
		f.parts = []*formula{part(must, may)}
	case "periodic":
		f.parts = []*formula{part(some, may), part(nil, some)}
	case "neg":
		split := g.IntN(len(some) + 1)
		f.parts = []*formula{part(nil, some), part(some[:split], may), part(some[split:], may)}
	default:
		f.parts = []*formula{part(must, may), part(nil, may)}
		if g.IntN(10) == 0 && (f.op == "seq" || f.op == "conj") {
			f.parts[1] = &formula{op: "at", span: g.IntN(20)}
		}
		g.Shuffle(2, func(i, j int) { f.parts[i], f.parts[j] = f.parts[j], f.parts[i] })
	}
	return f
}

const disorder = 2

// log has many events at one time, true vector clocks, and arrives a little out of order.
func (g generator) log() (facts []*fact, end int) {
	var clocks [3][3]int
	for range 5 + g.IntN(35) {
		end += g.IntN(3)
		own, other := g.IntN(3), g.IntN(3)
		for i := range clocks[own] {
			clocks[own][i] = max(clocks[own][i], clocks[other][i])
		}
		clocks[own][own]++
		fields := map[string]string{"k": fmt.Sprint(g.IntN(2)), "j": fmt.Sprint(g.IntN(2))}
		facts = append(facts, &fact{end + g.IntN(disorder+1), end, "E." + string(rune('a'+g.IntN(3))), participants[own], fields, clocks[own]})
	}
	slices.SortStableFunc(facts, func(a, b *fact) int { return a.number - b.number })
	for i, f := range facts {
		f.number = i
	}
	return facts, end
}

func (f *fact) event() *event.Event {
	clock, _ := vclock.Parse(fmt.Sprintf("p=%d,q=%d,r=%d", f.clock[0], f.clock[1], f.clock[2]))
	return &event.Event{
		Source: f.source, ID: fmt.Sprint("e", f.number), Type: f.kind, Time: second(f.time), Clock: clock,
		Fields: []event.Field{{Name: "k", Text: f.fields["k"]}, {Name: "j", Text: f.fields["j"]}},
	}
}

func TestAgreesWithTheDefinitions(t *testing.T) {
	outcomes := map[Outcome]int{}
	for seed := range uint64(1000) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		k, both := []string{"k"}, []string{"k", "j"}
		trigger, response := g.formula(3, both[:g.IntN(3)], both), g.formula(2, both[:g.IntN(3)], both)
		initiator, terminator, asker := g.formula(1, k, both), g.formula(1, nil, k), g.formula(2, k, both)
		deadline, recent := g.IntN(6), g.IntN(3) == 0
		source := fmt.Sprintf("fluent F(k) initiated by %s terminated by %s\nrule Not: when %s require not F(k)\nrule Soon: when %s expect %s within %ds consume %s",
			initiator, terminator, asker, trigger, response, deadline, map[bool]string{true: "recent", false: "oldest"}[recent])
		log, end := g.log()

		of := func(f *formula) []happening { return f.happenings(log, end) }
		want := summaries(append(prohibition("Not", of(asker), of(initiator), of(terminator)), expectation("Soon", of(trigger), of(response), deadline, end, recent)...))
		found := runWithRestarts(t, g, mustParse(t, source), log, end)
		got := found.lines()
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			for _, f := range log {
				t.Log(*f)
			}
			t.Fatalf("seed %d:\n%s\ngot\n%s\nwant\n%s", seed, source, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		ids := map[string]bool{}
		for _, v := range found.verdicts {
			if outcomes[v.Outcome]++; ids[v.ID] {
				t.Fatalf("seed %d: two verdicts have the id %s", seed, v.ID)
			}
			ids[v.ID] = true
		}
	}
	for _, outcome := range Outcomes {
		if outcomes[outcome] < 200 {
			t.Errorf("only %d verdicts were %s", outcomes[outcome], outcome)
		}
	}
}

// runWithRestarts goes through JSON now and then, as a monitor that takes over does.
func runWithRestarts(t *testing.T, g generator, space *Space, log []*fact, end int) *collector {
	found := new(collector)
	e := newEvaluator(space, Options{}, found, 0)
	for _, f := range log {
		e.Add(f.event())
		err := e.Advance(second(f.time - disorder))
		if err == nil && g.IntN(10) == 0 {
			var state State
			saved, marshalErr := json.Marshal(e.State())
			if err = cmp.Or(marshalErr, json.Unmarshal(saved, &state)); err == nil {
				e, err = Resume(space, Options{}, found, &state)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := e.finish(second(end)); err != nil {
		t.Fatal(err)
	}
	return found
}
