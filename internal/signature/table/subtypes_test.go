package table

import (
	"testing"

	"github.com/weft/weft/service"
)

func TestSubtypesAddColumnsAfterTheOthers(t *testing.T) {
	metric := service.Field{Name: "@metric", Type: service.Boolean, Default: "true"}
	size := service.Field{Name: "size", Type: service.Int}
	part := list(record("part", text("name"), text("bin")))
	part.Subtypes = []service.Subtype{
		{Field: record("Bolt", text("name"), text("bin"), metric, size)},
		{Field: record("Rag", text("name"), text("bin"), text("size"), text("total"), list(text("use")))},
	}
	got := draw(t, service.Signature{Outputs: fields{part, text("total")}}, `<part><name>a</name></part>
		<part xsi:type="Bolt"><name>b</name><size>8</size></part><part xsi:type="Bolt" metric="0"/>
		<part xsi:type="Rag"><size>big</size><total>1</total></part><total>4</total>`)
	const want = "name bin total xsi_type metric size part_total use / a NULL 4 NULL NULL NULL NULL NULL / b NULL 4 Bolt true 8 NULL NULL" +
		" / NULL NULL 4 Bolt false NULL NULL NULL / NULL NULL 4 Rag NULL big 1 []"
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestDefaultsAndTheAttributesOfANil(t *testing.T) {
	shelf := service.Field{Name: "shelf", Type: service.Int, Default: "1"}
	unit := service.Field{Name: "@unit", Type: service.String, Default: "kg"}
	signature := service.Signature{Outputs: fields{list(record("r", shelf, unit))}}
	got := draw(t, signature, `<r><shelf/></r><r unit="g"/><r unit="t" xsi:nil="true"/>`)
	if want := "shelf unit / 1 kg / NULL g / NULL t"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
