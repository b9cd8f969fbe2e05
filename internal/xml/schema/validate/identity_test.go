package validate

import "testing"

// identity has a field for each path after the selector.
func identity(kind, attributes, selector string, fields ...string) string {
	text := `<x:` + kind + ` ` + attributes + `><x:selector xpath="` + selector + `"/>`
	for _, field := range fields {
		text += `<x:field xpath="` + field + `"/>`
	}
	return text + `</x:` + kind + `>`
}

const (
	item = `<x:element name="i"><x:complexType><x:sequence><x:element name="v" type="x:token" minOccurs="0" maxOccurs="2"/></x:sequence>
		<x:attribute name="n" type="x:decimal"/></x:complexType></x:element>`
	mentioning = `<x:element name="m" type="x:int"/>`
)

func TestKeysCompareValuesAndNotTexts(t *testing.T) {
	verdicts{
		`<r><m>1</m><i n="1.0"/><i n="2"/></r>`: "",
		`<r><i n="1"/><i n="01.0"/></r>`:        `/r/i[2]: "01.0" is given twice, against the key k`,
		`<r><i/></r>`:                           "/r/i has no value for the key k",
		`<r><i n="1"/><m>2</m></r>`:             `/r/m: "2" must be a value of the key k, for the keyref ref`,
	}.check(t, load(t, root(anyOf(item+mentioning), identity("key", `name="k"`, "i", "@n"), identity("keyref", `name="ref" refer="k"`, "m", "."))))
}

func TestAUniqueNeedsAllItsFieldsToClash(t *testing.T) {
	verdicts{
		`<r><i n="1"/><i n="1"/><i n="1"><v>a</v></i><i n="1"><v>b</v></i></r>`: "",
		`<r><i n="1"><v>a</v></i><i n="1"><v> a</v></i></r>`:                    `/r/i[2]: "1,  a" is given twice, against the unique u`,
		`<r><i n="1"><v>a</v><v>b</v></i></r>`:                                  "/r/i has several values of one field for the unique u",
	}.check(t, load(t, root(anyOf(item), identity("unique", `name="u"`, ".//i", "@n", "v"))))
}

func TestAKeyHoldsWithinItsElementAndIsSeenFromOutside(t *testing.T) {
	group := `<x:element name="g"><x:complexType>` + anyOf(item) + `</x:complexType>` + identity("key", `name="k"`, "i", "@n") + `</x:element>`
	verdicts{
		`<r><g><i n="1"/></g><g><i n="1"/><i n="2"/></g><m>2</m></r>`: "",
		`<r><g><i n="1"/></g><g><i n="1"/></g><m>1</m></r>`:           `/r/m: "1" must be a value of the key k, for the keyref ref`,
	}.check(t, load(t, root(anyOf(group+mentioning), identity("keyref", `name="ref" refer="k"`, "m", "."))))
}

func TestIDs(t *testing.T) {
	verdicts{
		`<r to="b a"><id>a</id><id>b</id></r>`: "",
		`<r to="c"><id>a</id><id> a</id></r>`:  `/r/@to: "c" must be the ID of an element` + "\n" + `/r/id[2]: "a" is an ID that is given twice`,
	}.check(t, load(t, root(anyOf(`<x:element name="id" type="x:ID"/>`)+`<x:attribute name="to" type="x:IDREFS"/>`)))
}
