//go:build interop

package wsipl_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// These need Debian's xsltproc.

// xsltproc returns a function that runs a stylesheet on the tables. The template is that of
// the root, and top holds any other declarations.
func xsltproc(t testing.TB, rows int, top, template string) func() string {
	t.Helper()
	parts, orders := tables(rows)
	stylesheet := `<w:stylesheet version="1.0" xmlns:w="http://www.w3.org/1999/XSL/Transform"><w:output omit-xml-declaration="yes"/>
		<w:variable name="parts" select="/parts"/><w:variable name="orders" select="document('orders.xml')/orders"/>` +
		top + `<w:template match="/">` + template + `</w:template></w:stylesheet>`
	folder := t.TempDir()
	for name, text := range map[string]string{"parts.xml": parts, "orders.xml": orders, "join.xsl": stylesheet} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return func() string {
		command := exec.CommandContext(t.Context(), "xsltproc", "--nonet", "join.xsl", "parts.xml")
		command.Dir = folder
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.TrimSpace(string(out))
	}
}

func TestInteropLoopsGiveWhatXsltprocDoes(t *testing.T) {
	const rows = 200 // enough for indexes to be built
	for _, l := range []loop{
		join,
		{"$orders/order", "$parts//part[current()/@part = @id and stock > 2][1]/group"},
		{"$parts/part", "$orders/order[@line = $i or @part = current()/@id][last()]/@line"},
		{"$parts/part", "count($orders/order[@part = $parts/part[group = current()/group]/@id][@line > 100])"},
		{"$parts/part", "round(1000 * stock div sum(../part/stock))"},
		{"$parts/part[not(group = preceding-sibling::part/group)]", "sum($parts/part[group = current()/group]/stock)"},
		{"$parts/part[not(stock = following::part/stock)]", "name"},
		{"$parts/part", "count(preceding-sibling::part) + count(preceding::*)"},
		{"$parts/part", "sum(preceding-sibling::part[stock = current()/stock]/stock) - sum(following-sibling::part/stock)"},
		{"$parts/part", "preceding-sibling::part[stock = current()/stock][1]/name"},
		{"$parts/part", "sum($parts/part[position() <= $i]/stock)"},
		{"$parts/part", "concat(../currency, ../part[$i + 1]/name)"},
	} {
		want := xsltproc(t, rows, "", l.template(""))()
		for _, attributes := range []string{"", `parallel="8"`} {
			if got := replyOf(t, joiner(t, rows, l.template(attributes))); got != want {
				t.Errorf("%v %s:\n got %.300s\nwant %.300s", l, attributes, got, want)
			}
		}
	}
}

// BenchmarkJoinInXsltproc is BenchmarkJoin from files: as the script spells it, and rewritten with a key.
func BenchmarkJoinInXsltproc(b *testing.B) {
	const key = `<w:key name="byID" match="part" use="@id"/>`
	const keyed = `<out><w:for-each select="$orders/order"><w:variable name="id" select="@part"/>
		<o><w:for-each select="$parts"><w:value-of select="key('byID', $id)/name"/></w:for-each></o></w:for-each></out>`
	for _, c := range []struct {
		name, top, template string
		sizes               []int
	}{
		{name: "predicate", template: join.template(""), sizes: []int{500, 5000}},
		{name: "key", top: key, template: keyed, sizes: []int{500, 5000, 50_000}},
	} {
		for _, rows := range c.sizes {
			b.Run(fmt.Sprint(c.name, "/", rows), func(b *testing.B) {
				run := xsltproc(b, rows, c.top, c.template)
				want := joinedRows(rows)
				for b.Loop() {
					if got := run(); got != want {
						b.Fatalf("got %.200s", got)
					}
				}
			})
		}
	}
}
