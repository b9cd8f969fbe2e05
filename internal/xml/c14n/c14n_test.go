package c14n

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

func canonical(t testing.TB, m Method, xml xmltree.Fragment) string {
	t.Helper()
	var out strings.Builder
	if err := m.Write(&out, xml); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func parse(t testing.TB, text string) *xmltree.Document {
	t.Helper()
	document, err := xmltree.ParseString(text, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestAnElementAmongItsAncestors(t *testing.T) {
	const document = `<o xmlns="urn:d" xmlns:a="urn:z" xmlns:b="urn:y" xmlns:v="urn:v" xml:lang="en">` +
		`<a:e b:k='"' a:k="&#9;" k="v:x"><!--c--><f xmlns:a="urn:z"/><g xmlns="" xmlns:v="urn:w"><?p?>&#13;><![CDATA[<]]></g></a:e></o>`
	const content = `><?p?>&#xD;&gt;&lt;</g></a:e>`
	const attributes = ` b:k="&quot;" a:k="&#x9;">`
	for name, c := range map[string]struct {
		method Method
		want   string
	}{
		"exclusive": {Method{}, `<a:e xmlns:a="urn:z" xmlns:b="urn:y" k="v:x"` + attributes + `<f xmlns="urn:d"></f><g` + content},
		"with comments": {
			Method{WithComments: true}, `<a:e xmlns:a="urn:z" xmlns:b="urn:y" k="v:x"` + attributes + `<!--c--><f xmlns="urn:d"></f><g` + content,
		},
		"with prefixes": {
			Method{Prefixes: []string{"v", "", "unbound"}},
			`<a:e xmlns="urn:d" xmlns:a="urn:z" xmlns:b="urn:y" xmlns:v="urn:v" k="v:x"` + attributes + `<f></f><g xmlns="" xmlns:v="urn:w"` + content,
		},
		"inclusive": {
			Method{IsInclusive: true},
			`<a:e xmlns="urn:d" xmlns:a="urn:z" xmlns:b="urn:y" xmlns:v="urn:v" k="v:x" xml:lang="en"` + attributes + `<f></f><g xmlns="" xmlns:v="urn:w"` + content,
		},
	} {
		if got := canonical(t, c.method, xmltree.Of(xmltree.FirstElement(parse(t, document).Root))); got != c.want {
			t.Errorf("%s: got\n%s, want\n%s", name, got, c.want)
		}
	}
}

// A signature is made on a tree, and verified on what has been written from that.
func TestABuiltTreeHasTheFormOfItsText(t *testing.T) {
	var rows strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&rows, `<p:row n='%d'>a &amp; b<?i x?></p:row>`, i)
	}
	skimmed, err := xmltree.Skim([]byte(`<o xmlns:p="urn:p" xmlns="urn:d"><rows>`+rows.String()+`</rows></o>`), "", xmltree.Limits{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Prefix: "p", Local: "top", Namespace: "urn:other"})
	b.Note(xmltree.Notes{}.OfElement("never written"))
	b.Attr(xmltree.Name{Prefix: "p", Local: "k", Namespace: "urn:third"}, "\r\n\x00")
	b.Leaf("plain", "\xff\x01\r")
	b.Append(xmltree.Inside(skimmed.Root))
	b.End()
	built, err := b.Fragment()
	if err != nil {
		t.Fatal(err)
	}
	got := canonical(t, Method{}, built)
	if want := canonical(t, Method{}, parse(t, built.String()).Fragment()); got != want {
		t.Errorf("got\n%.300s, want\n%.300s", got, want)
	}
}

var seeds = []string{
	`<a/>`,
	`<a xmlns="urn:d" b="1" a="&lt;&#10;"><b xmlns=""><c xmlns="urn:d"/></b> <!-- c --><?p  x ?></a>`,
	`<p:a xmlns:p="urn:p" xmlns:q="urn:a" q:z="" p:a=""><p:b xmlns:p="urn:q"><q:c xml:space="preserve">&#13;é</q:c></p:b></p:a>`,
}

// FuzzCanonicalFormIsItsOwn needs no xmllint, as the other target does.
func FuzzCanonicalFormIsItsOwn(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		document, err := xmltree.ParseString(text, xmltree.Limits{})
		if err != nil {
			return
		}
		for _, method := range []Method{{WithComments: true}, {IsInclusive: true}} {
			want := canonical(t, method, document.Fragment())
			for _, written := range []string{want, document.Fragment().String()} {
				if got := canonical(t, method, parse(t, written).Fragment()); got != want {
					t.Errorf("%s gives\n%s, want\n%s", written, got, want)
				}
			}
		}
	})
}
