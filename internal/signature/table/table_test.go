package table

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

type fields = []service.Field

func text(name string) service.Field { return service.Field{Name: name, Type: service.String} }

func record(name string, of ...service.Field) service.Field {
	return service.Field{Name: name, Fields: of}
}

func list(item service.Field) service.Field {
	item.Repeated = true
	return item
}

// draw gives the heading and the rows of a reply, or the fault.
func draw(t *testing.T, signature service.Signature, reply string) string {
	parsed, err := xmltree.ParseString(`<c xmlns:xsi="`+xmltree.NamespaceXSI+`">`+reply+"</c>", xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	table := Of(signature)
	result, err := table.Read(service.Contents(xmltree.Inside(parsed.Root)), xmltree.Unmetered)
	if err != nil {
		return err.Error()
	}
	var cells []string
	for _, column := range append(table.Outputs, result.Further...) {
		cells = append(cells, column.Name)
	}
	for _, row := range result.Rows {
		cells = append(cells, "/")
		for _, v := range row {
			if v.IsNull() {
				cells = append(cells, "NULL")
			} else {
				cells = append(cells, v.Text)
			}
		}
	}
	return strings.Join(cells, " ")
}

const dataSet = `<set><xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="Set"><xs:complexType><xs:choice>
	<xs:element name="T"><xs:complexType><xs:sequence><xs:element name="id" type="xs:int"/><xs:element name="note" type="xs:string"/>
	</xs:sequence></xs:complexType></xs:element></xs:choice></xs:complexType></xs:element></xs:schema>
	<d:diffgram xmlns:d="urn:schemas-microsoft-com:xml-diffgram-v1"><Set><T d:id="T1"><id>07</id></T><T><id>8</id><note>n</note></T></Set></d:diffgram></set>`

func TestRows(t *testing.T) {
	pair := list(record("r", text("a"), text("b")))
	for name, c := range map[string]struct {
		outputs     fields
		reply, want string
	}{
		"no list":              {fields{text("a"), text("b")}, `<b>2</b>`, "a b / NULL 2"},
		"through wrappers":     {fields{record("x", record("y", pair))}, `<x><y><r><a>1</a></r><r><b xsi:nil="true"/></r></y></x>`, "a b / 1 NULL / NULL NULL"},
		"an empty list":        {fields{text("total"), pair}, `<total>0</total>`, "total a b"},
		"scalars repeat":       {fields{text("total"), pair}, `<total>2</total><r><a>1</a></r><r><a>2</a></r>`, "total a b / 2 1 NULL / 2 2 NULL"},
		"parallel lists":       {fields{list(text("a")), list(text("b"))}, `<a>1</a><a>2</a><b>3</b>`, "a b / 1 3 / 2 NULL"},
		"errors are not rows":  {fields{text("a"), list(record("errors", text("code"), text("why")))}, `<a>1</a>`, "a errors / 1 []"},
		"what it is named for": {fields{text("a"), list(record("Message", text("b"), text("c")))}, `<Message><b>1</b></Message>`, "a b c / NULL 1 NULL"},
		"two lists of records": {fields{pair, list(record("s", text("c"), text("d")))}, `<r><a>1</a></r>`, `r s / [{"a":"1"}] []`},
		"names that clash":     {fields{record("from", text("x"), text("@y")), record("to", text("x"), text("z"))}, `<from y="2"><x>1</x></from>`, "from_x y to_x z / 1 2 NULL NULL"},
		"named like an input":  {fields{text("KEY")}, `<KEY>1</KEY>`, "KEY_out / 1"},
		"a DataSet":            {fields{{Name: "set", Type: service.DataSet}}, dataSet, "id note / 7 NULL / 8 n"},
		"the wrong type":       {fields{{Name: "n", Type: service.Int}}, `<n>many</n>`, `the output n is declared int but holds "many"`},
		"too many":             {fields{text("a")}, `<a/><a/>`, "the output a is declared once but came 2 times"},
	} {
		if got := draw(t, service.Signature{Name: "errors.GetMessages", Inputs: fields{text("key")}, Outputs: c.outputs}, c.reply); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestARecursiveTypeEnds(t *testing.T) {
	node := fields{text("name"), {Name: "parent"}}
	node[1].Fields = node
	got := draw(t, service.Signature{Outputs: fields{record("node", node...)}}, `<node><name>a</name><parent><name>b</name></parent></node>`)
	if want := `name parent / a {"name":"b"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
