package inputs

import (
	"context"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func begin(t *testing.T) context.Context {
	ctx, cancel := request.Ensure(t.Context())
	t.Cleanup(cancel)
	return ctx
}

// pairs reads "name=value&...", in order and with no escapes.
func pairs(text string) List {
	var list List
	for pair := range strings.SplitSeq(text, "&") {
		if name, value, found := strings.Cut(pair, "="); found {
			list = append(list, Input{Name: name, Value: value})
		}
	}
	return list
}

// show writes a list as pairs reads it, with a document's XML as its value. An error is its text.
func show(list List, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, in := range list {
		parts = append(parts, in.Name+"="+in.Value+in.Content.String())
	}
	return strings.Join(parts, "&")
}

func fromXML(t *testing.T, text string) (List, error) {
	contents, err := service.ParseXML([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Read(contents)
}

func TestCheck(t *testing.T) {
	var (
		count   = service.Field{Name: "n", Type: service.Int}
		days    = service.Field{Name: "n", Type: service.Int, Optional: true, Default: "7"}
		text    = service.Field{Name: "n", Type: service.String}
		choice  = service.Field{Name: "n", Type: service.String, Optional: true, Options: []string{"a", "b"}}
		double  = service.Field{Name: "n", Type: service.Double}
		anyXML  = service.Field{Name: "n", Type: service.Document}
		record  = service.Field{Name: "n", Type: service.Document, Fields: []service.Field{{Name: "city", Type: service.String}}}
		numbers = service.Field{Name: "n", Type: service.Document, Fields: []service.Field{{Name: "int", Type: service.Int, Repeated: true}}}
	)
	for _, c := range []struct {
		field       service.Field
		given, want string
	}{
		{count, "n= +007 &other=x", "n=7&other=x"},
		{count, "n=seven", "the input n must be of type int"},
		{count, "n=1&n=x", "the input n must be of type int"},
		{count, "n=2147483648", "the input n must be of type int"},
		{count, "", "the input n is missing"},
		{count, "n=", "the input n is missing"},
		{days, "", "n=7"},
		{days, "n=", "n=7"},
		{days, "N=3", "there is no input N; did you mean n?"},
		{days, "N=3&n=4", "N=3&n=4"},
		{text, "n=", "n="},
		{choice, "n=", ""},
		{choice, "n=c", "the input n must be one of a, b"},
		{double, "n=1.5e3", "n=1500"},
		{double, "n=1e999", "the input n is too large for a double"},
		{anyXML, "n=text", "the input n must be a document, not a simple value"},
		{record, `n={"city": "A"}`, "n=<city>A</city>"},
		{record, "n=<city>Rome</city>", "n=<city>Rome</city>"},
		{numbers, "n=[1, 2]", "n=<int>1</int><int>2</int>"},
		{numbers, "n=01&n=2", "n=1&n=2"},
		{numbers, "n=x", "the input n must be of type int"},
	} {
		if got := show(pairs(c.given).Check(begin(t), []service.Field{c.field})); got != c.want {
			t.Errorf("%q as %s: got %q, want %q", c.given, c.field.Type, got, c.want)
		}
	}
}

func TestDocuments(t *testing.T) {
	days := service.Field{Name: "days", Type: service.Int, Optional: true, Default: "7"}
	for _, c := range []struct {
		field     service.Field
		xml, want string
	}{
		{service.Field{Name: "order", Type: service.Document}, "<po/>", "order=<po/>"},
		{days, `<data><document name="days"><a/></document></data>`, "the input days must be a simple value, not a document"},
		{days, "<forecast><days>3</days></forecast>", "the input days is not read from inside forecast"},
		{days, "<data>3</data>", "data may hold only namevaluepair and document elements, not text"},
		{days, "<data><namevaluepair>3</namevaluepair></data>", "a namevaluepair needs a name attribute"},
	} {
		list, err := fromXML(t, c.xml)
		if err == nil {
			list, err = list.Check(begin(t), []service.Field{c.field})
		}
		if got := show(list, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.xml, got, c.want)
		}
	}
}

func TestSecretInputsAreKeptInEveryForm(t *testing.T) {
	ctx := begin(t)
	list, _ := fromXML(t, `<data><namevaluepair name="pin">004711</namevaluepair><namevaluepair name="user">operator</namevaluepair>`+
		`<document name="card"><number holder="A. Holder">5500 0000</number></document></data>`)
	_, err := list.Check(ctx, []service.Field{
		{Name: "pin", Type: service.Int, Secret: true},
		{Name: "card", Type: service.Document, Secret: true},
		{Name: "user", Type: service.String},
	})
	got := request.From(ctx).Secrets.Mask("004711, 4711, A. Holder, 5500 0000, operator")
	if err != nil || got != "[redacted], [redacted], [redacted], [redacted], operator" {
		t.Error(got, err)
	}
}

func TestFix(t *testing.T) {
	got := show(pairs("key=mine&a=1&key=again&user=me").Fix(map[string]string{"key": "fixed", "user": ""}), nil)
	if got != "a=1&key=fixed" {
		t.Error(got)
	}
}

func TestAListSurvivesTheGenericMessage(t *testing.T) {
	given := List{{Name: `a"<`, Value: "</namevaluepair>\r\n"}, {Name: "a", Value: " "}}
	contents, err := given.Contents(xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	if got := show(fromXML(t, contents.String())); got != show(given, nil) {
		t.Errorf("got %q", got)
	}
	if _, err := pairs("a=\x01").Contents(xmltree.Unmetered); err == nil {
		t.Error("a control character was let through")
	}
}

var address = service.Field{Name: "to", Type: service.Document, Fields: []service.Field{
	{Name: "zip", Type: service.Int},
	{Name: "land", Type: service.String, Optional: true, Default: "HK"},
	{Name: "door", Type: service.Document, Optional: true, Fields: []service.Field{
		{Name: "code", Type: service.String, Secret: true},
		{Name: "floor", Type: service.Int, Repeated: true},
	}},
}}

func TestCheckParts(t *testing.T) {
	numbers := service.Field{Name: "n", Type: service.Document, Optional: true, Fields: []service.Field{{Name: "int", Type: service.Int, Repeated: true}}}
	fields := []service.Field{address, numbers}
	for given, want := range map[string]string{
		`to={"zip": "007", "note": "x"}`:                         "to=<zip>7</zip><note>x</note><land>HK</land>",
		`to={"zip": 1, "land": null, "door": {"code": "c"}}`:     "to=<zip>1</zip><door><code>c</code></door><land>HK</land>",
		`to={"zip": 1, "land": "MO"}&n=01&n=2`:                   "to=<zip>1</zip><land>MO</land>&n=<int>1</int><int>2</int>",
		`to={"zip": "x"}`:                                        "the input to.zip must be of type int",
		`to={"zip": ""}`:                                         "the input to.zip is missing",
		`to={"zip": {"a": 1}}`:                                   "the input to.zip must be a simple value, not a document",
		`to={"zip": 1, "Land": "MO"}`:                            "there is no input to.Land; did you mean to.land?",
		`to={"zip": 1, "door": "open"}`:                          "the input to.door must be a document, not a simple value",
		`to={"zip": 1, "door": {"code": "", "floor": [1, "x"]}}`: "the input to.door.floor must be of type int",
	} {
		list, err := pairs(given).Check(begin(t), fields)
		if err == nil {
			list, err = list.CheckParts(fields, xmltree.Unmetered)
		}
		if got := show(list, err); got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestASecretPartOfAnInputIsKept(t *testing.T) {
	ctx := begin(t)
	_, err := pairs(`to={"zip": 123456, "door": {"code": "NESTED777"}}`).Check(ctx, []service.Field{address})
	if got := request.From(ctx).Secrets.Mask("123456 NESTED777"); err != nil || got != "123456 [redacted]" {
		t.Error(got, err)
	}
}
