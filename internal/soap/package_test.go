package soap

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
)

// opened returns what is in the Body of a message, and the ids of the attachments that are left.
func opened(contentType, message string) (body string, left []string, err error) {
	document, err := Parse(contentType, []byte(message), xmltree.Limits{})
	if err != nil {
		return "", nil, err
	}
	envelope, err := document.Open(xmltree.Limits{})
	if err != nil {
		return "", nil, err
	}
	for _, a := range document.Package.Attachments {
		left = append(left, a.PartName())
	}
	return strings.ReplaceAll(xmltree.Inside(envelope.Body).String(), ` xmlns:s="`+string(V11)+`"`, ""), left, nil
}

func TestAPackageIsReadAsItWasWritten(t *testing.T) {
	const action = `urn:a "b"`
	p := Package{IsMTOM: true}
	p.MarkBinary("scan", types.File{Base64: "U0NBTg==", ContentType: "image/png\r\nX-Added: 1"})
	reference := p.Attach("été", types.File{Base64: "UkVG"})
	p.Attach("loose", types.File{Base64: "", Name: "a\r\nX-Added: 1"})
	document, err := xmltree.Parse(envelopeOf("", `<r><scan>U0NBTg==</scan><word>U0NBTg==</word><ref>`+reference+`</ref></r>`), "", xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	header := Request{Version: V12, Action: action}.httpHeader()
	contentType, message, err := p.Marshal(document.Fragment(), header.Get("Content-Type"), xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(message); strings.Count(text, "U0NBTg==") != 1 || !strings.Contains(text, "\r\n\r\nSCAN\r\n") || strings.Contains(text, "\nX-Added") {
		t.Errorf("wrote %s", message)
	}
	if mediaType, params := XMLType(contentType); !isMTOM(contentType) || mediaType != "application/soap+xml" || params["action"] != action {
		t.Errorf("the type is %s", contentType)
	}

	body, left, err := opened(contentType, string(message))
	if err != nil || body != `<r><scan>U0NBTg==</scan><word>U0NBTg==</word><ref>UkVG</ref></r>` || strings.Join(left, " ") != "loose" {
		t.Errorf("read %s, %v, %v", body, left, err)
	}
}

func TestReferencesToAttachments(t *testing.T) {
	const include = `<x:Include xmlns:x="` + namespaceXOP + `" href="cid:a%40b"/>`
	const part = "\r\n--B\r\nContent-ID: <a@b>\r\nContent-Location: scan.png\r\n\r\nPNG"
	for _, c := range []struct{ body, parts, want string }{
		{`<v> ` + include + ` </v>`, part, `<v>UE5H</v>`},
		{`<v by="cid:a@b">cid:a@b</v>`, part, `<v by="UE5H">UE5H</v>`},
		{`<v href="scan.png"/>`, part, `<v>UE5H</v>`},
		{`<v>cid:other</v>`, part, `<v>cid:other</v>`},
		{`<v>` + include + `</v>`, "", "cid:a%40b, which it does not hold"},
		{`<v>a` + include + `</v>`, part, "holds more than an xop:Include"},
		{`<v>` + include + `</v>`, part + part, "two of its MIME parts have the id a@b"},
	} {
		got, _, err := opened("multipart/related; boundary=B", "--B\r\n\r\n"+string(envelopeOf("", c.body))+c.parts+"\r\n--B--")
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v", c.body, got, err)
		}
	}
}
