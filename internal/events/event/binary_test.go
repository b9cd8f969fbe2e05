package event

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// binaryHeader has the required attributes but for the id. More is names and values.
func binaryHeader(more ...string) http.Header {
	header := http.Header{"Ce-Specversion": {"1.0"}, "Ce-Source": {"till"}, "Ce-Type": {"Q.pay"}}
	for i := 0; i < len(more); i += 2 {
		header.Add(more[i], more[i+1])
	}
	return header
}

func parseBinary(header http.Header, data string) (*Event, error) {
	text, err := FromBinary(header, data)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

func TestBinaryMode(t *testing.T) {
	for _, c := range []struct {
		header     http.Header
		data, want string
	}{
		{binaryHeader("ce-id", "1", "ce-weftspace", "shop", "ce-other", "x"), `{"n":7}`, "1 shop [{n 7 true}]"},
		{binaryHeader("ce-id", "Euro%20%E2%82%AC+"), " ", "Euro €+  []"},
		{binaryHeader("ce-id", `"a \"b\""`), "null", `a "b"  []`},
		{binaryHeader("ce-id", "100%"), "", "100%  []"},
		{binaryHeader(), "", "id: it is missing"},
		{binaryHeader("ce-id", "1", "ce-id", "2"), "", "id: it is given twice"},
		{binaryHeader("ce-id", "%C0%A0"), "", "id: it must be UTF-8"},
		{binaryHeader("ce-id", "1", "ce-time", "noon"), "", "time: it must be"},
		{binaryHeader("ce-id", "1"), "[1]", "data: it must be an object"},
		{binaryHeader("ce-id", "1"), `{},"weftspace":"other"`, "data: the body is not JSON"},
	} {
		e, err := parseBinary(c.header, c.data)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(e.ID, " ", e.Space, " ", e.Fields)
		}
		if !IsBinary(c.header) || !strings.HasPrefix(got, c.want) {
			t.Errorf("%v %s: got %s, want %s", c.header, c.data, got, c.want)
		}
	}
	if IsBinary(http.Header{"Ce-Other": {"x"}}) {
		t.Error("any header is taken for an event's")
	}
}

func FuzzFromBinary(f *testing.F) {
	f.Add(`"a%20b"`, `{"n":[1]}`)
	f.Add("%", `{},"type":"x"`)
	f.Fuzz(func(t *testing.T, id, data string) {
		text, err := FromBinary(binaryHeader("ce-id", id), data)
		if err != nil {
			return
		}
		if !gjson.Valid(text) {
			t.Fatalf("it made %s", text)
		}
		if e, err := Parse(text); err == nil && (e.Type != "Q.pay" || e.Space != "") {
			t.Errorf("an attribute came from elsewhere: %+v", e)
		}
	})
}
