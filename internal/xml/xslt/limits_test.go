package xslt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath/xpathtest"
)

func called(name string, params ...string) string {
	call := `<xsl:call-template name="` + name + `">`
	for _, param := range params {
		name, value, _ := strings.Cut(param, "=")
		call += `<xsl:with-param name="` + name + `" select="` + value + `"/>`
	}
	return call + `</xsl:call-template>`
}

// loop is a stylesheet that calls the template loop, which has a param p.
func loop(first, body string) string {
	return root(called("loop", "p="+first)) + `<xsl:template name="loop"><xsl:param name="p"/>` + body + `</xsl:template>`
}

func when(test, body string) string { return `<xsl:if test="` + test + `">` + body + `</xsl:if>` }

func TestFaultsNameTheTemplate(t *testing.T) {
	const doubled = `<xsl:call-template name="loop"><xsl:with-param name="p"><xsl:copy-of select="$p"/><xsl:copy-of select="$p"/></xsl:with-param></xsl:call-template>`
	// From these, a value can be made that holds much more than it shows.
	fresh := `<xsl:variable name="long" select="str:padding(100000)"/><xsl:variable name="mixed"><a/>` + valueAt("$long") + `<a>x</a></xsl:variable>` +
		`<func:function name="my:first"><xsl:variable name="f"><a/>` + valueAt("concat($long, 1)") + `</xsl:variable><func:result select="exsl:node-set($f)/a"/></func:function>`
	const inLoop = "in the template loop: "
	for _, c := range []struct {
		declarations, want string
		status             int
	}{
		{loop("1", called("loop")+"x"), inLoop + "the recursion is too deep", 422},
		{loop("1", called("loop")), inLoop + "the recursion has gone on for 10000000 calls", 422},
		{ruleFor("shop", `<xsl:apply-templates select="."/>x`), `in the template for "shop": the recursion is too deep`, 422},
		{`<func:function name="my:f"><func:result select="` + strings.Repeat("-", 500) + `my:f()"/></func:function>` + root(valueAt("my:f()")), "in the function my:f: the recursion is too deep", 422},
		{`<xsl:variable name="e" select="'dyn:evaluate($e)'"/>` + root(valueAt("dyn:evaluate($e)")), "the recursion is too deep", 422},
		{loop("1", "<a>"+called("loop")+"</a>"), inLoop + "the result nests more than 10000", 422},
		{loop("'x'", called("loop", "p=concat($p, $p)")), inLoop + "the request needs more than the memory limit", 422},
		{loop("'x'", doubled), inLoop + "the request needs more than the memory limit", 422},
		{loop("//qty", doubled), inLoop + "the request needs more than the memory limit", 422},
		{loop("1", "<a/>"+called("loop")), inLoop + "the request needs more than the memory limit", 422},
		{loop("str:padding(100000)", called("loop", "p=concat($p, '')")+"x"), inLoop + "the request needs more than the memory limit", 422},
		{fresh + loop("1", called("loop", "p=string($mixed)")+"x"), inLoop + "the request needs more than the memory limit", 422},
		{fresh + loop("1", called("loop", "p=substring($long, 1, 20000)")+"x"), inLoop + "the request needs more than the memory limit", 422},
		{fresh + loop("/..", `<xsl:variable name="f"><a/>`+valueAt("concat($long, 1)")+`</xsl:variable>`+called("loop", "p=$p | exsl:node-set($f)/a")), "the request needs more than the memory limit", 422},
		{fresh + loop("1", `<xsl:variable name="a" select="my:first()"/>`+called("loop")+"x"), "the request needs more than the memory limit", 422},
		{loop("1", valueAt("date:format-date('2026', 'Q')")), "cannot have the letter Q", 500},
		{loop("1", valueAt("str:padding(1 div 0)")), inLoop + "the request needs more than the memory limit", 422},
		{loop("1", `<xsl:message terminate="yes"> No <b>price</b></xsl:message>`), inLoop + "the stylesheet has stopped: No price", 500},
		{loop("'a b'", `<xsl:element name="{$p}"/>`), inLoop + `"a b" is not a valid name`, 500},
		{loop("1", eachOf("$p", "")), "for-each needs nodes", 500},
		{loop("1", valueAt("my:f()")), inLoop + "Weft does not have the function f()", 500},
		{ruleFor("shop", eachOf("*", "<xsl:apply-imports/>")), "cannot stand in a for-each", 500},
		{`<xsl:variable name="a" select="$b"/><xsl:variable name="b" select="$a"/>`, "in the variable $b: $a depends on itself", 500},
		{`<xsl:key name="k" match="*" use="key('k', 1)"/>` + root(valueAt("key('k', 1)")), "the key k depends on itself", 500},
		{`<func:function name="my:f">x</func:function>` + root(valueAt("my:f()")), "may write nothing", 500},
	} {
		got := transformText(t.Context(), t, mustCompile(t, sheet(c.declarations)), shop, limits.Limits{Memory: 128 << 20, Timeout: time.Hour})
		f := fault.From(got.err)
		if !strings.HasPrefix(f.Message, "s.xsl:1:") || !strings.Contains(f.Message, c.want) || f.Status != c.status {
			t.Errorf("%.200s\n got %d %s\nwant %d %s", c.declarations, f.Status, f.Message, c.status, c.want)
		}
	}
}

func TestARunEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(limits.TimedOut("the request", time.Second))
	s := mustCompile(t, sheet(loop("60", when("$p", called("loop", "p=$p - 1")+called("loop", "p=$p - 1")))))
	f := fault.From(transformText(ctx, t, s, shop, limits.Limits{}).err)
	if f.Status != http.StatusGatewayTimeout || !strings.Contains(f.Message, "in the template loop: the request passed its timeout") {
		t.Error(f)
	}
}

func TestReplacingEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := mustCompile(t, sheet(root(valueAt("str:replace(/, 'a', 'b')"))))
	if got := transformText(ctx, t, s, shop, limits.Limits{}); !errors.Is(got.err, context.Canceled) {
		t.Errorf("%+v", got)
	}
}

func TestDeepAndLongRecursionsAreOrdinary(t *testing.T) {
	const fragment = `<xsl:variable name="f"><a><b/><b/><b/></a></xsl:variable>`
	siblings := "<r>" + strings.Repeat("<i/>", 100_000) + "<last/></r>"
	for _, c := range []struct {
		declarations, source, want string
		memory                     int64
	}{
		{loop("15000", when("$p", `<xsl:variable name="v">`+called("loop", "p=$p - 1")+`</xsl:variable>`+valueAt("number(concat(0, $v)) + 1"))), shop, "15000", 64 << 20},
		// These hold nothing from one round to the next.
		{loop("200000", `<xsl:choose><xsl:when test="$p">`+fragment+called("loop", "p=$p - count(exsl:node-set($f)/a)")+`</xsl:when><xsl:otherwise>end</xsl:otherwise></xsl:choose>`), shop, "end", 1 << 20},
		{ruleFor("r", `<xsl:apply-templates select="*[1]"/>`) + ruleFor("i", `<xsl:apply-templates select="following-sibling::*[1]"/>`) + ruleFor("last", "end"), siblings, "end", 1 << 20},
		{`<xsl:key name="k" match="b" use="1"/>` + root(eachOf("//i", fragment+eachOf("exsl:node-set($f)", when("count(key('k', 1)) != 3", "wrong")))+"end"), siblings, "end", 16 << 20},
		// Each level has a slice of one list, or of one string.
		{loop("//i[position() &lt; 10000]", when("$p", called("loop", "p=$p[position() > 1]")+when("false()", "x"))+when("not($p)", "end")), siblings, "end", 64 << 20},
		{loop("str:padding(200000, 'nineteen characters,')", when("$p", called("loop", "p=substring-after($p, ',')")+when("false()", "x"))+when("not($p)", "end")), shop, "end", 32 << 20},
	} {
		got := transformText(t.Context(), t, mustCompile(t, sheet(c.declarations)), c.source, limits.Limits{Memory: c.memory, Timeout: time.Hour})
		if got.err != nil || bare(got.text) != c.want || got.charged > 4096 {
			t.Errorf("%.200s: %.200v", c.declarations, got)
		}
	}
}

func TestMistakesThatARunGoesOnAfterAreToldOnce(t *testing.T) {
	s := mustCompile(t, sheet(root("<o>x"+eachOf("//item", `<xsl:attribute name="late"/>`+valueAt("document(concat('go', 'ne.xml'))"))+"</o><xsl:message>said</xsl:message>")))
	got := transformText(t.Context(), t, s, shop, limits.Limits{})
	want := []string{
		`warning: in the template for "/", the attribute late is left out, as it must come first in an element`,
		"warning: there is no document gone.xml", "said",
	}
	if bare(got.text) != "<o>x</o>" || !slices.Equal(got.messages, want) {
		t.Errorf("%+v", got)
	}
}

func TestAMessageCannotChooseAFileOutside(t *testing.T) {
	top := writeFiles(t, map[string]string{
		"services/main.xsl":   sheet(root(valueAt("document(/r)"))),
		"services/inside.xml": "<a>inside</a>",
		"services/notes.txt":  "<a>&hidden;</a>",
		"services/entity.xml": `<!DOCTYPE a [<!ENTITY e SYSTEM "../outside.xml">]><a>&e;</a>`,
		"outside.xml":         "<a>hidden</a>",
		"services2/near.xml":  "<a>hidden</a>",
	})
	services := filepath.Join(top, "services")
	outside := filepath.Join(top, "outside.xml")
	s, err := compileIn(services)
	if err = cmp.Or(err, os.Symlink(outside, filepath.Join(services, "link.xml")), os.Symlink(top, filepath.Join(services, "up"))); err != nil {
		t.Fatal(err)
	}
	for reference, want := range map[string]string{
		"inside.xml":                         "inside",
		"file://" + services + "/inside.xml": "inside",
		"../outside.xml":                     errOutside.Error(),
		"../not-there.xml":                   errOutside.Error(),
		"%2e%2e/outside.xml":                 errOutside.Error(),
		`..\outside.xml`:                     errOutside.Error(),
		"../services2/near.xml":              errOutside.Error(),
		outside:                              errOutside.Error(),
		"file://" + outside:                  errOutside.Error(),
		"file:../outside.xml":                errOutside.Error(),
		"link.xml":                           errOutside.Error(),
		"up/outside.xml":                     errOutside.Error(),
		"http://127.0.0.1/inside.xml":        errNetwork.Error(),
		"//127.0.0.1/inside.xml":             errNetwork.Error(),
		"inside.xml#a":                       errFragment.Error(),
		"notes.txt":                          "it is not XML",
		"entity.xml":                         "it is not XML",
	} {
		got := transformText(t.Context(), t, s, "<r>"+reference+"</r>", limits.Limits{})
		said := bare(got.text)
		if got.err != nil {
			said = fault.From(got.err).Message
		}
		if !strings.HasSuffix(said, want) || strings.Contains(said, "hidden") {
			t.Errorf("%s gives %s", reference, said)
		}
	}
}

func TestADocumentThatIsNamedAtRunTimeFollowsItsFile(t *testing.T) {
	dir := writeFiles(t, map[string]string{"main.xsl": sheet(root(valueAt("document(/r)")))})
	s, err := compileIn(dir)
	for _, text := range []string{"one", "another"} {
		if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "d.xml"), []byte("<d>"+text+"</d>"), 0o644)); err != nil {
			t.Fatal(err)
		}
		if got := transformText(t.Context(), t, s, "<r>d.xml</r>", limits.Limits{}); bare(got.text) != text {
			t.Errorf("got %+v, want %s", got, text)
		}
	}
}

const rowKeys = `<xsl:key name="g" match="a" use="@g"/><xsl:key name="id" match="a" use="@id"/>`

// linearJobs work on rows such as <a id="7" g="1"/>.
var linearJobs = map[string]string{
	"grouping by ids":         rowKeys + root(eachOf("/r/a[generate-id() = generate-id(key('g', @g)[1])]", valueAt("sum(key('g', @g)/@id)"))),
	"grouping by count":       rowKeys + root(eachOf("/r/a[count(. | key('g', @g)[1]) = 1]", eachOf("key('g', @g)", valueAt("@id")))),
	"grouping by siblings":    root(eachOf("/r/a[not(@id = preceding-sibling::a/@id)]", "x")),
	"a group's total":         rowKeys + root(eachOf("/r/a", valueAt("sum(key('g', @g)/@id)"))),
	"a join by key":           rowKeys + root(eachOf("/r/a", valueAt("key('id', @id + 1)/@g"))),
	"a join by predicate":     `<xsl:variable name="all" select="/r/a"/>` + ruleFor("a", valueAt("$all[@id = current()/@id]/@g")),
	"a lookup in a copy":      `<xsl:variable name="f"><xsl:copy-of select="/r/a"/></xsl:variable>` + ruleFor("a", valueAt("exsl:node-set($f)/a[@id = current()/@id]/@g")),
	"headings":                ruleFor("a[@g = 0]", valueAt("count(following-sibling::a[generate-id(preceding-sibling::a[@g = 0][1]) = generate-id(current())])")),
	"sorting":                 root(eachOf("/r/a", `<xsl:sort select="@g"/><xsl:sort select="@id" data-type="number"/>x`)),
	"positions in rules":      ruleFor("a[position() mod 2 = 0]", "even") + ruleFor("a[last()]", "last") + ruleFor("a[@g = 1][2]", "second"),
	"numbering":               root(eachOf("/r/a", `<xsl:sort select="position()" data-type="number" order="descending"/><xsl:number/><xsl:number level="any" count="a[@g = 1]" from="r"/><xsl:number level="multiple" count="*"/>`)),
	"recursion over siblings": loop("/r/a[1]", when("$p", valueAt("$p/@id")+called("loop", "p=$p/following-sibling::a[1]"))),
}

func rows(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `<a id="%d" g="%d"/>`, i, i%3)
	}
	return "<r>" + text.String() + "</r>"
}

func TestTenTimesTheInputIsTenTimesTheWork(t *testing.T) {
	for name, declarations := range linearJobs {
		s := mustCompile(t, sheet(declarations))
		work := func(count int) int {
			document, _ := xmltree.ParseString(rows(count), xmltree.Limits{})
			ctx, end := request.Ensure(t.Context())
			defer end()
			counter := &xpathtest.WorkCounter{Context: ctx}
			r := newRun(counter, s, Input{Children: document.Fragment()})
			defer r.close()
			if _, err := r.transform(); err != nil {
				t.Fatal(name, err)
			}
			return counter.Checks + 1
		}
		if small, large := work(1000), work(10_000); large > 15*small {
			t.Errorf("%s: %d, and then %d", name, small, large)
		}
	}
}
