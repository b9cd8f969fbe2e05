package page

import (
	"errors"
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
	start, _ := ParseReference("td", nil)
	stop, _ := ParseReference("pre", nil)
	f.Fuzz(func(t *testing.T, reference, source string) {
		q, err := ParseReference(reference, map[string]*Region{"r": {Name: "r", Start: start, End: stop}})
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
