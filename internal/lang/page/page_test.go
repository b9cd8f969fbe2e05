package page

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

func parseHTML(t *testing.T, markup string) *Page {
	t.Helper()
	ctx, cancel := request.Ensure(t.Context())
	t.Cleanup(cancel)
	address := &url.URL{Scheme: "http", Host: "site.invalid", Path: "/dir/page"}
	p, err := Parse(ctx, &backend.Reply{Body: []byte(markup), URL: address}, Options{Charset: "utf-8"})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// findAll writes each match as its text, "-" if it only keeps a place, or "()" for an empty list.
func findAll(p *Page, q Query) string {
	var found []string
	err := p.Find(q, Match{}, func(m Match) bool {
		switch {
		case m.Vacant:
			found = append(found, "()")
		case m.Lacks != "":
			found = append(found, "-")
		default:
			found = append(found, p.Text(m))
		}
		return true
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(found, "|")
}

const partsPage = `<h1>Parts</h1>
	<table><tr><th>Name<th>Price<tr><td rowspan=2>Nut<td>1<tr><td>2<tr><td>Bolt</table>
	<h2>Terms</h2><ul><li>a<li>b<li>c<li>d</ul><ol></ol><hr><p>one<br>two <a href="more?p=2">Next page</a>`

func TestReferences(t *testing.T) {
	p := parseHTML(t, partsPage)
	start, _ := parseReference("h2", nil)
	stop, _ := parseReference("hr", nil)
	regions := map[string]*Region{"terms": {Name: "terms", Start: start, End: stop}}
	for text, want := range map[string]string{
		"doc.h[].text":                    "Parts|Terms",
		"li[1-2]":                         "b|c",
		"li[1+2]":                         "b|d",
		"li[end,0,9]":                     "d|a|-",
		"li[end].-1":                      "c",
		"li[0].^.@-1":                     "Terms",
		"a['Next*'].href":                 "http://site.invalid/dir/more?p=2",
		"p.line[0]":                       "one",
		"table.tr[1-end].td[1]":           "1|-|-",
		"table.tr[1-end].column['Name']":  "Nut|Nut|Bolt",
		"table.tr[1-end].column['Price']": "1|2|-",
		"table.tr[].column['Weight']":     "nothing matches column['Weight']",
		"ol.li[]":                         "()",
		"dl.dt[]":                         "nothing matches dl",
		"terms.h[]":                       "Terms",
		"terms.a":                         "nothing matches a",
	} {
		q, err := parseReference(text, regions)
		if err != nil {
			t.Fatal(text, err)
		}
		if got := findAll(p, q); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestMistakesInReferences(t *testing.T) {
	for text, want := range map[string]string{
		"td..a":   `3 expected a step such as td[0], found ".a"`,
		"td[0]x":  `5 expected a dot, found "x"`,
		"td['a]":  "2 this [ or the pattern in it is never closed",
		"td[3-1]": "3 the range 3-1 runs backwards",
	} {
		_, err := parseReference(text, nil)
		syntax, is := errors.AsType[*SyntaxError](err)
		if !is || fmt.Sprint(syntax.Offset, " ", syntax.Message) != want {
			t.Errorf("%s: got %#v, want %s", text, err, want)
		}
	}
}

func TestSelectors(t *testing.T) {
	p := parseHTML(t, partsPage)
	for text, want := range map[string]string{
		"xpath //table/tr[2]/td":       "Nut|1",
		"xpath //table/tbody/tr[4]/td": "Bolt",
		"xpath (//li)[last()]":         "d",
		"xpath count(//li)":            "4",
		"xpath //a/@href":              "more?p=2",
		"css table > tr > th":          "Name|Price",
		"css dl":                       "nothing matches dl",
	} {
		language, expression, _ := strings.Cut(text, " ")
		q, err := ParseCSS(expression)
		if language == "xpath" {
			q, err = ParseXPath(expression, false)
		}
		if err != nil {
			t.Fatal(text, err)
		}
		if got := findAll(p, q); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSurvey(t *testing.T) {
	p := parseHTML(t, partsPage+`<form action=go><input type=radio name=r value=1><input type=radio name=r value=2>
		<select name=s><option>x<option value=y>Y</select><input name=off disabled></form>`)
	const wantTables = "[{doc.table[0] 4 doc.table[0].tr[1-end] [{column['Name'] Name Nut { false   []}} {column['Price'] Price 1 {Integer false   []}}]}]"
	if got := fmt.Sprint(p.Tables()); got != wantTables {
		t.Errorf("got %s, want %s", got, wantTables)
	}
	const wantForms = "[{doc.form[0] GET go [{r radio [1 2] false} {s select [x y] false}] []}]"
	forms, err := p.Forms()
	if err != nil || fmt.Sprint(forms) != wantForms {
		t.Errorf("got %v, %v, want %s", forms, err, wantForms)
	}
}
