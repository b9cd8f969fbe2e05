package soap

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// filler makes a message large enough to be skimmed.
var filler = strings.Repeat(`<p a="b">c</p>`, 30_000)

func envelopeOf(header, body string) []byte {
	return fmt.Appendf(nil, `<s:Envelope xmlns:s="%s"><s:Header>%s</s:Header><s:Body>%s</s:Body></s:Envelope>`, V11, header, body)
}

// tally is a meter that refuses nothing.
type tally int

func (t *tally) Spend(bytes int) error {
	*t += tally(bytes)
	return nil
}

// describe returns what this package finds in a document.
func describe(t *testing.T, d *Document) string {
	t.Helper()
	opened, err := d.Open(xmltree.Limits{})
	if err != nil {
		return err.Error()
	}
	said, isFault := opened.fault()
	first := xmltree.FirstElement(opened.Body)
	_, wholeErr := Whole(d.Root)
	return fmt.Sprint(isFault, said.Code, said.Text, wholeErr, first.Data, xmltree.Inside(first),
		xmltree.ElementsInside(opened.Header), xmltree.ElementsInside(opened.Body))
}

func TestASkimmedMessageMeansTheSameAsABuiltOne(t *testing.T) {
	for name, c := range map[string]struct {
		message []byte
		isBuilt bool
	}{
		"large body":          {message: envelopeOf("<h/>", "<r>"+filler+"</r>")},
		"large header":        {message: envelopeOf(filler, "<r><v>1</v></r><q/>")},
		"many parts":          {message: envelopeOf("", filler)},
		"plain link":          {message: envelopeOf("", `<r id="top">`+filler+`<a href="#top"/></r>`)},
		"stray element":       {message: bytes.Replace(envelopeOf(filler, "<r/>"), []byte("</s:Body>"), []byte("</s:Body><s:Body/>"), 1)},
		"late fault":          {message: envelopeOf("", filler+"<s:Fault><faultcode>c</faultcode><faultstring>no</faultstring></s:Fault>"), isBuilt: true},
		"late reference":      {message: envelopeOf("", "<r>"+filler+`<a href="#1"/></r><m id="1">v</m>`), isBuilt: true},
		"encoded reference":   {message: envelopeOf("", `<r s:encodingStyle="e">`+filler+`<a href="#1"/><m id="1">v</m></r>`), isBuilt: true},
		"missing attachment":  {message: envelopeOf("", "<r>"+filler+`<x:Include xmlns:x="`+namespaceXOP+`" href="cid:a"/></r>`), isBuilt: true},
		"reference, SOAP 1.2": {message: envelopeOf("", `<r xmlns:e="`+envelope.Encoding12+`">`+filler+`<a e:ref="1"/><m e:id="1">v</m></r>`), isBuilt: true},
	} {
		var charged tally
		skimmed, skimErr := Parse("text/xml", c.message, xmltree.Limits{Meter: &charged})
		built, err := Parse("text/xml", c.message, xmltree.Limits{})
		if err := errors.Join(skimErr, err, built.Build()); err != nil {
			t.Fatal(name, err)
		}
		if got, want := describe(t, skimmed), describe(t, built); got != want {
			t.Errorf("%s:\n got %.200s\nwant %.200s", name, got, want)
		}
		if isBuilt := int(charged) > 5*len(c.message); isBuilt != c.isBuilt {
			t.Errorf("%s: %d bytes were charged for %d", name, charged, len(c.message))
		}
	}
}

func TestAnAttachmentTakesOnlyItsBase64(t *testing.T) {
	attached := bytes.Repeat([]byte{0, 0xff, '\r'}, 1<<20)
	root := envelopeOf("", `<f><x:Include xmlns:x="`+namespaceXOP+`" href="cid:a"/></f>`)
	body := fmt.Appendf(nil, "--B\r\nContent-ID: <root>\r\n\r\n%s\r\n--B\r\nContent-ID: <a>\r\n\r\n%s\r\n--B--", root, attached)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	document, err := Parse("multipart/related; boundary=B", body, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	m, err := Whole(document.Root)
	runtime.ReadMemStats(&after)
	if err != nil || m.Body.String() != "<f>"+base64.StdEncoding.EncodeToString(attached)+"</f>" {
		t.Fatalf("%v: %.100s", err, m.Body)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(attached)*3/2) {
		t.Errorf("%d bytes were allocated for %d", allocated, len(attached))
	}
}
