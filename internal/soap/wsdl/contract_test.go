package wsdl

import (
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

func TestOnlyTheAddressesOfAContractChange(t *testing.T) {
	const main = `<?xml version='1.0' encoding='%s'?>
<!-- für immer -->
<definitions  xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:t="urn:t">
	<import location = '%s' namespace="urn:t"/>
	<service name="S">
		<port name="a" binding="t:B"><s:address location="%[3]s"></s:address><EndpointReference xmlns="urn:wsa"><Address>%[3]s</Address></EndpointReference></port>
		<port name="b" binding="t:B"><address xmlns="http://schemas.xmlsoap.org/wsdl/http/" location="%[3]s"/></port>
		<port name="c" binding="t:B"><s:address location="jms:queue:orders"/></port>
	</service>
</definitions>
`
	const imports = `<include schemaLocation="%s"/><import namespace="http://www.w3.org/XML/1998/namespace" schemaLocation="%s"/>` +
		`<import namespace="http://schemas.xmlsoap.org/soap/encoding/" schemaLocation="http://schemas.xmlsoap.org/soap/encoding/"/>` +
		`<import namespace="http://ws-i.org/profiles/basic/1.1/xsd" schemaLocation="private.xml"/>`
	const included = `<schema xmlns="http://www.w3.org/2001/XMLSchema"><include schemaLocation="%s"/><element name="Op"/></schema>`
	const builtIn = `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="http://www.w3.org/XML/1998/namespace"/>`
	parts := func(include, xml, address string) string {
		return sample{types: fmt.Sprintf(imports, include, xml)}.text(address)
	}
	saved := map[string]string{
		"parts/all.wsdl":    parts("op.xsd", "xml.xsd", "http://old.test/"),
		"parts/op.xsd":      fmt.Sprintf(included, "op.xsd"),
		"parts/xml.xsd":     builtIn,
		"parts/private.xml": "<password/>",
	}
	read := func(path string) ([]byte, error) {
		if saved[path] == "" {
			return nil, fs.ErrNotExist
		}
		return []byte(saved[path]), nil
	}
	inLatin1 := strings.NewReplacer("ü", "\xfc", "\n", "\r\n").Replace(fmt.Sprintf(main, "ISO-8859-1", "parts/all.wsdl", "http://old.test/?a&amp;b"))
	description, err := Read("s", source.Document{Location: "s.wsdl", Data: []byte(inLatin1)}, source.FromFiles(read))
	if err != nil {
		t.Fatal(err)
	}

	const address = "https://new.test/a&amp;&#39;b"
	whole := fmt.Sprintf(main, "UTF-8", address+"?wsdl=1", address)
	for query, want := range map[string]string{
		"wsdl": whole, "WSDL=": whole, "singleWsdl": whole,
		"wsdl=1": parts(address+"?xsd=2", address+"?xsd=3", address),
		"xsd=2":  fmt.Sprintf(included, address+"?xsd=2"),
		"xsd=3":  builtIn,
		"xsd=4":  "", "xsd=parts/op.xsd": "",
	} {
		if got, _ := description.Contract().Document(query, &url.URL{Scheme: "https", Host: "new.test", Path: "/a&'b", RawPath: "/a&'b"}); string(got) != want {
			t.Errorf("?%s gives\n%s\nwant\n%s", query, got, want)
		}
	}
}

func TestARequestChoosesItsOperation(t *testing.T) {
	var messages, abstract, concrete string
	for i, op := range []struct{ name, style, action, parts string }{
		{"wrapped", "document", "urn:wrapped", `<part name="p" element="t:Op"/>`},
		{"create", "document", "urn:create", `<part name="p" element="t:Item"/>`},
		{"update", "document", "urn:update", `<part name="p" element="t:Item"/>`},
		{"nothing", "document", "urn:nothing", ""},
		{"add", "rpc", "", `<part name="a" type="x:int"/>`},
		{"add", "rpc", "", `<part name="a" type="x:int"/><part name="b" type="x:int"/>`},
	} {
		messages += fmt.Sprintf(`<message name="m%d">%s</message>`, i, op.parts)
		abstract += fmt.Sprintf(`<operation name="%s"><input message="t:m%d"/></operation>`, op.name, i)
		concrete += fmt.Sprintf(`<operation name="%s"><soap:operation style="%s" soapAction="%s"/><input><soap:body/></input></operation>`, op.name, op.style, op.action)
	}
	contract := mustRead(t, `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
		xmlns:x="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t">
		<types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t">`+wrapper("Op", "")+`<element name="Item" type="x:int"/></schema></types>`+
		messages+`<portType name="P">`+abstract+`</portType><binding name="B" type="t:P">`+concrete+`</binding><service name="S">
		<port name="first" binding="t:B"><soap:address location="http://old.test/1"/></port>
		<port name="second" binding="t:B"><soap:address location="http://old.test/2"/></port></service></definitions>`).Contract()

	for _, c := range []struct{ body, action, path, port, want string }{
		{body: `<t:Op/>`, action: "urn:create", want: "s.wrapped at first"},
		{body: `<t:Op/>`, path: "/2", want: "s.wrapped at second"},
		{body: `<t:Item/>`, action: "urn:update", want: "s.update at first"},
		{body: `<t:Item/>`, want: "the request fits both create and update"},
		{body: ` `, want: "s.nothing at first"},
		{body: `<t:add><a/></t:add>`, want: "s.add at first"},
		{body: `<add> <a/> <b/> </add>`, want: "s.add_2 at first"},
		{body: `<unknown/>`, action: "urn:create", want: "s.create at first"},
		{body: `<t:op/>`, action: "urn:wrapped", want: "no operation takes the element {urn:t}op"},
		{body: `<t:Op/>`, path: "/2", port: "first", want: "s.wrapped at first"},
		{body: `<Op/>`, action: "urn:create", want: "no operation takes the element {}Op"},
		{body: `<t:Itm/>`, want: "did you mean Item?"},
	} {
		document, err := xmltree.ParseString(`<s:Envelope xmlns:s="`+string(soap.V11)+`" xmlns:t="urn:t"><s:Body>`+c.body+`</s:Body></s:Envelope>`, xmltree.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		m, _ := soap.Whole(document.Root)
		m.Action = c.action
		offer, err := contract.Choose(Asking{Message: m, Path: c.path, Port: c.port})
		got := fmt.Sprint(err)
		if err == nil {
			got = offer.Service() + " at " + offer.name
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.body, c.action, got, c.want)
		}
	}
}
