package schema

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// schemaOf puts declarations in the namespace urn:t, whose prefix is t, on the second line of a schema.
func schemaOf(declarations string) string {
	return `<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t">` + "\n" + declarations + `</schema>`
}

// readFiles reads main.xsd. It returns nil if that is not XML.
func readFiles(texts map[string]string) *Set {
	files := map[string]*source.File{}
	for name, text := range texts {
		if file, err := source.Open(name, []byte(text)); err == nil {
			files[name] = file
		}
	}
	main := files["main.xsd"]
	if main == nil {
		return nil
	}
	reader := NewReader(func(_ *source.File, element *xmltree.Node) *source.File {
		location, _ := xmltree.Attribute(element, "", "schemaLocation")
		return files[location]
	})
	reader.Add(main, main.Root)
	return reader.Finish()
}

func readDeclarations(declarations string) *Set {
	return readFiles(map[string]string{"main.xsd": schemaOf(declarations)})
}

func typeT(body string) string { return `<complexType name="T">` + body + `</complexType>` }

func restrictionOf(base, facets string) string {
	return `<simpleType name="S"><restriction base="` + base + `">` + facets + `</restriction></simpleType>`
}

func keyed(selector, more string) string {
	return `<element name="e"><key name="k"><selector xpath="` + selector + `"/><field xpath="@id"/></key>` + more + `</element>`
}

// doubling has 2^30 elements once its groups are written out.
func doubling() string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDE"
	text := typeT(`<group ref="t:a"/>`) + `<group name="E"><sequence><element name="x"/></sequence></group>`
	for i := range len(letters) - 1 {
		next := `<group ref="t:` + letters[i+1:i+2] + `"/>`
		text += `<group name="` + letters[i:i+1] + `"><sequence>` + next + next + `</sequence></group>`
	}
	return text
}

var flawed = []struct{ declarations, want string }{
	{`<element name="e" type="t:Gone"/>`, `the type t:Gone is not declared in the namespace "urn:t"`},
	{`<element name="a b"/>`, "needs a name that XML allows"},
	{`<element name="e" nilable="true"/>`, "no attribute nilable on element; did you mean nillable?"},
	{`<element name="e" nillable="yes"/>`, "must be one of true, false"},
	{`<element name="e" type="int"><simpleType/></element>`, "both names a type and has one inside it"},
	{`<element name="e" substitutionGroup="t:gone"/>`, "is not declared"},
	{`<element name="e" type="int"/><element name="e" type="date"/>`, "already declared otherwise"},
	{typeT(`<assert test="a"/>`), "XML Schema 1.0 has no assert in complexType"},
	{typeT(`<sequence/><choice/>`), "may have only one of"},
	{typeT(`<sequence maxOccurs="many"><element name="a"/></sequence>`), "must be a whole number or unbounded"},
	{typeT(`<sequence><element name="a" minOccurs="2"/></sequence>`), "minOccurs is more than maxOccurs"},
	{typeT(`<all maxOccurs="2"><element name="a"/></all>`), "an all cannot repeat"},
	{typeT(`<attribute name="a" type="t:T"/>`), "needs a simple type"},
	{typeT(`<complexContent><extension base="t:T"/></complexContent>`), "is derived from itself"},
	{typeT(`<group ref="t:G"/>`) + `<group name="G"><choice><group ref="t:G"/></choice></group>`, "contains itself"},
	{typeT(`<attributeGroup ref="t:G"/>`) + `<attributeGroup name="G"><attributeGroup ref="t:G"/></attributeGroup>`, "contains itself"},
	{doubling(), "at most 20000 elements"},
	{restrictionOf("string", `<pattern value="\b"/>`), `no escape \b`},
	{restrictionOf("int", `<maxLength value="3"/>`), "the maxLength \"3\" cannot be used"},
	{`<simpleType name="S"><union memberTypes="t:S"/></simpleType>`, "is derived from itself"},
	{keyed("a[1]", ""), `the xpath "a[1]" cannot be used`},
	{keyed("p:a", ""), "its prefix is not declared"},
	{keyed(".//a|b/c", `<keyref name="r" refer="t:gone"><selector xpath="a"/><field xpath="."/></keyref>`), "there is no key or unique t:gone"},
	{`<redefine><group name="G"/></redefine>`, "there is no group G to redefine"},
}

func TestNothingInASchemaIsSkippedSilently(t *testing.T) {
	for _, c := range flawed {
		err := readDeclarations(c.declarations).Err()
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "main.xsd:2:") {
			t.Errorf("%.150s:\n got %v\nwant %s", c.declarations, err, c.want)
		}
	}
}

func TestAFlawMattersOnlyToWhatLeadsToIt(t *testing.T) {
	holding := func(name, typ string) string {
		return `<element name="` + name + `"><complexType><sequence><element name="v" type="` + typ + `"/></sequence></complexType></element>`
	}
	set := readDeclarations(holding("sound", "int") + holding("doubtful", "t:S") + holding("spoilt", "t:T") +
		restrictionOf("string", `<pattern value="("/>`) + typeT(`<attribute name="a" type="t:Gone"/>`))
	for name, want := range map[string]struct{ isUsable, isVerifiable bool }{
		"sound":    {isUsable: true, isVerifiable: true},
		"doubtful": {isUsable: true},
		"spoilt":   {},
	} {
		e := set.Element("urn:t", name)
		if (e.Unusable() == nil) != want.isUsable || (set.Unverifiable(e) == nil) != want.isVerifiable {
			t.Errorf("%s: got %v and %v", name, e.Unusable(), set.Unverifiable(e))
		}
	}
}

func namesIn(t *Type) string {
	var names []string
	for leaf := range t.Content.Leaves {
		names = append(names, leaf.Element.Name.Local)
	}
	return strings.Join(names, " ")
}

func TestIncludeImportAndRedefine(t *testing.T) {
	const start = `<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:x="http://www.w3.org/2001/XMLSchema"`
	set := readFiles(map[string]string{
		"main.xsd": schemaOf(`<import namespace="urn:o" schemaLocation="other.xsd"/><redefine schemaLocation="bare.xsd">` +
			typeT(`<complexContent><extension base="t:T"><sequence><element name="new"/></sequence></extension></complexContent>`) + `</redefine>`),
		// It has no namespace, and so takes that of its includer.
		"bare.xsd":  start + `>` + typeT(`<sequence><element name="old"/></sequence>`) + `<x:element xmlns="" name="e" type="T"/></schema>`,
		"other.xsd": start + ` targetNamespace="urn:o"><import namespace="urn:t" schemaLocation="main.xsd"/><include schemaLocation="bare.xsd"/></schema>`,
	})
	if err := set.Err(); err != nil {
		t.Fatal(err)
	}
	for namespace, want := range map[string]string{"urn:t": "old new", "urn:o": "old"} {
		if got := namesIn(set.Element(namespace, "e").Type); got != want {
			t.Errorf("%s: got %s, want %s", namespace, got, want)
		}
	}
}

// FuzzRead checks that no schema crashes the reader, and that whatever it makes can be matched against.
func FuzzRead(f *testing.F) {
	for _, c := range flawed {
		f.Add(c.declarations)
	}
	f.Add(`<element name="h" abstract="1"/><element name="m" substitutionGroup="t:h"/>` +
		typeT(`<choice maxOccurs="3"><element ref="t:h" minOccurs="2" maxOccurs="5"/><any namespace="##other"/></choice><anyAttribute/>`))
	f.Add(`<include schemaLocation="main.xsd"/>` + restrictionOf("decimal", `<enumeration value="1.0"/><totalDigits value="2"/>`) +
		`<simpleType name="L"><list itemType="t:S"/></simpleType>` + typeT(`<simpleContent><extension base="t:L"/></simpleContent>`))
	f.Fuzz(func(t *testing.T, declarations string) {
		set := readDeclarations(declarations)
		if set == nil {
			return
		}
		isSound := set.Err() == nil
		for _, typ := range set.Types() {
			if !typ.IsDerivedFrom(AnyType) {
				t.Errorf("%s does not lead to anyType", typ.Name)
			}
			if isSound && typ.Content != nil {
				followExpected(t, typ.Content)
			}
		}
	})
}

// followExpected gives a matcher a few of the elements that it says may come next.
func followExpected(t *testing.T, content *Particle) {
	var m Matcher
	m.Start(content)
	for i := range 5 {
		expected := m.Expected()
		if len(expected) == 0 || expected[i%len(expected)].Element == nil {
			return
		}
		name := expected[i%len(expected)].Element.Name
		if leaf, err := m.Next(name.Namespace, name.Local); leaf == nil && err == nil {
			t.Errorf("%s was expected, and is refused", name)
		}
	}
}
