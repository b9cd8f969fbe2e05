package mediatype

import (
	"maps"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		header, mediaType string
		params            map[string]string
		isXML, isJSON     bool
	}{
		{header: ""},
		{header: "text/html", mediaType: "text/html"},
		{header: "application/problem+json", mediaType: "application/problem+json", isJSON: true},
		{header: `Text/XML; Charset="UTF-8"`, mediaType: "text/xml", params: map[string]string{"charset": "UTF-8"}, isXML: true},
		{
			header:    `Application/SOAP+XML ; Action=urn:sum; charset="utf-8"`,
			mediaType: "application/soap+xml",
			params:    map[string]string{"action": "urn:sum", "charset": "utf-8"},
			isXML:     true,
		},
	} {
		mediaType, params := Parse(c.header)
		if mediaType != c.mediaType || !maps.Equal(params, c.params) {
			t.Errorf("%s: got %q, %v", c.header, mediaType, params)
		}
		if IsXML(mediaType) != c.isXML || IsJSON(mediaType) != c.isJSON {
			t.Errorf("%s: IsXML is %t, and IsJSON is %t", c.header, IsXML(mediaType), IsJSON(mediaType))
		}
	}
}
