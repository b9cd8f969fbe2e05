package envelope

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/xml/xmltree"
)

func open(t *testing.T, text string) (Frame, error) {
	document, err := xmltree.ParseString(strings.ReplaceAll(text, "V11", string(V11)), xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return Open(document.Root)
}

// around returns a frame around a small body.
func around(t *testing.T, f Frame) string {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Leaf("new", "")
	body, _ := b.Fragment()
	wrapped, err := f.Wrap(xmltree.Fragment{}, body, xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(wrapped.String(), string(V11), "V11")
}

func TestOnlyAHeaderAndThenABodyAreAnEnvelope(t *testing.T) {
	for inside, isEnvelope := range map[string]bool{
		"<s:Body/>":                       true,
		"<s:Header/> <!-- --> <s:Body/>":  true,
		"<s:Header/>":                     false,
		"<s:Body/><s:Header/>":            false,
		"<s:Body/><s:Body/>":              false,
		"<s:Header/><s:Header/><s:Body/>": false,
		"<Header/><s:Body/>":              false,
	} {
		f, err := open(t, `<s:Envelope xmlns:s="V11">`+inside+`</s:Envelope>`)
		if (err == nil) != isEnvelope || f.Version() != V11 {
			t.Errorf("%s: %v", inside, err)
		}
	}
	if f, err := open(t, "<Envelope><Body/></Envelope>"); f != (Frame{}) || err != nil {
		t.Errorf("plain XML has the frame %v, %v", f, err)
	}
}

func TestAHandlersFrameKeepsTheFirstDeclarationsAndSoDoesItsCopy(t *testing.T) {
	first, _ := open(t, `<s:Envelope xmlns:s="V11" xmlns:xsd="urn:xsd"><s:Body><old/></s:Body></s:Envelope>`)
	handled, _ := open(t, `<s:Envelope xmlns:s="V11" a="1"><s:Body xmlns:u="urn:u" u:Id="b"><old/></s:Body></s:Envelope>`)
	next := handled.After(first)
	copied, err := next.Detached(xmltree.Unmetered)
	if err != nil || copied.Body().FirstChild != nil {
		t.Fatal("the copy holds the old body:", err)
	}
	const want = `<s:Envelope xmlns:s="V11" xmlns:xsd="urn:xsd" a="1"><s:Body xmlns:u="urn:u" u:Id="b"><new/></s:Body></s:Envelope>`
	for _, f := range []Frame{next, copied} {
		if got := around(t, f); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAHandlerCannotChangeTheVersion(t *testing.T) {
	first, _ := open(t, `<s:Envelope xmlns:s="V11"><s:Body/></s:Envelope>`)
	other, _ := open(t, `<s:Envelope xmlns:s="`+string(V12)+`"><s:Body/></s:Envelope>`)
	if other.After(first) != first || first.After(Frame{}) != (Frame{}) {
		t.Error("it has")
	}
}
