package soap

import (
	"net/http"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// sentAgain returns a backend's fault as it goes on to a client of some version.
func sentAgain(t *testing.T, parts string, to Version) string {
	t.Helper()
	body, err := xmltree.ParseString(`<Body xmlns:e="`+string(V12)+`" xmlns:a="urn:a"><e:Fault>`+parts+`</e:Fault></Body>`, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	said, _ := (&Envelope{Body: body.Root}).fault()
	code := said.ExactCode(strings.NewReplacer("s3cret", "masked").Replace)
	code.Actor, code.Node = said.Origin()
	m, _ := FaultMessage(to, fault.Because(code, fault.New(http.StatusBadGateway, "text")), xmltree.Fragment{})
	return m.Body.String()
}

func TestABackendsCodeGoesOnAsItWasSpelled(t *testing.T) {
	const nested = `<e:Code><e:Value>e:Sender</e:Value><e:Subcode><e:Value>a:One</e:Value><e:Subcode><e:Value>Two</e:Value></e:Subcode></e:Subcode></e:Code>`
	for _, c := range []struct {
		parts string
		to    Version
		want  string
	}{
		{"<faultcode> 404 </faultcode><faultactor>urn:x</faultactor>", V11, "<faultcode>404</faultcode><faultstring>text</faultstring><faultactor>urn:x<"},
		{"<faultcode>undeclared:Client</faultcode>", V11, "<faultcode>undeclared:Client<"},
		{"<faultcode>bad key s3cret</faultcode>", V11, "<faultcode>bad key masked<"},
		{"<faultcode>NOT_FOUND</faultcode>", V12, ">soap:Receiver<"},
		{"<faultstring>no code</faultstring>", V11, ">soap:Server<"},
		{nested, V12, `<soap:Value xmlns:a="urn:a">a:One</soap:Value><soap:Subcode><soap:Value>Two<`},
		{nested, V11, `<faultcode xmlns:a="urn:a">a:One<`},
		{nested + "<e:Node>urn:n</e:Node><e:Role>urn:r</e:Role>", V12, "<soap:Node>urn:n</soap:Node><soap:Role>urn:r<"},
		{`<Code xmlns="` + string(V12) + `"><Value>Sender</Value></Code>`, V12, ` xmlns="` + string(V12) + `">Sender<`},
	} {
		if got := sentAgain(t, c.parts, c.to); !strings.Contains(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.parts, got, c.want)
		}
	}
}
