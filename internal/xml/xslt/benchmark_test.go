package xslt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

const groupingSheet = `<xsl:key name="bin" match="part" use="bin"/>
	<xsl:template match="/"><bins><xsl:apply-templates select="all/stock/part[generate-id() = generate-id(key('bin', bin)[1])]">
		<xsl:sort select="count" data-type="number" order="descending"/></xsl:apply-templates></bins></xsl:template>
	<xsl:template match="part"><bin number="{substring-after(bin, '-')}" total="{sum(key('bin', bin)/count)}"><xsl:apply-templates select="*"/></bin></xsl:template>
	<xsl:template match="mass"><weight><xsl:value-of select="concat(format-number(., '#,##0.00'), ' ', @unit)"/></weight></xsl:template>
	<xsl:template match="bin|count"/>
	<xsl:template match="@*|node()" priority="-1"><xsl:copy><xsl:apply-templates select="@*|node()"/></xsl:copy></xsl:template>`

func stockOf(parts int) string {
	var stock strings.Builder
	for n := range parts {
		fmt.Fprintf(&stock, `<part code="a/%d"><bin>B-%07[1]d</bin><label>Nut &amp; washer %[1]d</label><count>%d</count><mass unit="kg">%d.25</mass></part>`, n, n%89, n%300)
	}
	return "<all>" + strings.Repeat("<stock>"+stock.String()+"</stock>", 3) + "</all>"
}

// BenchmarkGrouping reads, transforms and writes.
func BenchmarkGrouping(b *testing.B) {
	s := mustCompile(b, sheet(groupingSheet))
	for _, parts := range []int{15, 1500, 15000} {
		text := stockOf(parts)
		b.Run(fmt.Sprint(parts), func(b *testing.B) {
			b.ReportAllocs()
			var out []byte
			for b.Loop() {
				ctx, end := request.State{}.Begin(b.Context(), limits.Limits{})
				budget := request.From(ctx).Budget
				release := budget.Lend()
				document, _ := xmltree.ParseString(text, budget.ReplyXML())
				result, err := s.Transform(ctx, Input{Children: document.Fragment()})
				if err != nil {
					b.Fatal(err)
				}
				out, _ = xmltree.Append(out[:0], result.tree, budget)
				release()
				end()
			}
		})
	}
}

func BenchmarkRows(b *testing.B) {
	jobs := maps.Clone(linearJobs)
	// This takes a slice of its list at once, but counts as a copy of it.
	jobs["recursion over a list"] = loop("/r/a", when("$p", valueAt("$p[1]/@id")+called("loop", "p=$p[position() > 1]")))
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		s := mustCompile(b, sheet(jobs[name]))
		for _, count := range []int{10_000, 100_000} {
			text := rows(count)
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					if got := transformText(b.Context(), b, s, text, limits.Limits{}); got.err != nil {
						b.Fatal(got.err)
					}
				}
			})
		}
	}
}
