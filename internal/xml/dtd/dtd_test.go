package dtd

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/xmltree"
)

var files = map[string]string{
	"sub/main.dtd": `<?xml version="1.0" encoding="UTF-8"?><!ENTITY % on "INCLUDE"><!ENTITY % common "id ID #IMPLIED">` +
		`<![%on;[ <!ENTITY e "external"> <![IGNORE[ <!ENTITY f "ignored"> ]]> ]]><!ENTITY f "kept"><!ENTITY part SYSTEM "part.xml">` +
		`<!ELEMENT a (b|c)*><!ATTLIST a %common; kind (x | y) "x" note NOTATION (n) #IMPLIED>`,
	"sub/part.xml": "\ufeff<?xml version='1.0'?><p>\r\n&e;</p>",
}

func readFile(base, reference string) (string, []byte, error) {
	location := path.Join(path.Dir(base), reference)
	text, exists := files[location]
	if !exists {
		return "", nil, fs.ErrNotExist
	}
	return location, []byte(text), nil
}

func declaring(declarations, content string) string {
	return "<!DOCTYPE a [" + declarations + "]>" + content
}

var expansions = map[string]string{
	`<a>&amp;</a>`: `<a>&amp;</a>`,
	declaring(`<!ENTITY e "<b>&f;</b>"><!ENTITY f 'x'><!ENTITY f 'later'>`, `<a>&e;&lt;<!--&e;--><![CDATA[&e;]]></a>`):     `<a><b>x</b>&lt;<!--&e;-->&amp;e;</a>`,
	declaring(`<!ENTITY q "'&#34;&#10;&#38;#10;">`, `<a b="&q;" c='&q;'/>`):                                                `<a b="'&quot; &#10;" c="'&quot; &#10;"/>`,
	declaring(`<!ENTITY cr "&#13;"><!-- ]> --><?p ]>?>`, `<a>&cr;</a>`):                                                    `<a>&#13;</a>`,
	declaring(`<!ENTITY % p "<!ENTITY e 'made'>">%p;`, `<a>&e;</a>`):                                                       `<a>made</a>`,
	declaring(`<!ATTLIST a xmlns CDATA #FIXED "urn:a" b CDATA "1" c NMTOKENS #IMPLIED>`, `<a c=" x  y "><a b = '>'/></a>`): `<a xmlns="urn:a" c="x y" b="1"><a b="&gt;"/></a>`,
	`<!DOCTYPE a SYSTEM "sub/main.dtd" [<!ENTITY e "own">]><a>&f;&part;</a>`:                                               "<a kind=\"x\">kept<p>\nown</p></a>",
	`<!DOCTYPE a PUBLIC "-//A" "http://localhost/a.dtd"><a/>`:                                                              `<a/>`,
}

func TestExpansions(t *testing.T) {
	for text, want := range expansions {
		d, err := Expand("doc.xml", text, readFile)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		parsed, err := xmltree.ParseString(d.Text, xmltree.Limits{})
		if err != nil || parsed.Fragment().String() != want {
			t.Errorf("%s: %v\n got %s\nwant %s", text, err, d.Text, want)
		}
	}
}

func TestWhatADTDSaysBesideText(t *testing.T) {
	d, err := Expand("doc.xml", `<!DOCTYPE a SYSTEM "sub/main.dtd" [<!ENTITY logo SYSTEM "logo.gif" NDATA gif>]><a>&part;<z/></a>`, readFile)
	if err != nil {
		t.Fatal(err)
	}
	if d.IDs["a"] != "id" || d.Unparsed["logo"] != "logo.gif" || d.EntityAt(strings.Index(d.Text, "<p>")) != "sub/part.xml" || d.EntityAt(strings.Index(d.Text, "<z/>")) != "" {
		t.Errorf("%+v", d)
	}
}

func laughs(first string) string {
	declarations := `<!ENTITY e0 "` + first + `">`
	for i := range 30 {
		declarations += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	return declaring(declarations, "<a>&e30;</a>")
}

var refusals = map[string]string{
	declaring(`<!ENTITY e "&f;"><!ENTITY f "&e;">`, "\n<a>&e;</a>"): "line 2, column 4: the entity e refers to itself",
	declaring("\n %p;", "<a/>"):                                     "line 2, column 2: the entity %p; is not declared",
	declaring(`<!ENTITY e SYSTEM "gone.xml">`, "<a>&e;</a>"):        "gone.xml cannot be read",
	`<!DOCTYPE a SYSTEM "gone.dtd"><a>&nbsp;</a>`:                   "&nbsp; is not declared, and gone.dtd cannot be read",
	declaring(`<!ENTITY e>`, "<a/>"):                                "needs a name and a value",
	`<!DOCTYPE a [<!ENTITY e "x">`:                                  "never closed",
	laughs("ha"):                                                    "more than 16 MiB",
	laughs(""):                                                      "more than 16 MiB",
	strings.NewReplacer("ENTITY", "ENTITY %", "&e30;", "", "&", "%").Replace(laughs("ha")): "more than 16 MiB",
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		if _, err := Expand("doc.xml", text, readFile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s\n got %v\nwant %s", text, err, want)
		}
	}
}

// FuzzExpand checks that any place in the result has one in the original.
func FuzzExpand(f *testing.F) {
	for text := range expansions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		d, err := Expand("doc.xml", text, readFile)
		if err != nil || len(d.Text) > 1000 {
			return
		}
		for offset := range d.Text {
			if at := d.Original(xmltree.PositionAt(d.Text, offset)); at.Line > strings.Count(text, "\n")+1 {
				t.Errorf("offset %d is at %v", offset, at)
			}
		}
	})
}
