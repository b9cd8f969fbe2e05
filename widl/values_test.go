package widl_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func variable(attributes string) string { return `<VARIABLE NAME="v" ` + attributes + `/>` }

const htmlType = "text/html; charset=utf-8"

func TestControls(t *testing.T) {
	const controls = `<p><input type=checkbox value=1><input type=checkbox value=0 checked=checked></p>
		<i><input type=radio name=r value=yes><input type=radio name=r value=no checked></i>
		<table><tr><td><input type=checkbox checked><td><input type=checkbox><td></table>
		<select multiple><option selected>x<option>y<option value=3 selected>z</select><select multiple><option>x</select>`
	for attributes, want := range map[string]string{
		`REF="p.input[]" TYPE="Boolean[]"`:         "[false,true]",
		`REF="p.input[].checked" TYPE="String[]"`:  `["false","true"]`,
		`REF="i.input[].checked" TYPE="Boolean[]"`: "[false,true]",
		`REF="p.input[0]"`:                         `"1"`,
		`CSS="[name=r]:checked" TYPE="Boolean"`:    "false",
		`REF="tr.td[]" TYPE="Boolean[]"`:           "[true,false,null]",
		`REF="select[0]" TYPE="String[]"`:          `["x","3"]`,
		`REF="select[1]" TYPE="String[]"`:          "[]",
	} {
		expect(t, attributes, scrape(t, htmlType, controls, variable(attributes)), want)
	}
	for condition, isMet := range map[string]bool{
		`REF="input[0].checked"`: false, `REF="input[0].checked" MATCH="*"`: false, `REF="input[0].checked" MATCH="false"`: true,
		`REF="input[1].checked"`: true, `REF="input[1].checked" MATCH="checked"`: true, `REF="input[1].checked" MATCH="false"`: false,
	} {
		if got := scrape(t, htmlType, controls, "<CONDITION "+condition+"/>"); (got == "{}") != isMet {
			t.Errorf("%s gave %s", condition, got)
		}
	}
}

func TestDigitsThatThePageSetsApart(t *testing.T) {
	const apart = "fault: v should be a Decimal, but the page sets the digits"
	for cell, want := range map[string]string{
		"12<sup>50</sup>": apart, "<s>20</s><b>15</b>": apart, "1<br>200": apart, "<s>20</s> <b>150</b>": apart, "<b>1</b><b>2</b>": apart,
		"<span>12</span><span>50</span>": apart, "<div>1</div><div>200</div>": apart, "<pre>1\n200</pre>": apart, "1,200<sup>1</sup>": "fault: v should be",
		"<b>1</b>,200": "1200", "<mark>47</mark>11": "4711", "4<b>7</b>11": "4711", "<span>$</span><span>12</span>.<sup>50</sup>": "12.50",
		"<b>20</b> 150": apart, "<font color=red>12</font>34": "1234", "<span class=search_hit>12</span>34": "1234", "1<span>&thinsp;</span>200": "1200",
		"1\n200": "1200", "1<!-- -->200<br>": "1200",
	} {
		expect(t, cell, scrape(t, htmlType, "<div>"+cell, variable(`REF="div" TYPE="Decimal"`)), want)
	}
	const lines = "<p>1<br>2<br>12<sup>50</sup>"
	expect(t, "plain lines", scrape(t, htmlType, lines, variable(`REF="line[0-1]" TYPE="Decimal[]"`)), "[1,2]")
	expect(t, "a line", scrape(t, htmlType, lines, variable(`REF="line[2]" TYPE="Decimal"`)), apart)
	const priced = "<p>No. 7: 12<sup>50</sup>"
	expect(t, "a mask over the seam", scrape(t, htmlType, priced, variable(`REF="p" TYPE="Decimal" MASK=": (\d+)"`)), apart)
	expect(t, "a mask beside it", scrape(t, htmlType, priced, variable(`REF="p" TYPE="Decimal" MASK="\d+"`)), "7")
}

func TestNullsAndEmptyPages(t *testing.T) {
	expect(t, "nulls", scrape(t, htmlType, "<p>-<p>n/a<p>5 kg", variable(`REF="p[]" TYPE="Integer[]" MASK="\d+" NULLS="- N/A"`)), "[null,null,5]")
	expect(t, "a null scalar", scrape(t, htmlType, "<p>not set", variable(`REF="p" NULLS="not set|-"`)), "null")
	list := variable(`CSS="li" TYPE="String[]" EMPTY="p['No results']"`)
	expect(t, "shown", scrape(t, htmlType, "<p>No results", list), "[]")
	expect(t, "hidden", scrape(t, htmlType, "<div hidden><p>No results</div><li>a", list), `["a"]`)
	expect(t, "absent", scrape(t, htmlType, "<p>New look", list), "fault: the page has no v")
}

func TestOtherMedia(t *testing.T) {
	const (
		table = "\uFEFFname,note\r\nZoë,\"<b>, \"\"x\"\"\"\r\n\r\nnail,5\" long\r\n"
		data  = `{"text": "a <b>", "url": "u", "none": null, "tags": [], "rows": [{"n": 1}, {"n": 2}]}`
		xhtml = `<?xml version="1.0" encoding="ISO-8859-2"?><html xmlns="http://www.w3.org/1999/xhtml"><script/>` +
			"<table>\n<tr><th>A</th></tr><tr><td>\xb1&nbsp;<![CDATA[<]]></td></tr></table></html>"
	)
	late := "a\n" + strings.Repeat("x\n", 1000) + "é\n"
	for _, c := range [][4]string{
		{"text/csv", table, `REF="table.tr[1-end].column['note']" TYPE="String[]"`, `["<b>, \"x\"","5\" long"]`},
		{"text/csv", table, `REF="table.tr[1].column['name']"`, `"Zoë"`},
		{"text/csv", table, `REF="doc.line[3]"`, `"nail,5\" long"`},
		{"text/csv", "a,b\n1,2\n", `REF="doc.source"`, `"a,b\n1,2\n"`},
		{"text/csv", "\xff\xfea\x00,\x00\xe9\x00", `REF="td[1]"`, `"é"`},
		{"text/csv", "a,caf\xe9", `REF="td[1]"`, `"café"`},
		{"text/csv", late, `REF="td[end]"`, `"é"`},
		{"text/csv", "a,b\n  \n1,2", `REF="table.tr[1-end].td[0]" TYPE="String[]"`, `["1"]`},
		{"text/csv", "a;b\n1;2", `REF="table.tr[1].column['b']"`, `fault: the first line of the CSV is "a;b", and its DELIMITER is taken to be ','`},
		{"text/csv", "sep=;\na;b,c", `REF="td[1]"`, `"b,c"`},
		{"text/tab-separated-values", "a\t\tc", `REF="td[2]"`, `"c"`},
		{"text/csv", "a,\"b\n1,2\n", `REF="table.tr[]" TYPE="String[]"`, "fault: the reply is not CSV"},
		{"text/csv", "a,\"b\n1,2\n", `REF="doc.text"`, `"a,\"b 1,2"`},
		{"application/json", data, `REF="doc.text[0]"`, `"a <b>"`},
		{"application/json", data, `REF="doc.text" MASK="&quot;url&quot;: &quot;(.)"`, `"u"`},
		{"application/json", data, `REF="doc.body.text" MASK="n.: (\d)"`, `"1"`},
		{"application/json", data, `REF="doc.url"`, `"/dir/page"`},
		{"application/json", data, `REF="doc.none"`, "null"},
		{"application/json", data, `REF="doc.tags[]" TYPE="String[]"`, "[]"},
		{"application/json", data, `REF="doc.gone[]" TYPE="String[]"`, "fault: nothing matches gone[]"},
		{"application/json", data, `XPATH="/rows/n" TYPE="Integer[]"`, "[1,2]"},
		{"application/json", "<p>an error page", `REF="p"`, `"an error page"`},
		{"application/json", `{"error": 1}`, `XPATH="contains(., 'error')"`, `"true"`},
		{"application/json", `{"a": 1}`, `CSS="body"`, `"{\"a\": 1}"`},
		{"application/json", `{"body": 1}`, `XPATH="//body"`, `"1"`},
		{"text/csv", "a,b\n1,2", `XPATH="normalize-space(//body)"`, `"a,b 1,2"`},
		{"text/csv", "a\r1\r2\r\x1a", `REF="table.tr[1-end].column['a']" TYPE="Integer[]"`, "[1,2]"},
		{"text/csv", "5\" nail,1\n\"Big\" box,2\nbolt,3", `REF="table.tr[]" TYPE="String[]"`, "fault: on line 2, it is not clear"},
		{"text/tab-separated-values", "\"a\t1\n5\"\t2", `REF="table.tr[]" TYPE="String[]"`, "fault: on line 1, it is not clear"},
		{"application/vnd.ms-excel", "Notice: x\n<table><tr><td>1</table>", `REF="td"`, `"1"`},
		{"application/xhtml+xml", `<?xml version="1.1"?><html><script/><table><form><tr><td>1</td></tr></form><tr><form><td>2</td></form></tr></table></html>`,
			`REF="table.tr[].td[0]" TYPE="Integer[]"`, "[1,2]"},
		{"text/plain", "a <b>\r\nc", `REF="doc.source"`, `"a <b>\r\nc"`},
		{"text/calendar", "BEGIN\nEND", `REF="doc.line[1]"`, `"END"`},
		{"application/octet-stream", " <td>x</td><p>a page", `REF="p"`, `"a page"`},
		{"application/pdf", "%PDF-1.4 text", `REF="doc.text"`, `fault: the reply is a file (application/pdf), which only TYPE="File" can read`},
		{"application/pdf", "%PDF-\x00\xff", `REF="doc" TYPE="File"`, `{"@content-type":"application/pdf","#text":"JVBERi0A/w=="}`},
		{"text/xml", "<broken", `REF="doc" TYPE="File"`, `{"@content-type":"text/xml","#text":"PGJyb2tlbg=="}`},
		{"text/xml", "<r><url>own</url></r>", `REF="doc.url"`, `"own"`},
		{"application/xhtml+xml", xhtml, `REF="table.tbody.tr[1].column['A']"`, `"ą <"`},
		{"application/xhtml+xml", `<?xml version="1.0" encoding="ISO-8859-2"?><p>` + "\xb1<br>b", `REF="p"`, `"ą b"`},
	} {
		expect(t, c[0]+" "+c[2], scrape(t, c[0], c[1], variable(c[2])), c[3])
	}

	got := site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o" DELIMITER=";"/><OUTPUT NAME="o">`+variable(`REF="td[1]"`)+`</OUTPUT>`,
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a;1,5") })("")
	expect(t, "plain text with a delimiter", got, `"1,5"`)

	got = site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><OUTPUT NAME="o" DELIMITER="tab">`+variable(`REF="td[1]"`)+`</OUTPUT>`,
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a\t1,5") })("")
	expect(t, "tabs, on the output", got, `"1,5"`)

	got = site(t, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><OUTPUT NAME="o">`+variable(`REF="td[1]"`)+`</OUTPUT>`,
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/octet-stream")
			w.Header().Set("Content-Disposition", "attachment; filename=EXPORT.CSV")
			fmt.Fprint(w, "a,b")
		})("")
	expect(t, "CSV by its name", got, `"b"`)
}

func TestLinks(t *testing.T) {
	for href, want := range map[string]string{
		"/sale/50%-off": "/sale/50%-off", "/a%2Fb/blå": "/a%2Fb/bl%C3%A5", " ../x\n/y ": "/x/y", "?q=a b#c": "/dir/page?q=a%20b#c",
		"//user:word@other.invalid": "http://other.invalid/", "JavaScript:show('Müller')": "javascript:show('Müller')", "http://[": "http://[",
	} {
		expect(t, href, scrape(t, htmlType, `<a href="`+href+`">`, variable(`REF="a.href"`)), `"`+want+`"`)
	}
}

// TestBrowserMode gives each page's answer without the mode, and with it.
func TestBrowserMode(t *testing.T) {
	const (
		grid   = "<table><tr><th>A<th>B<tr><td colspan=2>Group<tr><td>1<td>2<tr><td colspan=9><a>Next</a></table>"
		record = `<RECORD NAME="v" REF="table.tr[1-end]"><VARIABLE NAME="a" REF="column['A']"/></RECORD>`
	)
	text := variable(`REF="p"`)
	for _, c := range []struct{ page, outputs, without, with string }{
		{`<p><i style="color: red; DISPLAY : none">00</i><i hidden>1</i>42`, text, `"00142"`, `"42"`},
		{`<p hidden>own`, text, `"own"`, `"own"`},
		{`<meta http-equiv=Refresh content="3; URL='/real'"><p>wait`, text, `{"v":"wait"}s.s`, `"real"`},
		{`<meta http-equiv=refresh content="600;url=/real"><p>stay`, text, `"stay"`, `"stay"`},
		{`<meta http-equiv=refresh content="5"><p>stay`, text, `"stay"`, `"stay"`},
		{`<meta http-equiv=refresh content="0;url=/loop/"><p>wait`, text, `{"v":"wait"}s.s`, "fault: more than 10 times"},
		{grid, record, `[{"a":"Group"},{"a":"1"},{"a":"Next"}]`, `[{"a":"1"}]`},
		{grid, variable(`REF="table.tr[1-end].column['B']" TYPE="String[]"`), `["Group","2","Next"]`, `["2"]`},
		{"<table><tr><td colspan=2>Moved<tr><td colspan=2>away</table>", record, "fault: column['A']", "fault: column['A']"},
	} {
		for mode, want := range map[string]string{"": c.without, browserMode: c.with} {
			got := siteWith(t, mode, `<SERVICE NAME="s" URL="/" OUTPUT="o"/><OUTPUT NAME="o">`+c.outputs+`</OUTPUT>`,
				func(w http.ResponseWriter, r *http.Request) {
					switch r.URL.Path {
					case "/":
						write(w, c.page)
					case "/real":
						write(w, "<p>real")
					default:
						w.Header().Set("Refresh", "0;url=again/")
					}
				})("")
			expect(t, mode+c.page, got, want)
		}
	}
}
