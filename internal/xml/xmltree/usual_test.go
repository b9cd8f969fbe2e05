package xmltree

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const usualDocument = `<r xmlns="d" xmlns:p="u" first="so that there is a slab of attributes, and room for more">` +
	`<a id="1" b="2"><p:c>x</p:c><d>y &amp; z</d><p:e k="v">p:q</p:e></a><a id="2"><c>é</c><c/></a> <!-- enough follows for the slabs to be large` +
	`                                                                                                                                           --></r>`

// A skimmer reads everything in the general way, so it is the measure of the usual one.
func TestTheUsualSpellingIsReadAsAnyOther(t *testing.T) {
	pieces := []string{"<", ">", "/", `"`, "'", "=", " ", "\n", ":", "&", "&amp;", "]]>", "é", "1", "p:", "q:", ` id="3"`, ` xmlns="e"`, ` p:id="4"`, "</a>", "<![CDATA[", ""}
	random := rand.New(rand.NewPCG(21, 1))
	for range 5000 {
		at := random.IntN(strings.Index(usualDocument, "<!--"))
		text := usualDocument[:at] + pieces[random.IntN(len(pieces))] + usualDocument[at+random.IntN(3):]
		sameSkimmedAsParsed(t, text, 1<<20)
	}
	for end := range len(usualDocument) {
		sameSkimmedAsParsed(t, usualDocument[:end], 1<<20)
	}
}

func TestAPlainElementThatMovesKeepsItsNamespaces(t *testing.T) {
	for _, declarations := range []string{``, ` xmlns="d"`, ` xmlns:p="u"`, ` xmlns="d" xmlns:p="u"`} {
		element := `<a k="p:v">x</a>`
		if strings.Contains(declarations, ":p") {
			element += `<p:b p:k="v"><c>y</c></p:b>`
		}
		source := mustParse(t, "<r"+declarations+">"+element+"<last/></r>").Root
		copied, err := Of(source).Detached(Unmetered) // whose elements are not plain
		if err != nil {
			t.Fatal(err)
		}
		for _, around := range []Name{{Local: "w"}, {Local: "w", Namespace: "d"}, {Local: "w", Namespace: "e"}, {Prefix: "p", Local: "w", Namespace: "u"}, {Prefix: "p", Local: "w", Namespace: "v"}} {
			got, _ := Wrap(around, Inside(source), Unmetered)
			want, _ := Wrap(around, Inside(copied.FirstChild), Unmetered)
			if got.String() != want.String() {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
}
