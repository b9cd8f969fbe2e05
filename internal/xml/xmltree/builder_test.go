package xmltree

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMovedSubtreeKeepsWhatItNeeds(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{`<r><a/></r>`, `<a xmlns=""/>`},
		{`<r xmlns="v"><a><b/></a></r>`, `<a xmlns="v"><b/></a>`},
		{`<r xmlns:i="i" xmlns:d="d" xmlns:unused="x"><a><b i:type="d:int"/></a></r>`, `<a xmlns="" xmlns:i="i" xmlns:d="d"><b i:type="d:int"/></a>`},
		{`<r xmlns:c="c"><a>c:Server</a></r>`, `<a xmlns="" xmlns:c="c">c:Server</a>`},
		{`<r xmlns:c="c"><a ignorable="b c"/></r>`, `<a xmlns="" xmlns:c="c" ignorable="b c"/>`},
		{`<r xmlns:p="p" xmlns="v"><p:a type="Local"/></r>`, `<p:a xmlns:p="p" xmlns="v" type="Local"/>`},
		{`<r xmlns:p="outer"><a xmlns:p="inner">p:x</a></r>`, `<a xmlns="" xmlns:p="inner">p:x</a>`},
	} {
		wrapped, err := Wrap(Name{"", "w", "u"}, Inside(mustParse(t, c.source).Root), Unmetered)
		if err != nil {
			t.Fatal(err)
		}
		copied, _ := wrapped.Nodes(Unmetered)
		detached, _ := wrapped.Detached(Unmetered)
		want := `<w xmlns="u">` + c.want + `</w>`
		if got := wrapped.String(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.source, got, want)
		}
		for _, f := range []Fragment{Of(copied...), Inside(detached)} {
			if got := f.String(); len(got) != len(want) || !slices.Equal(events(mustParse(t, got).Root, nil), events(mustParse(t, want).Root, nil)) {
				t.Errorf("%s, copied:\n got %s\nwant %s", c.source, got, want)
			}
		}
	}
}

func randomElement(r *rand.Rand, depth int) string {
	name := []string{"e", "p:e", "q:e"}[r.IntN(3)]
	text := "<" + name
	for _, attr := range []string{"xmlns", "xmlns:p", "xmlns:q"} {
		if r.IntN(3) == 0 {
			text += fmt.Sprintf(" %s='u%d'", attr, r.IntN(3))
		}
	}
	text += []string{">", " p:a='&quot;&#10;'>", " q:a='1' a='2'>x&amp;"}[r.IntN(3)]
	for range r.IntN(depth + 1) {
		text += randomElement(r, depth-1)
	}
	return text + "</" + name + ">"
}

func TestAnySubtreeMeansTheSameAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		n := mustParse(t, "<r xmlns:p='u0' xmlns:q='u1'>"+randomElement(r, 4)+"</r>").Root.FirstChild
		for FirstElement(n) != nil && r.IntN(2) == 0 {
			n = FirstElement(n)
		}
		moved := Of(n)
		for range 2 {
			moved, _ = Wrap(Name{[]string{"", "p", "q"}[r.IntN(3)], "w", "u2"}, moved, Unmetered)
		}
		if r.IntN(2) == 0 {
			nodes, _ := moved.Nodes(Unmetered)
			moved = Of(nodes...)
		}
		got, err := standardEvents(moved.String())
		if want := events(n, nil); err != nil || !slices.Equal(got[2:len(got)-2], want) {
			t.Fatalf("%s:\n got %q, %v\nwant %q", moved, got, err, want)
		}
	}
}

func TestBuilder(t *testing.T) {
	b := NewBuilder(Unmetered)
	b.Start(Name{"p", "a", "u"})
	b.Attr(Name{"p", "clash", "v"}, "1")
	b.Attr(Name{Local: "twice"}, "old")
	b.Attr(Name{Local: "twice"}, "<\"\n")
	b.Text("]]")
	b.Text(">\x00\xff")
	b.End()
	f, err := b.Fragment()
	if want := "<p:a xmlns:p=\"u\" xmlns:nsp1=\"v\" nsp1:clash=\"1\" twice=\"&lt;&quot;&#10;\">]]&gt;\uFFFD\uFFFD</p:a>"; err != nil || f.String() != want {
		t.Errorf("got %s, %v", f, err)
	}
	if a := f.raw()[0]; a.FirstChild != a.LastChild {
		t.Error("adjacent text is not one node")
	}
	b.Attr(Name{Local: "late"}, "")
	if b.Err() == nil {
		t.Error("an attribute outside an element was accepted")
	}
}

type allowance int

var errSpent = errors.New("spent")

func (a *allowance) Spend(bytes int) error {
	if *a -= allowance(bytes); *a < 0 {
		return errSpent
	}
	return nil
}

func TestMeterStopsGrowth(t *testing.T) {
	megabyte := func() Meter { a := allowance(1 << 20); return &a }
	doubled := mustParse(t, "<a/>").Fragment()
	for range 60 {
		b := NewBuilder(Unmetered)
		b.Start(Name{Local: "a"})
		b.Append(doubled)
		b.Append(doubled)
		b.End()
		doubled, _ = b.Fragment()
	}
	_, writing := Append(nil, doubled, megabyte())
	_, copying := doubled.Nodes(megabyte())
	_, reading := ParseString("<r>"+strings.Repeat("<a/>", 50_000)+"</r>", Limits{Meter: megabyte()})
	for _, err := range []error{writing, copying, reading} {
		if !errors.Is(err, errSpent) {
			t.Errorf("got %v", err)
		}
	}
}
