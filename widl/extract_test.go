package widl_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
	"github.com/weft/weft/widl"
)

// site binds the first service of a WIDL file's content to a server. The function
// that it returns gives the reply as JSON, or the fault.
func site(t *testing.T, content string, handler http.HandlerFunc) func(query string) string {
	t.Helper()
	return siteWith(t, "", content, handler)
}

const browserMode = `MODE="browser"`

// siteWith is site with more attributes for the root.
func siteWith(t *testing.T, attributes, content string, handler http.HandlerFunc) func(query string) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	definition, err := widl.Parse("s.widl", []byte(`<WIDL `+attributes+` BASEURL="`+server.URL+`">`+content+`</WIDL>`))
	if err != nil {
		t.Fatal(err)
	}
	first := definition.Bind(service.Environment{})[0]
	return func(query string) string {
		inputs, _ := url.ParseQuery(query)
		reply, err := first.Call(t.Context(), service.Request(inputs))
		if err != nil {
			return "fault: " + err.(*service.Fault).Message //nolint:errorlint // the promise is a Fault itself
		}
		text, err := jsonxml.Style{}.Marshal(xmltree.Fragment(reply.Contents), first.Signature().Outputs, xmltree.Unmetered)
		if err != nil {
			t.Error(err)
		}
		return strings.ReplaceAll(string(text), server.URL, "") + strings.Join(reply.Degraded, ",")
	}
}

func write(w http.ResponseWriter, page string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprint(w, page)
}

func scrape(t *testing.T, contentType, page, outputs string) string {
	t.Helper()
	return site(t, `<SERVICE NAME="get" URL="/dir/page" OUTPUT="o"/><OUTPUT NAME="o">`+outputs+`</OUTPUT>`, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, page)
	})("")
}

// expect compares a fault by a part of its text, and a reply by its one value.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if part, isFault := strings.CutPrefix(want, "fault: "); isFault && strings.HasPrefix(got, "fault: ") && strings.Contains(got, part) {
		return
	}
	if got != want && got != `{"v":`+want+`}` {
		t.Errorf("%s\n got %s\nwant %s", what, got, want)
	}
}

const parts = `<h1>Parts</h1>
<table><tr><th rowspan=2>Name<th colspan=2>Price<tr><th>Net<th>Gross
<tr><td rowspan=2>Nut<td>1<td>2<tr><td><table><tr><td>x<tr><td>y</table><td>4<tr><td>Bolt&nbsp; <script>no</script>M<b>8</b><br>long<td>5</table>
<h2>Terms</h2><ul><li>a<li>b<li>c<li>d</ul><p>Ref: 47<hr><p><a href="more?p=2" title=t>Next page</a>
<h2>Other</h2><p>end<pre>
one   1

three</pre><table></table><input name=i value=" v "><select><option>first<option value=2 selected>second</select>`

func TestReferences(t *testing.T) {
	for variable, want := range map[string]string{
		`REF="table.tr[4].td"`:                                      `"Bolt M8 long"`,
		`REF="doc.table[0].tr[2-end].td[2]" TYPE="String[]"`:        `["2",null,null]`,
		`REF="table[0].tr[2-3].td[]" TYPE="String[][]"`:             `[["Nut","1","2"],["x y","4"]]`,
		`REF="table[0].tr[1-2].th[]" TYPE="String[][]"`:             `[["Net","Gross"],[]]`,
		`REF="table[0].tr[0].td|th[]" TYPE="String[]"`:              `["Name","Price"]`,
		`REF="table[0].tr[2-end].column['Gross']" TYPE="Integer[]"`: `[2,4,null]`,
		`REF="table[0].tr[2-3].column['Name']" TYPE="String[]"`:     `["Nut","Nut"]`,
		`REF="li[1+2]" TYPE="String[]"`:                             `["b","d"]`,
		`REF="LI[3,0,9]" TYPE="String[]"`:                           `["d","a",null]`,
		`REF="li[end]"`:                                             `"d"`,
		`REF="h[]" TYPE="String[]"`:                                 `["Parts","Terms","Other"]`,
		`REF="h['T?rms'].@2" MASK="(\d+)" TYPE="Integer"`:           `47`,
		`REF="p[/^Ref/].+1.?"`:                                      `"Next page"`,
		`REF="li['c'].-1.^.@-1"`:                                    `"Terms"`,
		`REF="a['% page'].href"`:                                    `"/dir/more?p=2"`,
		`REF="a.title"`:                                             `"t"`,
		`REF="li[0].source"`:                                        `"<li>a</li>"`,
		`REF="pre.line[]" TYPE="String[]"`:                          `["one 1","","three"]`,
		`REF="pre.line[0].source"`:                                  `"one   1"`,
		`REF="td['Bolt*'].line[1]"`:                                 `"long"`,
		`REF="input|select[]" TYPE="String[]"`:                      `[" v ","2"]`,
		`REF="terms.p[]" TYPE="String[]"`:                           `["Ref: 47","Next page"]`,
		`REF="table[2].tr[].td[0]" TYPE="String[]"`:                 `[]`,
		`REF="blink" NULLOK="True"`:                                 `null`,
		`XPATH="/html/body/table[1]/tr[3]/td[2]"`:                   `"1"`,
		`XPATH="/html/body/table[1]/tbody/tr[3]/td[2]"`:             `"1"`,
		`XPATH="(//tr//td)[7]"`:                                     `"4"`,
		`XPATH="//li[3] | //h1 | //a/@title" TYPE="String[]"`:       `["Parts","c","t"]`,
		`XPATH="count(//li)" TYPE="Integer"`:                        `4`,
		`XPATH="//table/tr[last()]/td[position() > 1]"`:             `"5"`,
		`XPATH="concat(//li[1], '/', //ul/li[2], '/', //h1)"`:       `"a/b/Parts"`,
		`REF="table[1].tr[2-end].column['Net']" TYPE="String[]"`:    `fault: nothing matches column['Net']`,
		`REF="li[]" MASK="[abc]" TYPE="String[]"`:                   `fault: its MASK does not match "d"`,
		`CSS="body > table > tr > th[colspan]"`:                     `"Price"`,

		`REF="table[5].tr[].td[0]" TYPE="String[]"`:            `fault: the page has no v (table[5].tr[].td[0]): nothing matches table[5]`,
		`REF="body.table['New*'].tr[]" TYPE="String[]"`:        `fault: nothing matches table['New*']`,
		`REF="dd[]" TYPE="String[]"`:                           `fault: nothing matches dd[]`,
		`CSS=".gone" TYPE="String[]"`:                          `fault: nothing matches .gone`,
		`REF="table[0].tr[].td[7]" TYPE="String[]"`:            `fault: in all 5 rows, nothing matches td[7]`,
		`REF="table[0].tr[2-2].column['Tax']" TYPE="String[]"`: `fault: nothing matches column['Tax']`,
		`REF="h1" MASK="\d"`:                                   `fault: its MASK does not match`,
		`REF="h1" TYPE="Integer"`:                              `fault: v should be an Integer, but the page has "Parts"`,
	} {
		expect(t, variable, scrape(t, "text/html", parts, `<REGION NAME="terms" START="h['Terms']" END="h[]"/><VARIABLE NAME="v" `+variable+`/>`), want)
	}
}

func TestRecords(t *testing.T) {
	got := scrape(t, "text/html", "<h1>T</h1><ul><li><b>a</b><i>1</i><i>2</i><li><u>b</u></ul>", `<RECORD NAME="v" CSS="li">
		<VARIABLE NAME="bold" REF="b"/><VARIABLE NAME="all" XPATH="i" TYPE="Integer[]"/><VARIABLE NAME="page" REF="doc.h1"/></RECORD>`)
	expect(t, "records", got, `[{"bold":"a","all":[1,2],"page":"T"},{"bold":null,"all":[],"page":"T"}]`)
}

func TestPagesThatInviteAWrongAnswer(t *testing.T) {
	for _, c := range [][3]string{
		{"<table><tr><td>We have moved</table>", `<RECORD NAME="v" REF="table.tr[1-end]"><VARIABLE NAME="p" REF="column['Price']"/></RECORD>`, "fault: column['Price']"},
		{"<table><tr><th>Price</table>", `<RECORD NAME="v" REF="table.tr[1-end]"><VARIABLE NAME="p" REF="column['Price']"/></RECORD>`, "[]"},
		{"<h1>T</h1><ul><li><b>1</b><li><b>2</b></ul>", `<RECORD NAME="v" CSS="li"><VARIABLE NAME="a" XPATH="//b"/><VARIABLE NAME="c" XPATH="concat(//h1, b)"/>
			<VARIABLE NAME="d" XPATH="b[//h1 = 'T']"/></RECORD>`, `[{"a":"1","c":"T1","d":"1"},{"a":"2","c":"T2","d":"2"}]`},
		{"<table><tr><td>1<tbody class=x><tr><td>2</table>", `<VARIABLE NAME="v" XPATH="//table/tr/td" TYPE="Integer[]"/>`, "[1,2]"},
		{"<table><tr><td>1<tbody id=x><tr><td>2</table>", `<VARIABLE NAME="v" CSS="#x > tr" TYPE="Integer[]"/>`, "[2]"},
		{"<table><tr><td><h2>A</h2><table><tr><td>in</table><tr><td><h2>B</h2></table>",
			`<REGION NAME="r" START="h2[0]" END="h2[1]"/><VARIABLE NAME="v" REF="r.tr[].td[0]" TYPE="String[]"/>`, `["in"]`},
		{"<title>Denied</title>", `<CONDITION XPATH="contains(//title, 'Welcome')"/>`, "fault: does not meet"},
		{"<a href='sub\\x?q=M\xfcller'>", `<VARIABLE NAME="v" REF="a.href"/>`, `"/dir/sub/x?q=M%FCller"`},
	} {
		expect(t, c[1], scrape(t, "text/html", c[0], c[1]), c[2])
	}
	expect(t, "XML", scrape(t, "text/xml", "<r><n>a</n><value>5</value></r>", `<VARIABLE NAME="v" REF="r.value"/>`), `"5"`)
}

func TestTypes(t *testing.T) {
	for _, c := range [][3]string{
		{`"Decimal"`, "$1,234.50", "1234.50"}, {`"Decimal"`, "-HK$ .5", "-0.5"}, {`"Decimal" DECIMAL=","`, "1.234,5\u00a0€", "1234.5"},
		{`"Integer"`, "9 007 199 254 740 993", "9007199254740993"}, {`"Integer"`, "₹12,34,567", "1234567"}, {`"Integer"`, "−007", "-7"},
		{`"String"`, "007", `"007"`}, {`"Boolean"`, "Yes", "true"},
		{`"Date" FORMAT="d MMM yyyy"`, "5 DEC 2025", `"2025-12-05"`}, {`"Date" FORMAT="yyyymmdd"`, "20251205", `"2025-12-05"`},
		{`"Decimal"`, "1,5", ""}, {`"Decimal"`, "0,123", ""}, {`"Decimal" DECIMAL=","`, "1.5", ""}, {`"Decimal"`, "1.2.3", ""}, {`"Decimal"`, "5%", ""}, {`"Decimal"`, "12 K€", ""},
		{`"Decimal"`, "12 34", ""}, {`"Integer"`, "1.5", ""}, {`"Integer"`, "", ""}, {`"Boolean"`, "maybe", ""}, {`"Date" FORMAT="mm/dd/yy"`, "31/12/25", ""},
	} {
		if c[2] == "" {
			c[2] = "fault: v should be"
		}
		expect(t, c[0]+c[1], scrape(t, "text/html; charset=utf-8", "<p>"+html.EscapeString(c[1]), `<VARIABLE NAME="v" REF="p" TYPE=`+c[0]+`/>`), c[2])
	}
}

func TestCharsetsAndKindsOfPage(t *testing.T) {
	for _, c := range [][3]string{
		{"text/html", "<p>caf\xe9 \x80", `"café €"`},
		{"text/html; charset=ISO-8859-1", "\uFEFF<p>café", `"café"`},
		{"text/html", "\xff\xfe<\x00p\x00>\x00\xe9\x00", `"é"`},
		{"text/html", "<!--" + strings.Repeat(" ", 2000) + "--><META CHARSET=Shift_JIS><p>\x93\x8c\x8b\x9e", `"東京"`},
		{"text/html; charset=utf-8", "<p>caf\xe9", "fault: set CHARSET"},
		{"text/xml", `<r xmlns="u"><P><![CDATA[<b>]]></P></r>`, `"<b>"`},
		{"text/plain", "<p>is text", "fault: nothing matches p"},
		{"text/html", "<p>" + strings.Repeat("<div>", 600), "fault: not HTML"},
	} {
		expect(t, c[1], scrape(t, c[0], c[1], `<VARIABLE NAME="v" REF="p"/>`), c[2])
	}
	got := scrape(t, "application/xml", `<WIDL><SERVICE NAME="a"/><SERVICE NAME="b"/></WIDL>`, `<VARIABLE NAME="v" TYPE="String[]" REF="widl.service[].name"/>`)
	expect(t, "a WIDL file", got, `["a","b"]`)
}

func TestAPageThatSwellsIsRefused(t *testing.T) {
	var page strings.Builder
	for i := range 400 {
		fmt.Fprintf(&page, "<font size=%d>", i)
	}
	got := scrape(t, "text/html", "<p>"+page.String()+strings.Repeat("<p>x", 20_000), `<VARIABLE NAME="v" REF="p"/>`)
	expect(t, "open fonts", got, "fault: memory limit")
}

func withOutput(content string) string {
	return `<WIDL><SERVICE NAME="s" URL="http://h" OUTPUT="o"/><OUTPUT NAME="o">` + "\n" + content + `</OUTPUT></WIDL>`
}

var broken = map[string]string{
	withOutput(`<VARIABLE NAME="v" REF="doc.td[x]"/>`):                                 `2:32: REF: "x" is not an index`,
	withOutput(`<VARIABLE NAME="v" REF="td['a]"/>`):                                    `2:27: REF: this [ or the pattern in it is never closed`,
	withOutput(`<VARIABLE NAME="v" REF="td[/(/]"/>`):                                   `2:28: REF: error parsing regexp`,
	withOutput(`<VARIABLE NAME="v" REF="td..text"/>`):                                  `2:28: REF: expected a step`,
	withOutput(`<VARIABLE NAME="v" XPATH="//td junk"/>`):                               `2:32: XPATH: expected an operator`,
	withOutput(`<REGION NAME="r" START="pre.line[1]"/>`):                               `2:1: a REGION starts and ends at elements`,
	withOutput(`<VARIABLE NAME="v" CSS="td >"/>`):                                      `2:25: CSS: `,
	withOutput(`<VARIABLE NAME="v" REF="p" TYPE="Float"/>`):                            `2:34: TYPE is "Float", and must be one of`,
	withOutput(`<VARIABLE NAME="v" REF="p" MASK="("/>`):                                `2:34: error parsing regexp`,
	withOutput(`<VARIABLE NAME="v"/>`):                                                 `2:1: VARIABLE needs exactly one of`,
	withOutput(`<VARIABL/>`):                                                           `2:1: VARIABL cannot stand in OUTPUT; did you mean VARIABLE?`,
	withOutput(`<CONDITION REF="p" REBIND="o"/>`):                                      `1:52: REBIND leads back`,
	withOutput(`<CONDITION REF="p" SERVICE="t"/>`):                                     `2:29: there is no SERVICE named "t"`,
	withOutput(`<VARIABLE NAME="v" REF="xpath://td junk"/>`):                           `2:36: REF: expected an operator`,
	withOutput(`<VARIABLE NAME="v" REF="a.href" TYPE="File"/>`):                        `2:39: a File is the reply itself`,
	withOutput(`<VARIABLE NAME="v" REF="p" TYPE="DateTime" FORMAT="dd.mm.yy hh:mm"/>`): `2:52: FORMAT needs one day`,
	withOutput(`<VARIABLE NAME="v" REF="p" TYPE="DateTime" ZONE="Berlin"/>`):           `2:50: "Berlin" is not a time zone`,
	withOutput(`<VARIABLE NAME="v" REF="p" TYPE="Date" MONTHS="Jan Feb"/>`):            `2:48: MONTHS needs twelve names`,
	withOutput(`<VARIABLE NAME="v" REF="p" EMPTY="b"/>`):                               `2:35: EMPTY needs a list`,
	withOutput(`<CONDITION REF="p" STATUS="200"/>`):                                    `2:28: STATUS must be from 400 to 599`,
	`<widl mode="browsers"><service name="s" url="http://h"/></widl>`:                  `1:13: mode is "browsers"`,
	`<widl><service name="s" form="form"/></widl>`:                                     `1:7: service needs the attribute URL, unless`,
	`<widl><service name="s" url="http://h" logins="0"/></widl>`:                       `1:48: LOGINS must be a number`,
	`<widl><service name="s" url="http://h" follow="a"/></widl>`:                       `1:48: FOLLOW needs a Get service with no URL`,
	`<widl><output name="o" page="p"/></widl>`:                                         `1:30: PAGE needs a RECORD or a list`,
	`<widl><service name="s" url="/p"/></widl>`:                                        `1:30: URL must start with http`,
	`<widl><service name="s" url="http://h/%region%/"/></widl>`:                        `1:39: no input named region`,
}

func TestLoadErrors(t *testing.T) {
	for source, want := range broken {
		if _, err := widl.Parse("s.widl", []byte(source)); err == nil || !strings.Contains(err.Error(), "s.widl:"+want) {
			t.Errorf("%s\n got %v\nwant %s", source, err, want)
		}
	}
	definition, err := widl.Parse("s.widl", []byte(withOutput(`<VARIABLE NAME="v" REF="p" NULOK="true" comment="c"/>`)))
	if err != nil || len(definition.Warnings()) != 1 || !strings.Contains(definition.Warnings()[0].Error(), "did you mean NULLOK?") {
		t.Error(definition, err)
	}
}

func FuzzParse(f *testing.F) {
	for source := range broken {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := widl.Parse("s.widl", []byte(source)); err != nil && !strings.HasPrefix(err.Error(), "s.widl:") {
			t.Errorf("no position in %v", err)
		}
	})
}
