package page

import (
	"strings"
	"testing"
)

// describe writes what a survey makes of a page's first table that has data.
func describe(p *Page) string {
	for _, table := range p.Tables() {
		words := []string{table.Records}
		for _, c := range table.Columns {
			words = append(words, c.Reference+":"+c.Type)
		}
		if len(words) > 1 {
			return strings.TrimSpace(strings.Join(words, " "))
		}
	}
	return ""
}

func TestTablesAreNotTakenForWhatTheyAreNot(t *testing.T) {
	const (
		head    = "<tr><th>Part<th>Stock<th>Sold"
		rows    = "<tr><td>Nut<td>4<td><input type=checkbox checked><tr><td>Bolt<td>-<td><input type=checkbox>"
		columns = " column['Part']: column['Stock']:Integer column['Sold']:Boolean"
		pager   = "<tr><td colspan=3><table><tr><td><span>1</span><td><a href=?p=2>2</a></table>"
	)
	for markup, want := range map[string]string{
		head + rows + pager:         "doc.table[0].tr[1-end]" + columns,
		pager + head + rows + pager: "doc.table[0].tr[2-end]" + columns,
		head + rows + "<tr><td>Page 1 of 9<td colspan=2><a href=?p=2>Next</a>": "xpath:((//table)[1]/*/tr)[position() > 1][count(td|th) > 2]" + columns,
		"<tr><td colspan=4>Card<tr><th>Name<td>Bob<th>Age<td>42":               "doc.table[0].th['Name'].@1: doc.table[0].th['Age'].@1:Integer",
		"<tr><td>Name:<td>Bob<tr><td>Born:<td>2001-02-03":                      "doc.table[0].td['Name:'].@1: doc.table[0].td['Born:'].@1:Date",
		"<tr><td>Vendor<td>Acme<tr><td>Price<td>$5<tr><td>Town<td>Reno":        "doc.table[0].td['Vendor'].@1: doc.table[0].td['Price'].@1:Decimal doc.table[0].td['Town'].@1:",
		"<tr><td>Part<td>Price<tr><td>Nut<td>12<sup>50</sup><tr><td>Bolt<td>3": "doc.table[0].tr[1-end] column['Part']: column['Price']:",
		"<tr><th>User<td><input name=u><tr><th>Word<td><input name=p>":         "",
	} {
		if got := describe(parseHTML(t, "<table>"+markup+"</table>")); got != want {
			t.Errorf("%s\n got %s\nwant %s", markup, got, want)
		}
	}
}

func TestPagersAreFound(t *testing.T) {
	for markup, want := range map[string]Pager{
		"<a href=x rel='nofollow next'>on</a>":                          {Next: "css:a[rel~=next]"},
		"<a href=?p=2>2</a><a href=?p=2>Next »</a>":                     {Next: "doc.a['Next »']"},
		"<input type=submit value=Next>":                                {Next: `css:input[value="Next"]`},
		"<a href=?p=2>›</a><a href=?p=9>»</a>":                          {Next: "doc.a['›']"},
		"<a href=?start=25&q=a>2</a>":                                   {Field: "start", From: 0, Step: 25},
		`<a href="javascript:__doPostBack('g','Page$2')">2</a>`:         {Next: afterCurrentPage},
		"<a href=/part?id=2>2</a><a href=x>More</a><a href=y>Next door": {},
	} {
		if got := parseHTML(t, markup).Pager(); got != want {
			t.Errorf("%s: got %+v, want %+v", markup, got, want)
		}
	}
}

func TestRemarks(t *testing.T) {
	for markup, want := range map[string]string{
		"<frameset><frame src=menu><frame src=/main></frameset>":  `FOLLOW="doc.frame[1]" leads to http://site.invalid/main`,
		"<div id=app>Loading</div><script src=a.js></script>":     "filled by a script",
		"<table><thead><tr><th>A<tbody></table><script></script>": "filled by a script",
		"<table><tr><td>1</table><script></script>":               "",
	} {
		got := strings.Join(parseHTML(t, markup).Remarks(), " ")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}
