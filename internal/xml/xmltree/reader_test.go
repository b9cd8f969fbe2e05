package xmltree

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/antchfx/xmlquery"
	"golang.org/x/text/encoding/unicode"
)

func mustParse(t testing.TB, text string) *Document {
	t.Helper()
	doc, err := ParseString(text, Limits{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return doc
}

func TestCharsets(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><a>Zoë</a>`)
		return text
	}
	for _, c := range []struct{ name, data, label string }{
		{"UTF-8", "<a>Zoë</a>", ""},
		{"byte-order mark", "\uFEFF<a>Zoë</a>", ""},
		{"mark over header", "\uFEFF<a>Zoë</a>", "iso-8859-1"},
		{"UTF-16LE", utf16(unicode.LittleEndian), ""},
		{"UTF-16BE", utf16(unicode.BigEndian), "utf-16"},
		{"declaration", "<?xml version='1.0' encoding='ISO-8859-1'?><a>Zo\xEB</a>", ""},
		{"header", "<a>Zo\xEB</a>", "Latin1"},
		{"header over declaration", "<?xml version='1.0' encoding='utf-8'?><a>Zo\xEB</a>", "windows-1252"},
		{"UTF-8 that claims UTF-16", "<?xml version='1.0' encoding='utf-16'?><a>Zoë</a>", ""},
		{"blank line first", "\r\n<?xml version='1.0' encoding='latin1'?><a>Zo\xEB</a>", ""},
	} {
		doc, err := Parse([]byte(c.data), c.label, Limits{})
		if err != nil || Text(doc.Root) != "Zoë" {
			t.Errorf("%s: %v, %v", c.name, doc, err)
		}
	}
}

var malformed = []struct{ text, want string }{
	{"", "line 1, column 1: no root element"},
	{"<a>\n<b></a>", "line 2, column 4: </a> closes <b> of line 2"},
	{"<a>\r\n\r<b>", "line 3, column 4: the document ends inside <b>"},
	{"<a/><a/>", "one root"},
	{"<a/>x", "text outside"},
	{"<a b='1' b='2'/>", "given twice"},
	{"<a xmlns:p='u' xmlns:q='u' p:b='1' q:b='2'/>", "given twice"},
	{"<a b=1/>", "straight quotes"},
	{"<a b='<'/>", "write &lt;"},
	{"<a b='1'c='2'/>", "expected a space"},
	{"<p:a/>", `"p" is not declared`},
	{"<a p:b=''/>", `"p" is not declared`},
	{"<a><b xmlns:p='u'/><p:c/></a>", `"p" is not declared`},
	{"<a xmlns:p=''/>", "cannot be bound"},
	{"<a>é & b</a>", "column 6: \"&\" starts no valid reference"},
	{"<a>&nbsp;</a>", "unknown entity &nbsp;"},
	{"<a>&#0;</a>", "no valid reference"},
	{"<a>&#xD800;</a>", "no valid reference"},
	{"<a>\x01</a>", "cannot hold U+0001"},
	{"<a>Zo\xEB</a>", "invalid UTF-8"},
	{"<\x00a\x00/\x00>\x00", "byte-order mark"},
	{"<a>]]></a>", "outside a CDATA"},
	{"<a><!-- a -- b --></a>", `cannot hold "--"`},
	{"<a><?xml version='1.0'?></a>", "not first"},
	{"<?xml version='1.0' encoding='klingon'?><a/>", `unknown charset "klingon"`},
	{`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`, "declares entities"},
	{`<!DOCTYPE a [<!ATTLIST a b CDATA "x">]><a/>`, "attribute defaults"},
	{strings.Repeat("<a>", 257), "depth limit of 256"},
}

func TestMalformed(t *testing.T) {
	for _, c := range malformed {
		if _, err := Parse([]byte(c.text), "", Limits{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestRepeatAmongManyAttributes(t *testing.T) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, " a%d='1'", i)
	}
	if _, err := ParseString("<r"+text.String()+" a7='2'/>", Limits{}); err == nil || !strings.Contains(err.Error(), "a7") {
		t.Errorf("got %v", err)
	}
}

func TestValuePosition(t *testing.T) {
	doc := mustParse(t, "<a x='\"'\n   y=\"é &lt; $z\"/>")
	if got := doc.ValuePosition(doc.Root, 1, strings.Index(doc.Root.Attr[1].Value, "$")); got != (Position{2, 14}) {
		t.Errorf("got %v", got)
	}
}

var wellFormed = []string{
	`<a/>`,
	`<?xml version="1.0"?><!DOCTYPE a SYSTEM "a>.dtd" [<!ELEMENT a ANY>]><!--c--><a b='1' c="&lt;&#x41;&#10;"/><?p q?>`,
	"<a>one<![CDATA[ <two> ]]>three\r\n&#13;<b/> <!-- c --><?p?></a>",
	`<p:a xmlns:p="u" xmlns:q="u" xmlns="v"><q:b p:c="1" xml:lang="en"/><c xmlns=""><p:d xmlns:p="w"/></c></p:a>`,
	`<r><a x="1&amp;'" y="">t &lt; u<b/><!--c--></a><a><b></b></a><a><b x = '"'/></a><a><b x="1" /></a><a><b>></b ></a><a>&#65;</a><a><![CDATA[]]><b/></a></r>`,
	`<s:E xmlns:s="s" xmlns:t="t" xmlns="d"><s:B><a><t:b t:c="t:d">t:e</t:b><f/></a><a><b xmlns="d"/></a></s:B></s:E>`,
	`<東京 é="😀">]]&gt;</東京>`,
}

// events lists what a tree says, in the form of standardEvents.
func events(n *Node, list []string) []string {
	switch n.Type {
	case xmlquery.TextNode:
		return append(list, "text "+n.Data)
	case xmlquery.CommentNode:
		return append(list, "comment "+n.Data)
	case xmlquery.ProcessingInstruction:
		return append(list, "instruction "+n.Data+" "+n.ProcInst.Inst)
	}
	list = append(list, "start "+n.NamespaceURI+" "+n.Data)
	for _, a := range n.Attr {
		if _, is := Declares(a); !is {
			list = append(list, "attribute "+a.NamespaceURI+" "+a.Name.Local+" "+a.Value)
		}
	}
	for child := range Children(n) {
		list = events(child, list)
	}
	return append(list, "end")
}

// standardEvents lists what encoding/xml reads inside the root element.
func standardEvents(text string) ([]string, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	var list []string
	for depth := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return nil, err
		}
		if _, starts := token.(xml.StartElement); !starts && depth == 0 {
			continue
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			list = append(list, "start "+token.Name.Space+" "+token.Name.Local)
			for _, a := range token.Attr {
				if _, is := Declares(Attr{Name: a.Name}); !is {
					list = append(list, "attribute "+a.Name.Space+" "+a.Name.Local+" "+a.Value)
				}
			}
		case xml.EndElement:
			depth--
			list = append(list, "end")
		case xml.CharData:
			if last := &list[len(list)-1]; strings.HasPrefix(*last, "text ") {
				*last += string(token)
			} else if len(token) > 0 {
				list = append(list, "text "+string(token))
			}
		case xml.Comment:
			list = append(list, "comment "+string(token))
		case xml.ProcInst:
			list = append(list, "instruction "+token.Target+" "+string(token.Inst))
		}
	}
}

// sameEvent allows for encoding/xml not normalising white space in attributes,
// nor line ends outside text.
func sameEvent(ours, standard string) bool {
	if strings.HasPrefix(ours, "text ") {
		return ours == standard
	}
	return slices.Equal(strings.Fields(ours), strings.Fields(standard))
}

func TestAgreesWithEncodingXML(t *testing.T) {
	for _, text := range wellFormed {
		want, err := standardEvents(text)
		if got := events(mustParse(t, text).Root, nil); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q, %v", text, got, want, err)
		}
	}
}

// sameFromSourceAsFromNodes writes each element twice: as it is, and with nothing marked plain.
func sameFromSourceAsFromNodes(t *testing.T, root *Node) {
	elements := []*Node{root}
	for i := 0; i < len(elements); i++ {
		elements = slices.AppendSeq(elements, Elements(elements[i]))
	}
	some := Of(elements[:min(len(elements), 20)]...)
	fromSource := some.String()
	for _, n := range elements {
		n.LineNumber &^= maxPlain
	}
	if fromNodes := some.String(); fromSource != fromNodes {
		t.Fatalf("from the source %s\nfrom the nodes %s", fromSource, fromNodes)
	}
}

func TestUntouchedContentIsWrittenFromItsSource(t *testing.T) {
	root := mustParse(t, `<r><a><b c="d">e &amp; f</b></a><a><b c='d'/></a></r>`).Root
	if maxPlain > 0 && plainLength(root.FirstChild) != len(`<b c="d">e &amp; f</b>`) || plainLength(root.LastChild) != 0 || plainLength(root) != 0 {
		t.Error(plainLength(root.FirstChild), plainLength(root.LastChild), plainLength(root))
	}
}

func TestAPoolErasesOnlyWhatIsNotKept(t *testing.T) {
	text := "<r>" + strings.Repeat(`<a b="c">d</a>`, 3*slab) + "</r>"
	read := func(p *Pool) *Node {
		doc, err := ParseString(text, Limits{Pool: p})
		if err != nil {
			t.Fatal(err)
		}
		return doc.Root
	}
	var kept, released Pool
	survivor, erased := read(&kept), read(&released)
	want, last := events(survivor, nil), erased.LastChild
	kept.Keep()
	kept.Release()
	released.Release()
	if erased.FirstChild != nil || last.Attr != nil {
		t.Error("the memory was not taken back")
	}
	if reused := read(new(Pool)); !slices.Equal(events(reused, nil), want) || !slices.Equal(events(survivor, nil), want) {
		t.Error("a tree was damaged")
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range wellFormed {
		f.Add(text)
	}
	f.Add("<r><a><b x=\"\n\"/></a><a><b\tx=\"\"/></a></r>")
	for _, c := range malformed {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := ParseString(text, Limits{})
		if err != nil {
			return
		}
		got := events(doc.Root, nil)
		written := doc.Fragment().String()
		if again := events(mustParse(t, written).Root, nil); !slices.Equal(got, again) {
			t.Fatalf("changed by writing:\n got %q\nthen %q", got, again)
		}
		sameFromSourceAsFromNodes(t, doc.Root)
		if strings.Contains(text[:Order(doc.Root)], "<!DOCTYPE") || strings.Contains(text, `"xmlns"`) || strings.Contains(text, `'xmlns'`) {
			return // encoding/xml guesses where a DOCTYPE ends, and takes that namespace for a declaration
		}
		want, err := standardEvents(text[Order(doc.Root):])
		if err != nil && strings.Contains(err.Error(), "name") && strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) {
			return // encoding/xml has the narrower names of XML's fourth edition
		}
		if err != nil || !slices.EqualFunc(got, want, sameEvent) {
			t.Fatalf("\n got %q\nwant %q, %v", got, want, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	data := []byte("<r>" + strings.Repeat(`<item id="a-1"><name>Nut &amp; bolt</name><qty>12</qty></item>`, 3000) + "</r>")
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := Parse(data, "", Limits{}); err != nil {
			b.Fatal(err)
		}
	}
}
