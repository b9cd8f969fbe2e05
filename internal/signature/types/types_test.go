package types

import (
	"reflect"
	"slices"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

func TestNormal(t *testing.T) {
	const refused = "(refused)"
	for _, c := range []struct {
		t          service.Type
		text, want string
	}{
		{service.String, " a ", " a "},
		{service.Int, " +007\n", "7"},
		{service.Int, "2147483648", refused},
		{service.Long, "2147483648", "2147483648"},
		{service.Decimal, "-.50", "-0.50"},
		{service.Decimal, "5.", "5"},
		{service.Decimal, ".", refused},
		{service.Decimal, "1e3", refused},
		{service.Decimal, "INF", refused},
		{service.Double, "+01.5E-3", "1.5E-3"},
		{service.Double, "1e", refused},
		{service.Double, "-INF", "-INF"},
		{service.Boolean, "TRUE", "true"},
		{service.Boolean, "0", "false"},
		{service.Boolean, "yes", refused},
		{service.Date, "2024-02-29+01:00", "2024-02-29+01:00"},
		{service.Date, "2023-02-29", refused},
		{service.DateTime, "2024-01-02T03:04:05.6", "2024-01-02T03:04:05.6"},
	} {
		got, fits := Normal(c.t, c.text)
		if !fits {
			got = refused
		}
		if got != c.want {
			t.Errorf("%q as %s: got %q, want %q", c.text, c.t, got, c.want)
		}
	}
}

func TestStandInsFitTheirTypes(t *testing.T) {
	for _, kind := range Types {
		if _, fits := Normal(kind, StandIn(kind, "***")); !fits {
			t.Errorf("%s: %q does not fit", kind, StandIn(kind, "***"))
		}
	}
}

func TestReadDataSet(t *testing.T) {
	document, err := xmltree.ParseString(`<r xmlns:d="`+namespaceDiffgram+`">
		<schema><element name="Set"><choice><element name="T"><sequence>
			<element name="id" type="xs:short"/>
		</sequence></element></choice></element></schema>
		<d:diffgram><Set><T><id/><extra/></T><U><x/></U></Set><d:before><T/></d:before></d:diffgram>
	</r>`, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	tables, rows := ReadDataSet(document.Root)
	want := []service.Field{
		{Name: "T", Type: service.Any, Repeated: true, Fields: []service.Field{
			{Name: "id", Type: service.Int}, {Name: "extra", Type: service.Any},
		}},
		{Name: "U", Type: service.Document, Repeated: true, Fields: []service.Field{{Name: "x", Type: service.Any}}},
	}
	if !reflect.DeepEqual(tables, want) || len(rows) != 2 {
		t.Errorf("got %+v and %d rows", tables, len(rows))
	}
}

func TestRecordsAreFoundOnce(t *testing.T) {
	tree := []service.Field{{Name: "child"}}
	tree[0].Fields = tree
	var records Records
	records.Add([]service.Field{{Name: "a", Fields: tree}, {Name: "a", Fields: []service.Field{{Name: "x"}}}, {Name: "b"}})

	var names []string
	for _, record := range records.List {
		names = append(names, record.Name)
	}
	if !slices.Equal(names, []string{"aType", "aType2"}) || !records.Of(tree).Shared || records.List[1].Shared {
		t.Errorf("got %v", names)
	}
}
