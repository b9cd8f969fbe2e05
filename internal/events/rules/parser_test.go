package rules

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/events/event"
)

var mistakes = []struct{ source, want string }{
	{"rul A: when Q.a() expect Q.b() within 1s", "1:1: want space, event, fluent, rule or on, not rul; did you mean rule?"},
	{"space a\nspace b", "2:1: a file has one space"},
	{"space a.b", `1:7: "a.b" cannot name a space`},
	{"rule A when Q.a()", `1:8: want ":", not when`},
	{"rule A: when Q.a()", `want "expect" or "require", not the end of the file`},
	{"rule A: when expect Q.b() within 1s", "1:14: want an event or an operator, not expect"},
	{"rule A: when Q.a()\r\n  expect Q.b()\r\n", `3:1: want "within"`},
	{"rule A: when Q.a() expect Q.b() within 5", "1:40: want a duration"},
	{"rule A: when Q.a() expect Q.b() within -1s", "1:40: the duration must be from 0s"},
	{"rule A: when Q.a() expect Q.b() within 9999d", "the duration must be from 0s to 3650d"},
	{"rule A: when disj(Q.a(), Q.b()) within 1s require F()", "1:33: within belongs once after conj"},
	{"on seq(Q.a(), Q.b()) call x", "1:4: seq needs a window"},
	{"on seq(Q.a()) within 1s call x", `1:13: want "," and the next operand of seq`},
	{"on sqe(Q.a(), Q.b()) within 1s call x", "1:4: unknown operator sqe"},
	{"on periodic(Q.a(), 1ms, Q.b()) call x", "1:20: the duration must be from 10ms"},
	{`on at("tomorrow") call x`, "1:7: the time is wrong"},
	{"on Q.a(k j) call x", `1:10: want "," or ")", not j`},
	{`on Q.a("l2") call x`, "1:8: a value needs its field"},
	{`on Q.a(k: "é) call x`, "1:11: the quotation is not closed"},
	{"on Q.a(k: “l2”) call x", "1:11: want a variable, or a value in quotes, not '“'"},
	{"on Q.a(k: \"caf\xe9\") call x", "1:11: the quotation is not UTF-8"},
	{"on q.a() call x", "1:4: write Q in capitals"},
	{"on R.a(outcome: fault) call x", `1:17: this would name a variable fault; to test the outcome, write "fault"`},
	{"event Offered() = Q.a()\non Ofered() call x", "2:4: unknown event Ofered; did you mean Offered?"},
	{"event E(car) = Q.a(car)\non E(v) call x", "2:6: E has no field v; it has (car)"},
	{"event E(car) = Q.a(cars)", "1:9: no argument binds car here; did you mean cars?"},
	{"event E(k) = disj(Q.a(k), Q.b())", "1:9: k is bound by only some branches"},
	{"event E(k, k) = Q.a(k)", "1:12: k is listed twice"},
	{"event A() = B()\nevent B() = A()", "the event A is defined by itself"},
	{"event A() = Q.a()\nevent A() = Q.b()", "2:7: the event A is already defined"},
	{"event seq() = Q.a()", "1:7: seq is a word of the language"},
	{"on Q.a(total) where total > 1 call x", "1:21: a test reads variables, each with its $"},
	{`on Q.a(total) where "$total > 1" call x`, "1:21: a test reads variables"},
	{"on Q.a(day) where $day >= '2026-01-01' call x", "1:19: < and > compare numbers"},
	{"rule A: when Q.a(n) expect conj(Q.b(m) where $m > $n, Q.c()) within 1s", "1:46: this test is decided as conj pairs, and no operand of that always binds n"},
	{"on Q.a(paid) where $paid call x", "1:20: variables hold text"},
	{"on Q.a(total) where $totl > 1 call x", "1:21: no argument binds totl here; did you mean total?"},
	{"on Q.a(é) where $é >\n  > 1 call x", "2:3: "},
	{"rule A: when Q.a(n) expect Q.b() within 1s where $n > 1", "1:50: this tests the trigger alone"},
	{"rule A: when Q.a(k) expect neg(Q.x(k), Q.b(), Q.c()) within 1s", "1:32: k joins nothing here"},
	{"rule A: when neg(Q.x(k), Q.b(), Q.c()) within 1s expect Q.a(k) within 1s", "1:61: k joins nothing here"},
	{"fluent F(k) terminated by Q.a(k)", `want "initiated by"`},
	{"fluent F(car) initiated by Q.a(car) terminated by Q.b(cra)", "1:51: this binds none of the variables of F"},
	{"fluent F(k) initiated by Q.a(k)\non F(k) call x", "2:4: F is a fluent"},
	{"fluent Rented(k) initiated by Q.a(k)\nrule A: when Q.b(k) require Rentd(k)", "2:29: unknown fluent Rentd; did you mean Rented?"},
	{"fluent F(k) initiated by Q.a(k)\nrule A: when Q.b(j) require F(k)", "2:31: no argument binds k here"},
	{"fluent F(k) initiated by Q.a(k)\nrule A: when Q.b(k) require F", "2:29: F needs its arguments"},
	{"rule A: when Q.a() expect Q.b() within 1s\nrule A: when Q.a() expect Q.b() within 2s", "2:6: the rule A is already defined, at s.rules:1:6"},
	{"rule Paid: when Q.a() expect Q.b() within 1s\non violated Payd call x", "2:13: unknown rule Payd; did you mean Paid?"},
	{"on violate Paid call x", "1:4: want violated, satisfied"},
	{"rule A: when Q.a(rule: verdict) expect Q.b() within 1s\non violated A call x", "2:13: the call's inputs rule and verdict would hide"},
	{"on " + strings.Repeat("after(", 99), "patterns may nest at most 32 deep"},
	{strings.Repeat("on Q.a() call x\n", 2001), "2001:1: a file may have at most 2000 statements"},
	{"event A()=disj(B(),B(),B(),B(),B(),B(),B(),B()) event B()=disj(C(),C(),C(),C(),C(),C(),C(),C()) event C()=disj(Q.a,Q.a,Q.a,Q.a,Q.a,Q.a,Q.a,Q.a)",
		"1:7: with its named events written out, this has more than 500"},
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for _, m := range mistakes {
		if _, err := Parse("s.rules", []byte(m.source)); err == nil || !strings.Contains(err.Error(), m.want) {
			t.Errorf("%.200s\n got %v\nwant %s", m.source, err, m.want)
		}
	}
}

func TestDoubts(t *testing.T) {
	space := mustParse(t, `rule A: when Q.a(id) expect Q.b(order_id) within 1s
on violated A call a
on violated A call b
on R.c(n, s, typo) where $n > '-1.5' and $s = "> 'x'" call c`)
	result, err := Replay(space, Options{}, event.Log{Name: "log", Data: strings.NewReader(logOf(events("1 Q.a id=1; 2 R.c n=1 s=2; 3 Q.b @space=other")))}, new(collector))
	const want = "[s.rules:1:29: this shares no variable with the trigger, so any response meets any obligation " +
		"s.rules:2:20: a call of a can set this off again, perhaps for ever s.rules:4:60: a call of c can set this off again, perhaps for ever] " +
		"[s.rules:1:29: the log has no Q.b in the space s s.rules:4:4: no R.c in the log has the field typo] <nil>"
	if got := fmt.Sprint(space.Doubts, result.Unseen, err); got != want {
		t.Error(got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := readFile(t, "testdata/figure2.rules")
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	shouted := regexp.MustCompile(`\b(space|fluent|initiated|by|rule|when|seq|disj|within|require|not|\ds)\b`).ReplaceAllStringFunc(clean, strings.ToUpper)
	for _, saved := range []string{
		"\ufeff" + clean, utf16, shouted, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, " ", "\u00a0"), "# caf\xe9\n" + clean, strings.TrimSpace(clean) + " # no newline",
	} {
		if !mustParse(t, saved).Equal(mustParse(t, clean)) {
			t.Errorf("this means something else:\n%s", saved)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(readFile(f, "testdata/figure2.rules"))
	for _, m := range mistakes {
		f.Add(m.source)
	}
	log := logOf(events("1 Q.a k=1 n=2; 1 Q.b k=1; 2 Q.c k=1 j=2; 3 Q.x k=1; 3 Q.a k=2; 9 Q.b k=2"))
	placed := regexp.MustCompile(`^s\.rules:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, source string) {
		space, err := Parse("s.rules", []byte(source))
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Error("no position:", err)
			}
			return
		}
		if _, err := Replay(space, Options{Keep: 50}, event.Log{Name: "log", Data: strings.NewReader(log)}, new(collector)); err != nil {
			t.Error(err)
		}
	})
}
