package service_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/weft/weft/service"
)

func Example() {
	request := service.Request(url.Values{"part": {"nut", "<bolt>"}})

	var parts []service.Contents
	for _, name := range request.Inputs()["part"] {
		parts = append(parts, service.Element("part", service.Text(name)))
	}
	reply := service.Join(service.Element("parts", parts...), service.Element("end"))
	fmt.Println(reply)
	// Output: <parts><part>nut</part><part>&lt;bolt&gt;</part></parts><end/>
}

func TestInputsAndDocumentsAreToldApart(t *testing.T) {
	data, err := service.ParseXML([]byte(`<data><namevaluepair name="a">1</namevaluepair>` +
		`<document name="a"><x/></document><document><y/></document><document name="a"><z/></document></data>`))
	if err != nil {
		t.Fatal(err)
	}
	m := service.Message{Contents: data}
	if got := fmt.Sprint(m.Inputs(), m.Documents("a"), m.Documents(""), m.Documents("b")); got != "map[a:[1]] [<x/> <z/>] [<y/>] []" {
		t.Error(got)
	}
	if got := (service.Message{}).Inputs(); len(got) != 0 {
		t.Error(got)
	}
}

func TestAnElementsNameCannotBeMarkup(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it was accepted")
		}
	}()
	service.Element("a><b")
}

func TestNewFault(t *testing.T) {
	got := service.NewFault(404, "no %s", "order")
	if *got != (service.Fault{Status: 404, Code: "404", Message: "no order"}) {
		t.Errorf("%+v", got)
	}
}
