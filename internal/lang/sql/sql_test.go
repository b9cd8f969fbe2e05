package sql

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/service"
)

func shop() *world {
	w := new(world)
	w.add("shop.items", "", "code name price:decimal stocked:boolean added:date", always(
		`<r><code>007</code><name>Tape</name><price>10</price><stocked>1</stocked><added>2025-01-31</added></r>`+
			`<r><code>8</code><name>CD</name><price>12345678901234567.89</price><stocked>false</stocked><added/></r>`))
	w.add("shop.echo", "text n:int? big:decimal? flag:boolean?", "text", func(in url.Values) (string, error) {
		return "<r><text>" + strings.ReplaceAll(in.Encode(), "&", " ") + "</text></r>", nil
	})
	w.add("shop.lookup", "text?", "text", always(""))
	w.add("shop.broken", "", "n:int", always("<r><n>many</n></r>"))
	w.add("a.twin", "", "v", always("<r><v>a</v></r>"))
	w.add("b.twin", "", "v", always("<r><v>b</v></r>"))
	w.add("shop.order", "", "v", always("")).signature.Safe = false
	w.add("shop.mute", "", "v", always("")).signature.Outputs = nil
	w.add("shop.set", "", "", always(`<set><diffgr:diffgram xmlns:diffgr="urn:schemas-microsoft-com:xml-diffgram-v1"><D>`+
		`<T><Id>1</Id><Town>Ely</Town></T><T><Id>2</Id></T></D></diffgr:diffgram></set>`)).signature.Outputs = []service.Field{{Name: "set", Type: service.DataSet}}
	return w
}

func TestAnswers(t *testing.T) {
	for _, c := range [][]string{
		{"select * from items", `{"code":"007","name":"Tape","price":10,"stocked":true,"added":"2025-01-31"},{"code":"8","name":"CD","price":12345678901234567.89,"stocked":false,"added":null}`},
		{"select count(*), min(price) / 4 as q, 'x' as s, null as z from ITEMS;", `{"count(*)":2,"q":2.5,"s":"x","z":null}`},
		{"select 9007199254740993 as a, 1 as a, 1e999 as i", `{"a":9007199254740993,"a_2":1,"i":"INF"}`},
		{`select twin.v, b.v from a.twin, "b.twin" b`, `{"v":"a","v_2":"b"}`},
		{"with items(n) as (values (1)) select * from items", `{"n":1}`},
		{"select name from items where stocked = 'TRUE' and 'false' <> stocked and stocked in ('x', 'true')", `{"name":"Tape"}`},
		{"select text_out from echo where text = 5 and n = '7' and flag = 'true'", `{"text_out":"flag=true n=7 text=5"}`},
		{"select text_out from echo where text = '' and big = '0.12345678901234567890'", `{"text_out":"big=0.12345678901234567890 text="}`},
		{"select text_out from items, echo where text = 'x' and big = price and code = '8'", `{"text_out":"big=12345678901234567.89 text=x"}`},
		{"select n, text_out from echo where text = 'x' and (n = 1 or n = 2)", `{"n":1,"text_out":"n=1 text=x"},{"n":2,"text_out":"n=2 text=x"}`},
		{"select text_out from items, echo where text = added", `{"text_out":"text=2025-01-31"}`},
		{"select name + ' #' + code + name as s, price + 1 as p from items limit 1", `{"s":"Tape #007Tape","p":11}`},
		{"select ('a' + name) + code as s, 'n=' + (1 + 2) as t, case when 1 then 2 end + '!' as u from items limit 1", `{"s":"aTape007","t":"n=3","u":"2!"}`},
		{"select length('a' + 'b') + 1 as n, '+' as p -- 'a' + 1 * 2", `{"n":3,"p":"+"}`},
		{"select name from items where code = :c and price > :p", `{"name":"Tape"}`, "c=007", "p=9.5"},
		{"select count(*) > :n as a, lower('5') = :five as b, :five || :n as c from items limit :one", `{"a":1,"b":1,"c":"51"}`, "n=1", "five=5", "one=1"},
		{"select name from items where name = :n", ``, "n=x' or '1'='1"},
		{"select * from shop.set", `{"Id":"1","Town":"Ely"},{"Id":"2","Town":null}`},
		{`select name, s.Town from items left join "set" s on s.Id = cast(code as int) - 6`, `{"name":"Tape","Town":"Ely"},{"name":"CD","Town":null}`},
		{"select value from json_each('[1,\"b\"]')", `{"value":1},{"value":"b"}`},
		{"select price * 2 > :a as a, price * 2 > coalesce(:b, 0) as b, price / 100 > (:c) as c from items limit 1", `{"a":1,"b":1,"c":1}`, "a=+1e1", "b=15", "c=.05"},
		{"select :m between price - 1 and price + 1 as a, max(price, :m) as b, case :m when 9 then 1 end as c from items limit 1", `{"a":1,"b":10,"c":1}`, "m=9"},
		{"select count(*) between 1 + 0 and :m as a, count(*) not in (:m, 7) as b from items", `{"a":0,"b":1}`, "m=1"},
		{"select name from items where substr(code, 1, 3) = :c", ``, "c=7"},
		{"select name from items where (:m = '' or price * 2 < :m) and (name = :n or price = :n)", `{"name":"CD"}`, "m=", "n=CD"},
		{"select n from (select name n, stocked s, stocked as stocked from items) where s = 'true' and s = :s and stocked = 'true'", `{"n":"Tape"}`, "s=true"},
		{"select case stocked when 'true' then 'y' else 'n' end as a, coalesce(stocked, 'false') = 'false' as b from items", `{"a":"y","b":0},{"a":"n","b":1}`},
		{"select big, text_out from echo where text = '' and big = 0.12345678901234567891", `{"big":0.12345678901234567891,"text_out":"big=0.12345678901234567891 text="}`},
		{"select n, text_out from echo where text = ''", `{"n":null,"text_out":"text="}`},
		{"select\u00A0shop.items.name from shop.items -- all?\rwhere code = '8'", `{"name":"CD"}`},
		{"select name from items, (with items(n) as (values (1)) select n from items) limit 1", `{"name":"Tape"}`},
		{"select date('now') = current_date as same", `{"same":1}`},
	} {
		if got := shop().query(t.Context(), c[0], c[2:]...); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		"select * from echo":                                                          "400 shop.echo needs a value for text",
		"select * from echo where text like 'a%'":                                     "400 shop.echo needs a value for text",
		"select * from echo where text = 'a' or n = 1":                                "400 shop.echo needs a value for text",
		"select * from echo where text = 'a' and n > 1":                               "400 shop.echo needs a value for n",
		"select * from echo where text = 'a' and abs(n) = 1":                          "400 shop.echo needs a value for n",
		"select * from echo a, echo b where a.text = b.text":                          "400 no order of the joins gives shop.echo a value for text",
		"select * from echo where text = 'a' and n = 1.5":                             "400 the input n of shop.echo must be of type int",
		"select * from echo where text = 'a' and big = 1.5e19":                        "put it in quotes",
		`select * from "order"`:                                                       "400 shop.order is not safe",
		"select * from mute":                                                          "400 shop.mute declares no outputs",
		"select * from twin":                                                          `400 the view twin is ambiguous; write "a.twin" or "b.twin"`,
		"select 1\nfrom itemz":                                                        "400 there is no view itemz here; did you mean items? (line 2, column 6)",
		"select 'a' + 'b', nam from items":                                            "400 no such column: nam; did you mean name? (line 1, column 19)",
		`select "nope" from items`:                                                    "400 no such column",
		"select Towm from shop.set":                                                   "did you mean Town?",
		"select 'a' + 1 * 2":                                                          "join them with ||",
		"select price + 1 + 'a' from items":                                           "join them with ||",
		"select name + code from items":                                               "this + has text on both sides",
		"select * from (select n as m from echo where text = 'a') where m not in (1)": "400 shop.echo needs a value for n",
		"select text from lookup":                                                     "or name the output, text_out",
		"select * from echo cross join items where text = name":                       "CROSS, RIGHT or FULL",
		"select zzz from items":                                                       "the views have code, name, price, stocked, added",
		"with t(s) as (select stocked from items) select * from t where s = 'true'":   "400 it is unclear whether 'true'",
		"select count(*) > :word from items":                                          "400 the input word must be a number",
		"select 1; select 2":                                                          "400 a query is one statement",
		"delete from items":                                                           "400 a query only reads",
		"with t as (select 1) delete from items":                                      "400 ",
		"explain select 1":                                                            "400 a query only reads",
		" ;":                                                                          "400 a query only reads",
		"select * from sqlite_master":                                                 "400 there is no view",
		"select 'main' in pragma_database_list":                                       "400 ",
		"select random()":                                                             "400 the function random is not allowed",
		"select x'00'":                                                                "400 a blob cannot leave SQL",
		"select ?":                                                                    "400 write a parameter as :name",
		"select :a":                                                                   "400 the input a is missing",
		"select 1 /* where":                                                           "is never closed",
		"select (1":                                                                   "is never closed",
		"select " + strings.Repeat("(", 200):                                          "400 the statement nests more than",
		"select 1" + strings.Repeat(" ", maxLength):                                   "400 the statement is longer than",
		"select 1" + strings.Repeat(", abs(1)", 501):                                  "400 the statement has more than 500 function calls",
		"select replace(printf('%.9999c', 'a'), 'a', printf('%.9999c', 'b'))": "422 a value or a row in the query is larger than",
		"select * from broken": `502 the output n is declared int but holds "many"`,
	} {
		if got := shop().query(t.Context(), sql, "word=abc"); !strings.Contains(got, want) {
			t.Errorf("%.80s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestRunawayQueriesEnd(t *testing.T) {
	const forever = "with recursive n(i) as (select 1 union all select i + 1 from n) "
	const long = "printf('%.2000000c', 'a')"
	for sql, want := range map[string]string{
		forever + "select max(i) from n": "504",
		forever + "select max(instr(" + long + " || i, printf('%.1000000c', 'a') || 'b')) from n": "504",
		"select " + long + " like '%' || printf('%.900c', '_') || 'b'":                            "504",
	} {
		ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{Timeout: 100 * time.Millisecond})
		if got := shop().query(ctx, sql); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", sql, got)
		}
		cancel()
	}
	for _, sql := range []string{forever + "select i, printf('%.1000c', 'a') from n order by 1 desc", forever + "select i from n"} {
		ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{Memory: 8 << 20})
		if got := shop().query(ctx, sql); !strings.HasPrefix(got, "422 the request needs more than the memory limit") {
			t.Errorf("%s: %s", sql, got)
		}
		cancel()
	}
}

// tree has 20 roots, 5 children for each, and a leaf for each child.
func tree() *world {
	w := &world{latency: func(string) time.Duration { return time.Second }}
	numbers := func(from, count int) (xml string) {
		for i := range count {
			xml += fmt.Sprintf("<r><id>%d</id></r>", from+i)
		}
		return xml
	}
	w.add("roots", "", "id:int", always(numbers(1, 20)))
	w.add("children", "of:int", "id:int", func(in url.Values) (string, error) {
		var parent int
		_, err := fmt.Sscan(in.Get("of"), &parent)
		return numbers(parent*10, 5), err
	})
	w.add("leaf", "of:int", "id:int", func(in url.Values) (string, error) {
		if in.Get("of") == "-194" {
			return "", fault.Backend("no such leaf")
		}
		return numbers(0, 1), nil
	})
	return w
}

func TestDependentCallsOverlap(t *testing.T) {
	for _, c := range []struct {
		policy, sql          string
		calls, seconds, rows int
	}{
		{"fixed 1", "select l.id from roots r, children c, leaf l where c.of = r.id and l.of = c.id", 121, 121, 100},
		{"fixed 200", "select l.id from leaf l, children c, roots r where c.of = r.id and l.of = c.id", 121, 3, 100},
		{"fixed 200", "select l.id from roots r left join children c on c.of = r.id left join leaf l on l.of = coalesce(c.id, -1)", 121, 3, 100},
		{"fixed 200", "select (select max(id) from children where of = r.id % 4) from roots r", 5, 2, 20},
		{"fixed 200", "with t(i) as (select 1 union all select i + 1 from t where i < 50) select id from t left join leaf on of = i", 50, 1, 50},
		{"fixed 200", "with t(id) as (select 1 union all select c.id from t, children c where of = t.id and t.id < 100) select * from t", 6, 2, 31},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := tree()
			sink := new(lines)
			start := time.Now()
			ctx, cancel := request.State{}.Begin(withPolicy(t, c.policy), limits.Limits{Timeout: time.Hour})
			defer cancel()
			w.stream(ctx, sink, c.sql)
			took := time.Since(start)
			if len(w.calls) != c.calls || took != time.Duration(c.seconds)*time.Second || len(sink.rows) != c.rows {
				t.Errorf("%s under %s: %d rows from %d calls in %s", c.sql, c.policy, len(sink.rows), len(w.calls), took)
			}
			if first := sink.first.Sub(start); first > 3*time.Second && c.policy != "fixed 1" {
				t.Errorf("%s under %s: the first row came after %s", c.sql, c.policy, first)
			}
		})
	}
}

func TestEarlyExitWastesFewCalls(t *testing.T) {
	const join = "select c.id from roots r, children c, leaf l where c.of = r.id and l.of = c.id"
	for _, sql := range []string{join + " limit 1", "select 10 * exists(" + join + ") as id", "select (" + join + ") as id"} {
		synctest.Test(t, func(t *testing.T) {
			w := tree()
			if got := w.query(t.Context(), sql); got != `{"id":10}` || len(w.calls) > 20 || w.running != 0 {
				t.Errorf("%s: %s from %d calls, %d still running", sql, got, len(w.calls), w.running)
			}
		})
	}
}

func TestFailedCallFailsTheQueryOnlyIfNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sql = "select c.id from roots r, children c, leaf l where c.of = r.id and l.of = -c.id"
		if got := tree().query(t.Context(), sql); got != "502 no such leaf" {
			t.Error(got)
		}
		w := tree()
		got := w.query(t.Context(), "select r.id from roots r, leaf l where l.of = -192 - r.id limit 1")
		if got != `{"id":1}` || !strings.Contains(fmt.Sprint(w.calls), "-194") {
			t.Error(got, w.calls)
		}
	})
}

func TestSavedQuery(t *testing.T) {
	scope := ScopeOf(shop().services)
	saved, err := load("dear.sql", []byte("\uFEFFSELECT name, count(*)\r\nFROM items WHERE price > :least AND stocked = :in LIMIT :most\r\n"), scope)
	if err != nil {
		t.Fatal(err)
	}
	describe := func(fields []service.Field) (text string) {
		for _, f := range fields {
			text += f.Name + ":" + string(f.Type) + " "
		}
		return text
	}
	s := saved.Signature()
	if got := describe(s.Inputs) + describe(s.Outputs[0].Fields); got != "least:decimal in:boolean most:long name:string count_x0028__x002A__x0029_:anyType " {
		t.Error(got)
	}
	w := &world{services: []service.Service{guard.Standalone(saved)}}
	if got := w.query(t.Context(), `select name, "count(*)" + 1 as n from dear where least = 1 and "in" = true and most = 5`); got != `{"name":"Tape","n":2}` {
		t.Error(got)
	}
	if _, err := load("bad.sql", []byte("select name,\n  cost from items"), scope); err == nil || !strings.HasPrefix(err.Error(), "bad.sql:2:3: no such column: cost") {
		t.Error(err)
	}
}

func FuzzStatement(f *testing.F) {
	for _, seed := range []string{
		"select a + 'b' + (c), case when x then 'y' end + z from shop.items i, echo where text = :p and stocked in ('true')",
		"with t(a) as (select 1 union select a from t) select date('now'), [x] /* c */ from (a.twin join t on 1, json_each(a)) -- end",
	} {
		f.Add(seed)
	}
	scope := ScopeOf(shop().services)
	f.Fuzz(func(t *testing.T, sql string) {
		if ts, err := tokenize(sql); err == nil && !strings.HasPrefix(plainSpace.Replace(sql), plainSpace.Replace(ts.String())) {
			t.Errorf("the tokens read %q", ts.String())
		}
		var s *statement
		parsed, err := parse(sql)
		if err == nil {
			s, err = parsed.compile(scope)
		}
		if err != nil {
			positionOf(err, sql)
			return
		}
		s.parameters()
		if translated, err := s.translate(); err == nil {
			_, _ = s.specialise(translated, map[string]table.Value{"p": {Type: service.String, Text: "1"}}, time.Time{})
		}
	})
}

func load(path string, data []byte, scope *Scope) (*Saved, error) {
	file, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	return file.Bind(scope)
}

func TestAFileIsDescribedAgainOnlyIfItsViewsHaveChanged(t *testing.T) {
	file, err := Parse("all.sql", []byte("select * from items"))
	if err != nil {
		t.Fatal(err)
	}
	bind := func(outputs string) *Saved {
		w := new(world)
		w.add("shop.items", "", outputs, always(""))
		saved, err := file.Bind(ScopeOf(w.services))
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
	first := bind("code")
	if same := bind("code"); same.description != first.description || same.scope == first.scope {
		t.Error("the same view has given a new description, or the old scope")
	}
	if columns := bind("code name").Signature().Outputs[0].Fields; len(columns) != 2 {
		t.Error(columns)
	}
}
