package soap

import (
	"testing"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

// FuzzOpen checks that whatever is accepted can be written and read again.
func FuzzOpen(f *testing.F) {
	const start, end = `<s:Envelope xmlns:s="` + string(V11) + `"><s:Body>`, `</s:Body></s:Envelope>`
	f.Add("text/xml", start+`<r><a href="#1"/></r><m id="1"><b href="#2"/></m><m id="2">x</m>`+end)
	f.Add("text/xml", start+`<s:Fault><Code><Value>a</Value><Subcode/></Code><Reason/></s:Fault>`+end)
	f.Add("multipart/related; boundary=B", "--B\r\n\r\n"+start+`<a href="cid:x"/>`+end+"\r\n--B\r\nContent-ID: x\r\n\r\n1\r\n--B--")
	f.Fuzz(func(t *testing.T, contentType, body string) {
		budget := limits.NewBudget(limits.Limits{Memory: 4 << 20})
		document, err := Parse(contentType, []byte(body), budget.XML())
		if err != nil {
			return
		}
		envelope, err := document.Open(budget.XML())
		if err != nil {
			return
		}
		envelope.fault()
		written, _ := Marshal(envelope.Version, xmltree.ElementsInside(envelope.Header), xmltree.ElementsInside(envelope.Body), xmltree.Unmetered)
		if _, err := xmltree.Parse(written, "", xmltree.Limits{Depth: 1000}); err != nil {
			t.Errorf("%s: %v", written, err)
		}
	})
}
