package sql

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/table"
)

// generator writes queries over base(a, b), and over f(k, a, b) and g(k, a, b), whose k is an input.
type generator struct {
	*rand.Rand
	aliases   int
	earlyExit bool
}

const domain = 12

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }
func (g *generator) constant() string              { return strconv.Itoa(g.IntN(domain)) }

func (g *generator) value(visible []string, depth int) string {
	if len(visible) == 0 {
		return g.constant()
	}
	column := g.pick(visible...) + g.pick(".a", ".b")
	switch g.IntN(7) {
	case 0:
		return "coalesce(" + column + ", " + g.constant() + ")"
	case 1:
		return fmt.Sprintf("(%s + %s) %% %d", column, g.constant(), domain)
	case 2:
		if depth > 0 {
			alias := g.alias()
			return fmt.Sprintf("(select %s(%s.a) %% %d from %s %[2]s where %[2]s.k = %[5]s)",
				g.pick("count", "max", "sum"), alias, domain, g.pick("f", "g"), g.value(visible, depth-1))
		}
	}
	return column
}

func (g *generator) alias() string {
	g.aliases++
	return "t" + strconv.Itoa(g.aliases)
}

func (g *generator) binding(alias string, visible []string, depth int) string {
	switch g.IntN(6) {
	case 0:
		return fmt.Sprintf("%s.k in (%s, %s)", alias, g.value(visible, 0), g.constant())
	case 1:
		return fmt.Sprintf("(%s.k = %s and %[1]s.a > 3 or %[1]s.k = %[3]s)", alias, g.value(visible, 0), g.value(visible, 0))
	case 2:
		if depth > 0 {
			return fmt.Sprintf("%s.k in (select a from (%s))", alias, g.query(depth-1))
		}
	}
	return alias + ".k = " + g.value(visible, depth)
}

func (g *generator) filter(visible []string, depth int) string {
	alias := g.alias()
	switch g.IntN(5) {
	case 0:
		g.earlyExit = true
		return fmt.Sprintf("%s exists (select 1 from f %s where %s)", g.pick("", "not"), alias, g.binding(alias, visible, 0))
	case 1:
		return fmt.Sprintf("%s %s in (select %s.b from g %[3]s where %s)", g.value(visible, 0), g.pick("", "not"), alias, g.binding(alias, visible, 0))
	case 2:
		return fmt.Sprintf("(%s < 6 or %s is null)", g.value(visible, depth), g.value(visible, 0))
	}
	return g.value(visible, depth) + g.pick(" <> ", " >= ") + g.value(visible, 0)
}

// query has the columns a and b.
func (g *generator) query(depth int) string {
	visible := []string{g.alias()}
	from := "base " + visible[0]
	where := "1"
	if depth > 0 && g.IntN(4) == 0 {
		from = "(" + g.query(depth-1) + ") " + visible[0]
	} else if g.IntN(4) == 0 {
		from = "f " + visible[0]
		where = g.binding(visible[0], nil, 0)
	}
	for range g.IntN(3) {
		alias := g.alias()
		if g.IntN(5) == 0 {
			from += fmt.Sprintf(" %s join base %s on %[2]s.a = %s", g.pick("", "left"), alias, g.value(visible, 0))
		} else {
			from += fmt.Sprintf(" %s join %s %s on %s", g.pick("", "left"), g.pick("f", "g"), alias, g.binding(alias, visible, depth))
		}
		visible = append(visible, alias)
	}
	if g.IntN(2) == 0 {
		where += " and " + g.filter(visible, depth)
	}
	second := g.value(visible, depth)
	rest := ""
	switch g.IntN(6) {
	case 0:
		second = fmt.Sprintf("%s(%s) %% %d", g.pick("count", "sum"), g.value(visible, 0), domain)
		rest = " group by 1"
	case 1:
		if depth > 0 {
			rest = g.pick(" union", " union all", " except", " intersect") + " select * from (" + g.query(depth-1) + ")"
		}
	case 2:
		g.earlyExit = true
		rest = " order by 1, 2 limit " + g.constant()
	}
	return fmt.Sprintf("select %s as a, %s as b from %s where %s%s", g.value(visible, 0), second, from, where, rest)
}

// data returns services, and a plain database with the same rows.
func (g *generator) data(t *testing.T) (*world, *sqlite3.Conn) {
	db, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	w := &world{latency: func(call string) time.Duration {
		return time.Duration(1+crc32.ChecksumIEEE([]byte(call))%50) * time.Millisecond
	}}
	for _, name := range []string{"base", "f", "g"} {
		inputs := "k:int"
		if name == "base" {
			inputs = ""
		}
		replies := map[string]string{}
		script := "create table " + name + "(k int, a int, b int);"
		for range leastIndexed + 2 {
			k := g.constant()
			a := g.constant()
			b := g.pick(g.constant(), g.constant(), g.constant(), "null")
			script += fmt.Sprintf("insert into %s values (%s, %s, %s);", name, k, a, b)
			if inputs == "" {
				k = ""
			}
			replies[k] += strings.Replace(fmt.Sprintf("<r><a>%s</a><b>%s</b></r>", a, b), "<b>null</b>", "", 1)
		}
		if err := db.Exec(script); err != nil {
			t.Fatal(err)
		}
		w.add(name, inputs, "a:int b:int", func(in url.Values) (string, error) { return replies[in.Get("k")], nil })
	}
	return w, db
}

func plainRows(t *testing.T, db *sqlite3.Conn, sql string) (rows []string) {
	stmt, _, err := db.Prepare(sql)
	if err != nil {
		t.Fatal(sql, err)
	}
	defer stmt.Close()
	for stmt.Step() {
		cells := make([]string, stmt.ColumnCount())
		for i := range cells {
			cells[i] = stmt.ColumnText(i)
			if stmt.ColumnType(i) == sqlite3.NULL {
				cells[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return slices.Sorted(slices.Values(rows))
}

// callsWithoutScout is what the exact run asks for by itself.
func callsWithoutScout(t *testing.T, w *world, sql string) []string {
	parsed, err := parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	s, err := parsed.compile(ScopeOf(w.services))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := request.Ensure(t.Context())
	defer cancel()
	alone := &run{statement: s, calls: &scheduler{ctx: ctx}}
	defer alone.calls.workers.Wait()
	if err := s.describe(ctx, func(c *connection, ts tokens, columns []table.Column) error {
		stmt, err := c.prepare("", ts)
		if err != nil {
			return err
		}
		c.fetch = func(_ int, v *view, arguments table.Row) (*call, error) {
			return alone.await(ctx, v, arguments, func() {}, nil)
		}
		return c.deliver(stmt, columns, nil)
	}); err != nil {
		t.Fatal(err)
	}
	return w.takeCalls()
}

func TestRowsAndCallsMatchPlainSQLite(t *testing.T) {
	const seeds = 300
	refused := 0
	for seed := range uint64(seeds) {
		synctest.Test(t, func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
			w, db := g.data(t)
			sql := g.query(2)
			sink := new(lines)
			fault := w.stream(t.Context(), sink, sql)
			if strings.HasPrefix(fault, "400") && strings.Contains(fault, "value for k") {
				refused++ // SQLite cannot always turn an OR into calls
				return
			}
			if fault != "" {
				t.Fatalf("seed %d: %s\n%s", seed, sql, fault)
			}
			got := slices.Sorted(slices.Values(sink.rows))
			if want := plainRows(t, db, sql); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s\n got %v\nwant %v", seed, sql, got, want)
			}
			called := w.takeCalls()
			needed := callsWithoutScout(t, w, sql)
			if !g.earlyExit && !slices.Equal(called, needed) {
				t.Fatalf("seed %d: %s\ncalled %v\n needs %v", seed, sql, called, needed)
			}
		})
	}
	t.Log(refused, "refused")
	if refused > seeds/10 {
		t.Errorf("%d of %d queries were refused", refused, seeds)
	}
}

func TestReplacedFunctionsMatchSQLite(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 1))}
	w, db := g.data(t)
	text := func(pieces ...string) (literal string) {
		for range g.IntN(5) {
			literal += g.pick(pieces...)
		}
		return g.pick("'"+literal+"'", "'"+literal+"'", "'"+literal+"'", "'"+literal+"'", "null", "11")
	}
	for range 400 {
		subject := text("a", "A", "é", "É", "%", ".", "\n", "1", "]")
		other := text("a", "é", "1")
		sql := fmt.Sprintf("select %s like %s, %[1]s like %[2]s escape '!', %[1]s glob %[3]s, instr(%[1]s, %[4]s), replace(%[1]s, %[4]s, 'x'), trim(%[1]s, %[4]s), ltrim(%[1]s, %[4]s), rtrim(%[1]s, %[4]s)",
			subject, text("a", "é", "%", "%", "_", ".", "!%"), text("a", "*", "*", "?", ".", "[a-z]", "[^é]", "[]]"), other)
		sink := new(lines)
		fault := w.stream(t.Context(), sink, sql)
		if want := plainRows(t, db, sql); !slices.Equal(sink.rows, want) {
			t.Fatalf("%s\n got %q %s\nwant %q", sql, sink.rows, fault, want)
		}
	}
}
