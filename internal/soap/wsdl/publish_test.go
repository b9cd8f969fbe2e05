package wsdl

import (
	"testing"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema/validate"
	"github.com/weft/weft/internal/xml/xmltree"
)

// findingsOnReply holds the contents of a reply, as a route sends them, to the route's WSDL.
func findingsOnReply(t *testing.T, s sample, contents string) []validate.Finding {
	t.Helper()
	op := mustRead(t, s.text("http://h/")).operations[0]
	origin := &Origin{op: op}
	published, err := Publish([]Operation{{Name: "Op", Signature: op.signature, Origin: origin}}, "urn:route", "http://h/")
	if err != nil {
		t.Fatal(err)
	}
	set, err := ReadSchemas(source.Document{Location: "route.wsdl", Data: []byte(published.String())}, noImports)
	if err != nil {
		t.Fatal(err, published)
	}

	given, err := xmltree.ParseString(`<r `+replyPrefixes+`>`+contents+`</r>`, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	literal, err := origin.Literal(xmltree.Inside(given.Root), xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	body, err := xmltree.Wrap(xmltree.Name{Prefix: "r", Local: "OpResponse", Namespace: "urn:route"}, literal, xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := validate.Schema{Set: set}.Check(t.Context(), body, xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func TestARoutesWSDLDescribesTheRepliesAsTheyAre(t *testing.T) {
	qualified := replying(derived, `<sequence><element name="v" type="t:Base"/></sequence>`)
	qualified.form = "qualified"
	for name, c := range map[string]struct {
		sample
		fitting, other string
	}{
		"qualified": {qualified, `<t:v><t:a/></t:v>`, `<v><a/></v>`},
		"derived":   {qualified, `<t:v i:type="t:More" id="1"><t:a/><t:c><t:a/></t:c></t:v>`, `<t:v i:type="t:More" id="x"><t:a/></t:v>`},
		"any":       {replying(derived, `<sequence><element name="v"/></sequence>`), `<v i:type="t:Base"><a/></v>`, `<v i:type="t:Base"/>`},
		"repeated":  {replying("", `<sequence maxOccurs="500">`+ab+`</sequence>`), `<a/><b>1</b><a/>`, `<b>1</b>`},
		"substituted": {
			replying(`<element name="h" abstract="true"/><element name="m" type="x:int" substitutionGroup="t:h"/>`, `<sequence><element ref="t:h"/></sequence>`),
			`<t:m>1</t:m>`, `<t:h/>`,
		},
		"encoded": {
			sample{style: "rpc", use: "encoded", types: numbers, input: " ", output: `<part name="n" type="t:Numbers"/>`},
			`<n i:type="enc:Array" enc:arrayType="x:int[2]"><int i:type="enc:int">1</int><int i:nil="1"/></n>`, `<n><int>a</int></n>`,
		},
	} {
		if findings := findingsOnReply(t, c.sample, c.fitting); findings != nil {
			t.Errorf("%s: %v", name, findings)
		}
		if findingsOnReply(t, c.sample, c.other) == nil {
			t.Errorf("%s: %s fits too", name, c.other)
		}
	}
}
