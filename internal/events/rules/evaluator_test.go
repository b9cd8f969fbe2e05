package rules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request/vclock"
)

func second(n int) time.Time { return time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC) }

type collector struct {
	verdicts []*Verdict
	actions  []*Action
}

func (c *collector) Verdict(v *Verdict) error { c.verdicts = append(c.verdicts, v); return nil }
func (c *collector) Action(a *Action) error   { c.actions = append(c.actions, a); return nil }

func (c *collector) lines() (lines []string) {
	for _, v := range c.verdicts {
		lines = append(lines, summary(v))
	}
	for _, a := range c.actions {
		lines = append(lines, "call "+a.Service+pairsOf(a.Inputs))
	}
	return lines
}

func (c *collector) are(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(c.lines(), "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func pairsOf(b map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(b)) {
		text += " " + name + "=" + b[name]
	}
	return text
}

func summary(v *Verdict) string {
	return fmt.Sprintf("%s %s %g %s%s", v.Rule, v.Outcome, v.Happened.Sub(second(0)).Seconds(), strings.Join(v.Witnesses, "+"), pairsOf(v.Bindings.ByName()))
}

func mustParse(t testing.TB, source string) *Space {
	t.Helper()
	space, err := Parse("s.rules", []byte(source))
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return space
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// events reads "SECOND TYPE name=value...; ...". They get the ids 1, 2 and so on.
func events(short string) (all []*event.Event) {
	for i, line := range strings.Split(short, "; ") {
		words := strings.Fields(line)
		n, _ := strconv.Atoi(words[0])
		e := &event.Event{Source: "test", ID: strconv.Itoa(i + 1), Type: words[1], Time: second(n)}
		for _, pair := range words[2:] {
			switch name, value, _ := strings.Cut(pair, "="); name {
			case "@source":
				e.Source = value
			case "@space":
				e.Space = value
			case "@heard":
				e.Heard, _ = vclock.Parse(value)
			default:
				e.Fields = append(e.Fields, event.Field{Name: name, Text: value})
			}
		}
		all = append(all, e)
	}
	return all
}

func logOf(all []*event.Event) (log string) {
	for _, e := range all {
		log += string(e.JSON()) + "\n"
	}
	return log
}

func replay(t *testing.T, source, log string, options Options) *collector {
	t.Helper()
	found := new(collector)
	if _, err := Replay(mustParse(t, source), options, event.Log{Name: "log", Data: strings.NewReader(log)}, found); err != nil {
		t.Fatal(err)
	}
	return found
}

const figure2Verdicts = "A1 satisfied 9 L2+L3 car=v1 park=l1; A1 satisfied 34 L9+L10 car=v2 park=l2; A3 violated 51 L9+L13 car=v2; " +
	"A2 unjustified 52 L11+L13+L14 car=v2 customer=c1 park=l2"

func TestFigure2(t *testing.T) {
	rules, log := readFile(t, "testdata/figure2.rules"), readFile(t, "testdata/figure2.jsonl")
	replay(t, rules, log, Options{}).are(t, figure2Verdicts)

	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	lines := strings.Split(strings.TrimSpace(log), "\n")
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte("["+strings.Join(lines, ",")+"]"), "", "  "); err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(log, "\n", "\r\n\r\n"), utf16, indented.String(), log + log} {
		replay(t, rules, saved, Options{}).are(t, figure2Verdicts)
	}
	slices.Reverse(lines)
	if found := replay(t, rules, strings.Join(lines, "\n"), Options{}); len(found.verdicts) != 4 || found.verdicts[2].Outcome != Violated {
		t.Error("from a reversed log:", found.lines())
	}
}

func TestFigure3(t *testing.T) {
	senders := map[string]string{"c1": "a1", "b2": "a3", "a4": "c2", "a5": "b3", "c4": "b4"}
	last, clocks := map[string]vclock.Clock{}, map[string]vclock.Clock{}
	var all []*event.Event
	for i, name := range strings.Fields("a1 b1 c1 a2 c2 a3 b2 c3 a4 b3 b4 a5 c4") {
		source := name[:1]
		last[source] = last[source].Tick(source, clocks[senders[name]])
		clocks[name] = last[source]
		// The wall clocks run backwards, and must not matter.
		all = append(all, &event.Event{Source: source, ID: name, Type: "E." + name, Time: second(20 - i), Clock: last[source]})
	}
	if got := clocks["c4"].String(); got != "a=3,b=4,c=4" {
		t.Errorf("V(c4) is %s", got)
	}
	for relation, pairs := range map[string]string{
		"causes":     "a1,c1 a3,b2 c2,a4 b3,a5 b4,c4 a2,c4 b1,c4 c3,c4",
		"concurrent": "a2,b1 b1,c3 a2,c3 a3,c1 c1,b2 a4,c4",
	} {
		for pair := range strings.FieldsSeq(pairs) {
			x, y, _ := strings.Cut(pair, ",")
			rules := fmt.Sprintf("on causes(E.%s, E.%s) within 1m call causes\non causes(E.%[2]s, E.%[1]s) within 1m call reversed\n"+
				"on concurrent(E.%[1]s, E.%[2]s) within 1m call concurrent", x, y)
			replay(t, rules, logOf(all), Options{}).are(t, "call "+relation)
		}
	}
}

func TestMeanings(t *testing.T) {
	const paid = "rule R: when Q.order(id) expect Q.pay(id) within 5s"
	for _, c := range []struct{ name, rules, log, want string }{
		{"a window includes its end", paid, "1 Q.order id=a; 1 Q.order id=b; 6 Q.pay id=a; 7 Q.pay id=b", "R satisfied 6 1+3 id=a; R violated 6 2 id=b"},
		{"and its start", paid, "1 Q.pay id=a; 1 Q.order id=a", "R satisfied 1 1+2 id=a"},
		{"one response meets one obligation", paid, "1 Q.order id=a; 2 Q.order id=a; 3 Q.pay id=a; 9 x.x", "R satisfied 3 1+3 id=a; R violated 7 2 id=a"},
		{"or the newest", paid + " consume recent", "1 Q.order id=a; 2 Q.order id=a; 3 Q.pay id=a; 9 x.x", "R satisfied 3 2+3 id=a; R violated 6 1 id=a"},
		{"the log ends", paid, "1 Q.order id=a; 6 x.x", "R inconclusive 6 1 id=a"},
		{"a missing field does not match", paid, "1 Q.order; 9 x.x", ""},
		{"a heartbeat", "rule R: when Q.beat() expect Q.beat() within 2s", "1 Q.beat; 2 Q.beat; 9 x.x", "R satisfied 2 1+2; R violated 4 2"},
		{"renames and literals", `on Q.a(from: u, to: u, n: 5, "the park": 'l 2') call x` + "\n" + `on Q.a(from: u, to: u, n: 5) call y`,
			"1 Q.a from=p to=q n=5; 2 Q.a from=p to=p n=6; 3 Q.a from=q to=q n=5", "call y u=q"},
		{"a test picks the partner", "rule R: when Q.order(id, total) expect Q.pay(id, amount) where $amount >= $total within 5s",
			"1 Q.order id=a total=100; 2 Q.pay id=a amount=9; 3 Q.pay id=a amount=100", "R satisfied 3 1+3 amount=100 id=a total=100"},
		{"a test in one branch", "rule R: when Q.order(id, total, by) expect disj(Q.pay(id, amount) where $amount = $total, Q.leave(by)) within 5s",
			"1 Q.order id=a total=1 by=z; 2 Q.pay id=a amount=2; 3 Q.leave by=z", "R satisfied 3 1+3 by=z id=a total=1"},
		{"a test over lines", "on Q.a(n, s) where $n > 1 # not )\n  and (contains($s, '#,)') or $s = 'call') call x", "1 Q.a n=2 s=#,); 2 Q.a n=1 s=call", "call x n=2 s=#,)"},
		{"a test in what is forbidden", "on neg(Q.pay(id, amount) where $amount >= $total, Q.order(id, total), Q.ship(id)) within 9s call x",
			"1 Q.order id=a total=5; 1 Q.order id=b total=5; 2 Q.pay id=a amount=5; 2 Q.pay id=b amount=4; 3 Q.ship id=a; 3 Q.ship id=b", "call x id=b total=5"},
		{"a timeout", "on neg(Q.pay(id), Q.order(id), after(Q.order(id), 2s)) within 3s call x", "1 Q.order id=a; 1 Q.order id=b; 3 Q.pay id=a; 4 x.x", "call x id=b"},
		{"an event pairs once", "on seq(Q.fail(n: a), Q.fail(n: b)) within 9s call x", "1 Q.fail n=1; 2 Q.fail n=2; 3 Q.fail n=3; 4 Q.fail n=4", "call x a=1 b=2; call x a=3 b=4"},
		{"a named event hides its own variables", "event E(id) = seq(Q.a(id, n), Q.b(id, n)) within 5s\non conj(E(id: k), Q.c(k, n)) within 5s call x\non E call y",
			"1 Q.a id=p n=1; 2 Q.b id=p n=1; 3 Q.c k=p n=2", "call y id=p; call x k=p n=2"},
		{"one window for operator and rule", "rule R: when Q.a() expect conj(Q.b(), Q.c()) within 2s", "1 Q.a; 3 Q.b; 4 Q.c", "R violated 3 1"},
		{"a fluent holds at its end, not its start", "fluent F(k) initiated by Q.on(k) terminated by Q.off(k)\nrule R: when disj(Q.on(k), Q.off(k), Q.ask(k)) require F(k)",
			"1 Q.on k=a; 2 Q.off k=a; 3 Q.ask k=a", "R violated 1 1 k=a; R satisfied 2 1+2 k=a; R violated 3 3 k=a"},
		{"part of a fluent", `fluent Has(who, car) initiated by Q.take(who, car) terminated by Q.back(car)` + "\n" + `rule R: when Q.take(who) require not Has(who)`,
			"1 Q.take who=p car=1; 2 Q.take who=p car=2; 3 Q.back car=1; 3 Q.back car=2; 4 Q.take who=p car=3", "R satisfied 1 1 who=p; R violated 2 1+2 who=p; R satisfied 4 5 who=p"},
		{"reactions to verdicts", paid + "\non violated R call alert\non satisfied R call thank", "1 Q.order id=a; 9 x.x", "R violated 6 1 id=a; call alert id=a rule=R verdict=violated"},
		{"another space", "on billing/R.pay(id) call x\non R.pay(id) call y", "1 R.pay id=a @space=billing; 2 R.pay id=b @space=s; 3 R.pay id=c @space=other; 4 billing/R.pay id=d",
			"call x id=a; call y id=b; call x id=d"},
		{"sources without clocks", "on causes(Q.a(k), Q.b(k)) within 9s call x",
			"1 Q.a k=1; 1 Q.a k=2; 1 Q.a k=3; 2 Q.b k=1; 2 Q.b k=2 @source=far; 3 Q.b k=3 @source=near @heard=test=3", "call x k=1; call x k=3"},
	} {
		t.Run(c.name, func(t *testing.T) { replay(t, c.rules, logOf(events(c.log)), Options{}).are(t, c.want) })
	}
}

func TestWhatIsEvictedIsInconclusive(t *testing.T) {
	log := logOf(events("1 Q.a k=1; 2 Q.a k=2; 3 Q.a k=3; 4 Q.b k=1; 4 Q.b k=2; 4 Q.b k=3"))
	for rules, want := range map[string]string{
		"rule R: when Q.a(k) expect Q.b(k) within 9s": "R inconclusive 3 1 k=1; R satisfied 4 2+5 k=2; R satisfied 4 3+6 k=3",
		"on seq(Q.a(k), Q.b(k)) within 9s call x":     "seq inconclusive 3 1 k=1; call x k=2; call x k=3",
		"fluent F(k) initiated by Q.a(k)":             "F inconclusive 3 1 k=1",
	} {
		found := replay(t, rules, log, Options{Keep: 2})
		if found.are(t, want); !found.verdicts[0].Evicted {
			t.Error(rules, "does not say that it evicted")
		}
	}
	leap := replay(t, "on periodic(Q.a(), 10ms, Q.b()) call x", logOf(events("0 Q.a; 999999999 Q.b")), Options{})
	leap.are(t, "periodic inconclusive 0.01 1; call x")
}

func TestOnlyChangedRulesLoseTheirState(t *testing.T) {
	const kept = "fluent F(k) initiated by Q.a(k)\nevent E(k) = Q.a(k) where $k>0\nrule Kept: when E(k) expect Q.b(k) within 9s\n"
	found, all := new(collector), events("1 Q.a k=1; 3 Q.b k=1")
	e := newEvaluator(mustParse(t, kept+"rule Changed: when Q.a(k) expect Q.b(k) within 9s"), Options{}, found, 0)
	e.Add(all[0])
	if err := e.Advance(second(2)); err != nil {
		t.Fatal(err)
	}
	edited := "rule New: when Q.b() require F()\nrule Changed: when Q.a(k) expect Q.b(k) within 8s\n" + strings.NewReplacer(" ", " # why\n", ">", " > ", "9s", "9000ms").Replace(kept)
	e, err := Resume(mustParse(t, edited), Options{}, found, e.State())
	if err != nil {
		t.Fatal(err)
	}
	if e.Add(all[1]); e.finish(second(3)) != nil {
		t.Fatal("the sink never fails")
	}
	found.are(t, "Changed inconclusive 2 1 k=1; New satisfied 3 1+2; Kept satisfied 3 1+2 k=1")
}

func TestALateEventHappensNow(t *testing.T) {
	found, all := new(collector), events("1 Q.a; 2 Q.b")
	e := newEvaluator(mustParse(t, `rule R: when Q.a() expect Q.b() within 9s`+"\n"+`on at("2026-01-01T00:00:00Z") call past`), Options{Since: second(1)}, found, 0)
	e.Add(all[0])
	err := e.Advance(second(5))
	if e.Add(all[1]); cmp.Or(err, e.Advance(second(6))) != nil {
		t.Fatal("the sink never fails")
	}
	found.are(t, "R satisfied 5 1+2")
}

func TestBrokenLogs(t *testing.T) {
	good := logOf(events("1 Q.a"))
	for log, want := range map[string]string{
		good + "\n" + good[:40]:                                  "log:3: the log is cut short",
		good + strings.Replace(good, `"id"`, `"di"`, 1):          "log:2: id: it is missing",
		strings.Replace(good, `"time"`, `"when"`, 1):             "log:1: time: it is missing",
		good + strings.Replace(good, "test", "caf\xe9", 1):       "log:2: an event must be UTF-8",
		good + "{\n\n1}":                                         "log:2: this is not JSON",
		"[" + good:                                               "the log is cut short",
		good + "]":                                               "log:2: want an event as a JSON object",
		good + `{"data":"` + strings.Repeat("x", 2<<20) + `"}`:   "log:2: the event is not closed within 1 MiB",
		good + strings.Replace(good, "00:00:01Z", "00:00:01", 1): "log:2: time: it must be an RFC 3339 time",
	} {
		found := new(collector)
		_, err := Replay(mustParse(t, "on Q.a() call x"), Options{}, event.Log{Name: "log", Data: strings.NewReader(log)}, found)
		if err == nil || !strings.Contains(err.Error(), want) || len(found.actions) > 0 {
			t.Errorf("got %v after %v, want %s", err, found.lines(), want)
		}
	}
}
