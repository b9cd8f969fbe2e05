package validate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

// workload is a schema, and valid documents for it of any size.
type workload struct {
	declarations string
	// child has a %[1]d wherever its number goes.
	child string
}

func (w workload) document(children int) string {
	var text strings.Builder
	text.WriteString("<r>")
	for i := range children {
		fmt.Fprintf(&text, w.child, i)
	}
	return text.String() + "</r>"
}

func counted(count, parts string) string {
	return `<x:sequence maxOccurs="` + count + `">` + parts + `</x:sequence>`
}

const code = `<x:simpleType name="Code"><x:restriction base="x:string"><x:pattern value="([A-Z]+)*-\d{1,8}"/></x:restriction></x:simpleType>`

var workloads = map[string]workload{
	"orders": {
		declarations: code + root(anyOf(`<x:element name="order"><x:complexType><x:sequence>
			<x:element name="code" type="Code"/><x:element name="placed" type="x:dateTime"/><x:element name="note" type="x:string" minOccurs="0"/>
			<x:element name="amount" type="x:decimal" maxOccurs="9"/></x:sequence><x:attribute name="id" type="x:int"/></x:complexType></x:element>`),
			identity("key", `name="k"`, "order", "@id")),
		child: `<order id="%[1]d"><code>AB-%[1]d</code><placed>2027-01-31T09:30:00Z</placed><amount>%[1]d.50</amount><amount>7</amount></order>`,
	},
	"count": {
		declarations: root(counted("1", `<x:element name="m" type="x:int" maxOccurs="100000"/>`)),
		child:        `<m>%[1]d</m>`,
	},
	"nested counts": {
		declarations: root(counted("1000", counted("100", `<x:element name="m" type="x:int" minOccurs="2" maxOccurs="50"/>`))),
		child:        `<m>%[1]d</m>`,
	},
	"long pattern": {
		declarations: `<x:element name="r"><x:simpleType><x:restriction base="x:string"><x:pattern value="(\d+\d*,?)*"/></x:restriction></x:simpleType></x:element>`,
		child:        `%[1]d,`,
	},
	"keyref": {
		declarations: root(anyOf(item+mentioning), identity("key", `name="k"`, ".//i", "@n"), identity("keyref", `name="ref" refer="k"`, "m", ".")),
		child:        `<m>%[1]d</m><i n="%[1]d"/>`,
	},
}

// BenchmarkValidate includes parsing. Its MB/s should be about the same at both sizes.
func BenchmarkValidate(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		s := load(b, workloads[name].declarations)
		for _, children := range []int{10_000, 100_000} {
			document := []byte(workloads[name].document(children))
			b.Run(fmt.Sprintf("%s/%d", name, children), func(b *testing.B) {
				b.SetBytes(int64(len(document)))
				b.ReportAllocs()
				for b.Loop() {
					parsed, err := xmltree.Skim(document, "", xmltree.Limits{}, nil)
					if err != nil {
						b.Fatal(err)
					}
					mustBeValid(b, s, parsed.Fragment())
				}
			})
		}
	}
}

func mustBeValid(t testing.TB, s Schema, xml xmltree.Fragment) {
	t.Helper()
	if findings, err := s.Check(t.Context(), xml, xmltree.Unmetered); err != nil || findings != nil {
		t.Fatal(findings, err)
	}
}

func TestMemoryGrowsNoFasterThanTheMessage(t *testing.T) {
	for name, w := range workloads {
		s := load(t, w.declarations)
		allocated := func(children int) uint64 {
			xml := parse(t, w.document(children))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			mustBeValid(t, s, xml)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		// The allowance is for buffers that only a large message needs.
		if small, large := allocated(3000), allocated(30_000); large > 20*small+4<<20 {
			t.Errorf("%s: %d bytes, and %d at ten times the size", name, small, large)
		}
	}
}

func TestACheckEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, w := range workloads {
		if _, err := load(t, w.declarations).Check(ctx, parse(t, w.document(50_000)), xmltree.Unmetered); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

var errSpent = errors.New("it is all spent")

type emptyMeter struct{}

func (emptyMeter) Spend(int) error { return errSpent }

func TestKeysAreMetered(t *testing.T) {
	w := workloads["keyref"]
	if _, err := load(t, w.declarations).Check(t.Context(), parse(t, w.document(1)), emptyMeter{}); !errors.Is(err, errSpent) {
		t.Errorf("got %v", err)
	}
}
