package xslt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

const shop = `<shop xmlns:p="urn:p"><!--c--><?pi data?>` +
	`<item id="a" kind="nut"><name>Nut</name><qty>10</qty></item><item id="b" kind="bolt"><name>bolt</name><qty>9</qty></item>` +
	`<p:item id="c" kind="nut"><name>Ärm</name><qty>x</qty></p:item></shop>`

const book = `<book><ch><t>A</t><s><t>B</t><fn/></s><s><t>C</t><fn/><s><t>D</t></s></s></ch><app><t>E</t><fn/></app><ch><t>F</t><s><t>G</t><fn/></s></ch></book>`

const (
	identity = `<xsl:template match="node()|@*"><xsl:copy><xsl:apply-templates select="node()|@*"/></xsl:copy></xsl:template>`
	asText   = `<xsl:output method="text"/>`
)

// example is a stylesheet's declarations, with what they make of a source, which by default is shop.
type example struct {
	name, declarations, source, want string
	// others are files beside it.
	others map[string]string
	// isOwn means that xsltproc does otherwise, or lacks what is used.
	isOwn bool
}

func ruleFor(match, body string) string {
	return `<xsl:template match="` + match + `">` + body + `</xsl:template>`
}

func numbered(attributes string) string {
	return asText + root(eachOf("//t", `<xsl:number `+attributes+`/><xsl:text> </xsl:text>`))
}

func sortedBy(sorts string) string { return asText + root(eachOf("/*/*", sorts+valueAt("@id"))) }

var examples = []example{
	{name: "the built-in rules", want: "Nut10bolt9Ärmx"},
	{name: "an identity", declarations: identity, want: shop},
	{name: "comments outside the root", declarations: identity, source: `<?a b?><r/><!--z-->`, want: `<?a b?><r/><!--z-->`},
	{
		name:         "default priorities",
		declarations: root(`<xsl:apply-templates select="/*/*"/>`) + `<xsl:template match="q:*" xmlns:q="urn:p">N</xsl:template>` + ruleFor("item[2]", "P") + ruleFor("item", "I") + ruleFor("*", "S"),
		want:         "IPN",
	},
	{name: "the last of equals", declarations: ruleFor("shop", "1") + ruleFor("shop", "2"), want: "2"},
	{name: "each alternative has its own priority", declarations: ruleFor("name|item/qty", "1") + ruleFor("qty|name", "2"), want: "212122"},
	{
		name:         "patterns with ancestors",
		declarations: ruleFor("text()", "") + ruleFor("ch//s/s//t | /book/app/t | //ch[last()]/t", valueAt(".")),
		source:       book, want: "DEF",
	},
	{
		name:         "patterns with keys and ids",
		declarations: `<xsl:key name="k" match="*" use="@kind"/>` + ruleFor("text()", "") + ruleFor("key('k', 'nut')/qty | id('x')", valueAt(".")),
		source:       `<r><a kind="nut"><qty>1</qty></a><a><qty>2</qty></a><a xml:id="x">3</a></r>`, want: "13",
	},
	{name: "ids from a DTD", declarations: root(valueAt("count(id('y  x z'))")), source: `<!DOCTYPE r [<!ATTLIST a n ID #IMPLIED>]><r><a n="x"/><a n="y"/><b n="z"/></r>`, want: "2"},
	{
		name: "modes and params, through the built-in rules",
		declarations: root(`<xsl:apply-templates mode="my:m"><xsl:with-param name="my:p" select="7"/></xsl:apply-templates>`) +
			`<xsl:template match="item" mode="o:m" xmlns:o="urn:my"><xsl:param name="o:p"/><xsl:param name="q" select="$o:p + 1"/>` + valueAt("$q") + `</xsl:template>`,
		want: "88Ärmx",
	},
	{
		name:         "import precedence",
		declarations: `<xsl:import href="lib/a.xsl"/><xsl:import href="lib/b.xsl"/><xsl:variable name="v" select="'main'"/><xsl:template match="*" priority="-9">[<xsl:apply-imports/>]</xsl:template>`,
		others: map[string]string{
			"lib/a.xsl": sheet(ruleFor("shop", "a")),
			"lib/b.xsl": sheet(`<xsl:import href="c.xsl"/><xsl:include href="d.xsl"/><xsl:variable name="v" select="'b'"/>`),
			"lib/c.xsl": sheet(ruleFor("shop", "c"+valueAt("$v"))),
			"lib/d.xsl": sheet(ruleFor("shop", "d<xsl:apply-imports/>")),
		},
		want: "[dcmain]",
	},
	{
		name:         "apply-imports sees only what its own stylesheet imports",
		declarations: `<xsl:import href="a.xsl"/><xsl:import href="b.xsl"/>`,
		others:       map[string]string{"a.xsl": sheet(ruleFor("r", "a")), "b.xsl": sheet(ruleFor("r", "b<xsl:apply-imports/>"))},
		source:       "<r>built in</r>", want: "bbuilt in", isOwn: true,
	},
	{name: "globals in any order", declarations: `<xsl:variable name="a" select="$b * 2"/><xsl:param name="b">` + valueAt("count(//item)") + `</xsl:param>` + root(valueAt("$a")), want: "4"},
	{
		name:         "fragments",
		declarations: root(`<xsl:variable name="f">a<b c="d">e</b></xsl:variable><xsl:variable name="none"/><xsl:variable name="empty"><xsl:if test="false()"/></xsl:variable><o><xsl:copy-of select="$f"/>` + valueAt("concat($f, boolean($none), boolean($empty), exsl:object-type($f), exsl:object-type(exsl:node-set($f)), exsl:node-set($f)/b/@c)") + `</o>`),
		want:         `<o>a<b c="d">e</b>aefalsetrueRTFnode-setd</o>`,
	},
	{
		name:         "node-set under other names, and paths without it",
		declarations: root(`<xsl:variable name="f"><b>1</b></xsl:variable>` + valueAt("ms:node-set($f)/b + xalan:nodeset($f)/b + $f/b")),
		want:         "3", isOwn: true,
	},
	{
		name: "keys of each document",
		declarations: `<xsl:key name="k" match="item" use="@kind"/><xsl:key name="k" match="@id" use="../name | ../qty"/>` +
			root(`<xsl:variable name="f"><item kind="nut" id="f"/></xsl:variable>`+valueAt("count(key('k', //@kind))")+valueAt("key('k', 9)")+eachOf("exsl:node-set($f)", valueAt("key('k', 'nut')/@id"))),
		want: "3bf",
	},
	{
		name:         "grouping",
		declarations: `<xsl:key name="k" match="*" use="@kind"/>` + root(eachOf("/*/*[generate-id() = generate-id(key('k', @kind)[1])]", valueAt("concat(@kind, count(key('k', @kind)))"))),
		want:         "nut2bolt1",
	},
	{name: "ids differ between nodes and documents", declarations: root(eachOf("//item[1] | //item[1]/@* | / | document('')", valueAt("count(//node()[generate-id() = string(generate-id(current()))] | //@*[generate-id() = string(generate-id(current()))])")) + valueAt("generate-id(/) = concat(generate-id(document('')), '')")), want: "01110false", isOwn: true},
	{
		name:         "documents come in the order of their first use",
		declarations: root(eachOf("document(/r/f)", valueAt(".")) + when("false()", valueAt("document('a.xml')"))),
		others:       map[string]string{"a.xml": "<d>a</d>", "b.xml": "<d>b</d>"},
		source:       "<r><f>b.xml</f><f>a.xml</f></r>", want: "ba",
	},
	{name: "lookup tables", declarations: `<my:t><my:e k="nut">N</my:e></my:t>` + root(valueAt("document('')/*/my:t/*[@k = current()//@kind]")), want: "N"},
	{
		name:         "a reference is relative to the node that holds it",
		declarations: root(valueAt("document(document('sub/index.xml')/*/@href)") + valueAt("document('t.xml')") + valueAt("document('t.xml', document('sub/index.xml'))") + valueAt("count(document('t.xml') | document('sub/../t.xml'))")),
		others:       map[string]string{"sub/index.xml": `<i href="t.xml"/>`, "sub/t.xml": "<t>inner</t>", "t.xml": "<t>outer</t>"},
		want:         "innerouterinner1",
	},

	{
		name:         "numbers with exponents in the data",
		declarations: root(valueAt("concat(sum(//a), ' ', format-number(//a, '#,###'), ' ', math:sqrt(//a[2]), ' ', count(//a[. > 100]))")),
		source:       "<r><a>1.0E7</a><a>4e0</a></r>", want: "10000004 10,000,000 2 1",
	},
	{
		name:         "the lengths of a long text's ends",
		declarations: loop("str:padding(600, 'aé')", when("$p", valueAt("concat(string-length($p), ' ')")+called("loop", "p=substring($p, 151)"))),
		want:         "600 450 300 150 ",
	},
	{name: "sorting text", declarations: sortedBy(`<xsl:sort select="name"/>`), want: "abc"},
	{name: "sorting numbers", declarations: sortedBy(`<xsl:sort select="qty" data-type="number"/>`), want: "cba"},
	{name: "sorting is stable", declarations: sortedBy(`<xsl:sort select="@kind" order="{'descending'}"/>`), want: "acb"},
	{name: "sorting by two keys", declarations: sortedBy(`<xsl:sort select="@kind"/><xsl:sort select="position()" data-type="number" order="descending"/>`), want: "bca"},
	{name: "sorting in German", declarations: sortedBy(`<xsl:sort select="name" lang="de"/>`), want: "cba", isOwn: true},
	{name: "sorting in Swedish", declarations: sortedBy(`<xsl:sort select="name" lang="sv-SE"/>`), want: "bac", isOwn: true},
	{name: "upper case first", declarations: sortedBy(`<xsl:sort select="@id" case-order="upper-first"/>`), source: `<r><i id="b"/><i id="a"/><i id="B"/><i id="A"/></r>`, want: "AaBb", isOwn: true},

	{name: "one level", declarations: numbered(`count="ch|app"`), source: book, want: "1 1 1 1 2 3 3 "},
	{name: "many levels", declarations: numbered(`level="multiple" count="ch|s" format="I.a)"`), source: book, want: "I) I.a) I.b) I.b.a)  II) II.a) "},
	{name: "any level", declarations: numbered(`level="any" format="01"`), source: book, want: "01 02 03 04 05 06 07 "},
	{name: "from a node", declarations: numbered(`level="any" count="fn|t" from="ch|app"`), source: book, want: "1 2 4 6 1 1 2 "},
	{name: "a value", declarations: root(`<xsl:number value="1234566.5" grouping-separator="." grouping-size="3"/>`), want: "1.234.567"},
	{
		name:         "a pattern that reads a variable",
		declarations: root(eachOf("/*/*", `<xsl:variable name="k" select="@kind"/><xsl:number count="*[@kind = $k]"/>`)),
		source:       "<r>" + strings.Repeat(`<i kind="a"/><i kind="b"/>`, 5) + "</r>", want: "1122334455",
	},
	{
		name:         "decimal formats",
		declarations: `<xsl:decimal-format name="my:de" decimal-separator="," grouping-separator="." NaN="?" minus-sign="~"/>` + root(valueAt("concat(format-number(-1234.5, '#.##0,00', 'my:de'), format-number('x', '0', 'my:de'), format-number(0.256, '#.#%'))")),
		want:         "~1.234,50?25.6%",
	},

	{
		name: "attribute sets",
		declarations: `<xsl:attribute-set name="a"><xsl:attribute name="x">1</xsl:attribute><xsl:attribute name="y">` + valueAt("name(*)") + `</xsl:attribute></xsl:attribute-set>` +
			`<xsl:attribute-set name="b" use-attribute-sets="a"/>` + root(`<o xsl:use-attribute-sets="b" x="{{{1 + 1}}}"/>`),
		want: `<o x="{2}" y="shop"/>`,
	},
	{
		name:         "computed names",
		declarations: root(`<xsl:element name="q:{name(*)}" namespace="urn:q"><xsl:attribute name="xml:lang">de</xsl:attribute><xsl:element name="e" xmlns="urn:d"><xsl:element name="z:e" namespace=""/></xsl:element></xsl:element>`),
		want:         `<q:shop xmlns:q="urn:q" xml:lang="de"><e xmlns="urn:d"><e xmlns=""/></e></q:shop>`, isOwn: true,
	},
	{
		name:         "an attribute gets a prefix that is free",
		declarations: root(`<q:o xmlns:q="urn:q"><xsl:attribute name="q:a" namespace="urn:other">1</xsl:attribute><xsl:attribute name="b" namespace="urn:other">2</xsl:attribute></q:o>`),
		want:         `<q:o xmlns:q="urn:q" xmlns:ns1="urn:other" ns1:a="1" ns1:b="2"/>`, isOwn: true,
	},
	{
		name:         "copies keep all their namespace nodes",
		declarations: root(`<o><xsl:copy-of select="//item[1]/qty"/>` + eachOf("//item[1]/name", "<xsl:copy/>") + `<n><xsl:copy-of select="/*/namespace::p"/></n></o>`),
		want:         `<o><qty xmlns:p="urn:p">10</qty><name xmlns:p="urn:p"/><n xmlns:p="urn:p"/></o>`, isOwn: true,
	},
	{
		name:         "a prefix that is bound anew",
		declarations: ruleFor("b", `<p:in xmlns:p="urn:2"><xsl:copy><xsl:apply-templates/></xsl:copy></p:in>`) + `<xsl:template match="*"><xsl:copy><xsl:apply-templates/></xsl:copy></xsl:template>`,
		source:       `<a xmlns:p="urn:1"><b><c/></b><c/></a>`, want: `<a xmlns:p="urn:1"><p:in xmlns:p="urn:2"><b xmlns:p="urn:1"><c/></b></p:in><c/></a>`, isOwn: true,
	},
	{
		name:         "a stylesheet that writes one",
		declarations: `<xsl:namespace-alias stylesheet-prefix="x" result-prefix="xsl" xmlns:x="urn:x"/>` + root(`<x:value-of xmlns:x="urn:x" select="{name(*)}"/>`),
		want:         `<x:value-of xmlns:x="` + namespaceXSLT + `" select="shop"/>`, isOwn: true,
	},
	{
		name:         "text cannot end a comment or an instruction",
		declarations: root(`<o><xsl:comment>a---b-</xsl:comment><xsl:processing-instruction name="p">?></xsl:processing-instruction></o>`),
		want:         `<o><!--a- - -b- --><?p ? >?></o>`, isOwn: true,
	},
	{
		name:         "stripping white space",
		declarations: `<xsl:strip-space elements="*"/><xsl:preserve-space elements="k"/>` + identity,
		source:       `<r> <k> <a> </a> </k> <t> x </t></r>`, want: `<r><k> <a/> </k><t> x </t></r>`,
	},
	{name: "xml:space in a source", declarations: `<xsl:strip-space elements="*"/>` + root(valueAt("count(//text())")), source: `<r> <a xml:space="preserve"><b> </b></a></r>`, want: "1", isOwn: true},
	{name: "white space in a stylesheet", declarations: root(` <o> <p xml:space="preserve"> </p> <xsl:text> </xsl:text></o> `), want: `<o><p xml:space="preserve"> </p> </o>`},
	{
		name:         "fallbacks and tests of the processor",
		declarations: root(`<func:new><xsl:fallback>F</xsl:fallback></func:new><xsl:if test="function-available('my:f')">` + valueAt("my:f()") + `</xsl:if>` + valueAt("concat(element-available('xsl:if'), element-available('xsl:for-each-group'), function-available('key'), function-available('upper-case'), system-property('xsl:version') = 1)")),
		want:         "Ftruefalsetruefalsetrue",
	},
	{
		name: "functions of its own",
		declarations: `<func:function name="my:f"><xsl:param name="n"/><xsl:param name="step" select="1"/><xsl:choose><xsl:when test="$n > 1"><func:result select="$n * my:f($n - $step)"/></xsl:when>` +
			`<xsl:otherwise><func:result>1</func:result></xsl:otherwise></xsl:choose></func:function><func:function name="my:at"><func:result select="concat(@id, position())"/></func:function>` +
			root(valueAt("my:f(5)")+eachOf("//item", valueAt("my:at()"))),
		want: "120a1b2",
	},
	{name: "evaluate sees variables", declarations: root(`<xsl:variable name="n" select="2"/>` + valueAt("dyn:evaluate(concat('//item[$n]/', 'name'))")), want: "bolt"},
	{name: "Weft's functions", declarations: root(valueAt("concat(w:upper-case(//name), w:if(false(), 1, 2), w:base64-encode('a'), w:current-dateTime(), w:serialize(//qty[. = 9]))")), want: "NUT2YQ==2026-03-01T09:30:00Z&lt;qty&gt;9&lt;/qty&gt;", isOwn: true},

	{
		name:         "indenting",
		declarations: `<xsl:output indent="yes" omit-xml-declaration="yes" doctype-system="o.dtd" doctype-public="-//O"/>` + root(`<o><a><b/></a><m>x<b><b/></b></m></o>`),
		want:         "<!DOCTYPE o PUBLIC \"-//O\" \"o.dtd\">\n<o>\n  <a>\n    <b/>\n  </a>\n  <m>x<b><b/></b></m>\n</o>",
	},
	{
		name:         "another encoding",
		declarations: `<xsl:output encoding="ISO-8859-1" standalone="yes"/>` + root(`<o a="€">é€</o>`),
		want:         "<?xml version=\"1.0\" encoding=\"ISO-8859-1\" standalone=\"yes\"?>\n<o a=\"&#8364;\">\xe9&#8364;</o>",
	},
	{name: "CDATA", declarations: `<xsl:output cdata-section-elements="c"/>` + root(`<o>&lt;<c>&lt;]]&gt;</c></o>`), want: `<o>&lt;<c><![CDATA[<]]]]><![CDATA[>]]></c></o>`},
	{
		name:         "text without escapes, through a variable",
		declarations: root(`<xsl:variable name="v"><xsl:text disable-output-escaping="yes">&lt;b/></xsl:text></xsl:variable><o a="{$v}">&amp;<xsl:copy-of select="$v"/>` + valueAt("$v") + `</o>`),
		want:         `<o a="&lt;b/&gt;">&amp;<b/>&lt;b/&gt;</o>`,
	},
	{
		name:         "HTML",
		declarations: root(`<html><head><script>a &lt; b</script></head><body><p>é<BR/><a href="é b?x=1&amp;y" title='"'/><input checked="checked"/></p></body></html>`),
		want: "<html>\n<head>\n<meta http-equiv=\"Content-Type\" content=\"text/html; charset=UTF-8\">\n<script>a < b</script>\n</head>\n" +
			"<body><p>é<BR><a href=\"%C3%A9%20b?x=1&amp;y\" title='\"'></a><input checked></p></body>\n</html>",
	},
	{name: "text cannot end a script", declarations: `<xsl:output method="html"/>` + root(`<script>`+valueAt(".")+`</script>`), source: `<r>&lt;/Script></r>`, want: `<script><\/Script></script>`, isOwn: true},
	{name: "text cannot end a comment in HTML", declarations: root(`<html><xsl:comment>->a</xsl:comment></html>`), want: `<html><!-- ->a--></html>`, isOwn: true},
	{name: "text", declarations: asText + root(`<o a="1">&lt;<xsl:comment>c</xsl:comment>&amp;</o>`), want: "<&"},
}

func (e example) write(t *testing.T) (dir string) {
	files := map[string]string{"main.xsl": sheet(e.declarations), "source.xml": cmp.Or(e.source, shop)}
	maps.Copy(files, e.others)
	return writeFiles(t, files)
}

func TestExamples(t *testing.T) {
	for _, e := range slices.Concat(examples, exsltExamples()) {
		s, err := compileIn(e.write(t))
		if err != nil || len(s.Warnings) > 0 {
			t.Errorf("%s: %v", e.name, cmp.Or(err, errors.Join(s.Warnings...)))
			continue
		}
		// A second run must find nothing left by the first.
		for range 2 {
			if got := transformText(t.Context(), t, s, cmp.Or(e.source, shop), limits.Limits{}); got.err != nil || bare(got.text) != e.want {
				t.Errorf("%s: %v\n got %s\nwant %s", e.name, got.err, bare(got.text), e.want)
			}
		}
	}
}

func TestASimplifiedStylesheet(t *testing.T) {
	s := mustCompile(t, `<o xsl:version="1.0" xmlns:xsl="`+namespaceXSLT+`">`+valueAt("count(//item)")+`</o>`)
	if got := transformText(t.Context(), t, s, shop, limits.Limits{}); bare(got.text) != "<o>2</o>" {
		t.Errorf("%+v", got)
	}
}

// Such a source is read through its links. It must give what its text would.
func TestASourceOfManyReplies(t *testing.T) {
	reply, err := xmltree.ParseString(book, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	inner, _ := xmltree.Wrap(xmltree.Name{Local: "s"}, reply.Fragment(), xmltree.Unmetered)
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: "all"})
	b.Attr(xmltree.Name{Local: "a"}, "1")
	b.Append(reply.Fragment())
	b.Leaf("t", "X")
	b.Text(" ")
	b.Append(inner)
	b.Append(xmltree.Inside(reply.Root))
	b.End()
	joined, _ := b.Fragment()

	var report strings.Builder
	for _, axis := range strings.Fields("child parent ancestor descendant following preceding following-sibling preceding-sibling") {
		report.WriteString(valueAt("concat(count(" + axis + "::node()), name(" + axis + "::*[1]), name(" + axis + "::*[last()]))"))
	}
	for _, declarations := range []string{
		identity,
		`<xsl:strip-space elements="*"/>` + identity,
		root(`<xsl:copy-of select="/ | //s"/>` + valueAt("w:serialize(/)")),
		`<xsl:key name="k" match="t|@a" use="."/>` + root(eachOf("//node() | //@*", report.String()+valueAt("concat(., count(key('k', .)))")+`<xsl:number level="any"/><xsl:number/>`)),
		root(valueAt("count(w:distinct-values(exsl:node-set(//*)))") + eachOf("//*", valueAt("count(//*[string(generate-id()) = generate-id(current())])"))),
	} {
		s := mustCompile(t, sheet(declarations))
		ctx, end := request.Ensure(t.Context())
		result, err := s.Transform(ctx, Input{Children: joined})
		end()
		got, _ := result.Bytes(xmltree.Unmetered)
		if want := transformText(t.Context(), t, s, joined.String(), limits.Limits{}); err != nil || string(got) != want.text {
			t.Errorf("%s: %v\n got %s\nwant %s", declarations, err, got, want.text)
		}
	}
}

func TestOneStylesheetServesManyAtOnce(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"main.xsl": sheet(`<xsl:key name="k" match="e" use="@k"/>` + root(`<xsl:variable name="k" select="/r/@k"/>`+
			eachOf("document('codes.xml') | document(/r/@file)", valueAt("dyn:evaluate('key(&quot;k&quot;, $k)')")))),
		"codes.xml": `<t><e k="0">a</e><e k="1">b</e></t>`,
		"more.xml":  `<t><e k="0">a</e><e k="1">b</e></t>`,
	})
	s, err := compileIn(dir)
	if err != nil {
		t.Fatal(err)
	}
	var runs sync.WaitGroup
	for i := range 16 {
		runs.Go(func() {
			got := transformText(t.Context(), t, s, fmt.Sprintf(`<r k="%d" file="more.xml"/>`, i%2), limits.Limits{})
			if want := []string{"aa", "bb"}[i%2]; bare(got.text) != want {
				t.Errorf("got %+v, want %s", got, want)
			}
		})
	}
	runs.Wait()
}
