package page

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"testing"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
)

// FuzzReference runs any reference on any page, as a value and as a form.
func FuzzReference(f *testing.F) {
	const source = "<table><form><tr><th colspan=2>A<tr><td rowspan=0>1<td><input name=a></form></table><pre>x\ny</pre>"
	for _, seed := range []string{"doc.table.tr[].column['A'].text", "pre.line[0,end].^", "r.?[1+2].@-1.source", "form", "td|th[/./].^.^.^.^.^.^"} {
		f.Add(seed, source)
	}
	start, _ := parseReference("td", nil)
	stop, _ := parseReference("pre", nil)
	f.Fuzz(func(t *testing.T, reference, source string) {
		q, err := parseReference(reference, map[string]*Region{"r": {Name: "r", Start: start, End: stop}})
		if syntax, is := errors.AsType[*SyntaxError](err); is && syntax.Offset > len(reference) {
			t.Fatalf("the error lies outside the reference: %#v", syntax)
		}
		ctx, cancel := request.Ensure(t.Context())
		defer cancel()
		p, unreadable := Parse(ctx, &backend.Reply{Body: []byte(source), URL: &url.URL{}}, Options{})
		if err != nil || unreadable != nil {
			return
		}
		first, err := p.First(q, Match{})
		if err == nil {
			p.Text(first)
			_, err = p.Form(q, Filling{})
		}
		if _, missed := errors.AsType[*Miss](err); err != nil && !missed {
			t.Error(err)
		}
	})
}

// FuzzReply reads any reply as each kind of document, and does with it all that a definition or a draft can.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		`<meta http-equiv=refresh content="1;URL='x'"><table><tr><th>A<td>1<sup>2</sup><tr><td colspan=2><a href="?p=2">2</a></table>`,
		`<form><input type=range name=a step=1e-400><select name=a multiple></select><a href="javascript:__doPostBack('a\\','')">Next</a></form>`,
		`<html><script/><table><tr><td>&nbsp;</td></tr></table></html>`, "sep=;\na;\"b\n", `{"a": [null, [], {"": 1}]}`,
	} {
		f.Add(seed)
	}
	anything, _ := ParseQuery("css:a, input, td", nil, false)
	form, _ := ParseQuery("form", nil, false)
	f.Fuzz(func(t *testing.T, body string) {
		for _, mediaType := range []string{"text/html", "application/xhtml+xml", "application/json", "text/csv", "application/pdf"} {
			ctx, cancel := request.Ensure(t.Context())
			defer cancel()
			reply := &backend.Reply{Body: []byte(body), Header: http.Header{"Content-Type": {mediaType}}, URL: &url.URL{Scheme: "http", Host: "h"}}
			p, err := Parse(ctx, reply, Options{AsBrowser: true})
			if err != nil {
				continue
			}
			if target := p.Refresh(); target != nil && !backend.IsWeb(target) {
				t.Errorf("a refresh leads to %s", target)
			}
			if click, _ := p.Click(anything); click.IsLink && !backend.IsWeb(click.Submission.URL) {
				t.Errorf("a click leads to %s", click.Submission.URL)
			}
			if filled, err := p.Form(form, Filling{Entries: []Entry{{Name: "a", Values: []string{""}}}}); err == nil {
				if _, err := filled.Request(); err != nil {
					t.Error(err)
				}
			}
			p.Remarks()
			p.Pager()
			for _, table := range p.Tables() {
				if _, err := ParseQuery(cmp.Or(table.Records, "doc"), nil, false); err != nil {
					t.Errorf("%s: %v", table.Records, err)
				}
			}
		}
	})
}
