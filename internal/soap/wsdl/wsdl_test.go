package wsdl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// sample describes one operation, Op. Only what differs from document/literal need be set.
type sample struct {
	form, types, input, output string // the last two are the parts of the messages
	style, use, header, fault  string
}

func (s sample) text(address string) string {
	return fmt.Sprintf(`<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
 xmlns:enc="http://schemas.xmlsoap.org/soap/encoding/" xmlns:x="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t">
<types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t" elementFormDefault="%s">
%s</schema></types>
<message name="In">%s</message><message name="Out">%s</message>
<portType name="P"><operation name="Op"><input message="t:In"/><output message="t:Out"/>%[9]s</operation></portType>
<binding name="B" type="t:P"><soap:binding style="%[5]s"/><operation name="Op"><soap:operation soapAction="act"/>
<input><soap:body use="%[6]s" namespace="urn:rpc"/>%[7]s</input><output><soap:body use="%[6]s" namespace="urn:rpc"/></output></operation></binding>
<service name="S"><port name="P" binding="t:B"><soap:address location="%[8]s"/></port></service></definitions>`,
		cmp.Or(s.form, "unqualified"), s.types, cmp.Or(s.input, `<part name="p" element="t:Op"/>`), s.output,
		cmp.Or(s.style, "document"), cmp.Or(s.use, "literal"), s.header, address, s.fault)
}

func wrapper(name, content string) string {
	return `<element name="` + name + `"><complexType>` + content + `</complexType></element>`
}

func noImports(string, string) (source.Document, error) {
	return source.Document{}, errors.New("it is not there")
}

func mustRead(t *testing.T, text string) *Description {
	t.Helper()
	description, err := Read("s", source.Document{Location: "s.wsdl", Data: []byte(text)}, noImports)
	if err != nil {
		t.Fatal(err)
	}
	return description
}

// replying returns an operation with no inputs, whose reply is an element R of that content.
func replying(types, content string) sample {
	return sample{types: types + wrapper("Op", "") + wrapper("R", content), output: `<part name="p" element="t:R"/>`}
}

const replyPrefixes = `xmlns:t="urn:t" xmlns:x="` + xmltree.NamespaceXSD + `" xmlns:i="` + xmltree.NamespaceXSI + `" xmlns:enc="` + schema.NamespaceEncoding + `"`

var markup = regexp.MustCompile(` xmlns:\w+="[^"]*"|</?\w+:(Envelope|Body)[^>]*>|<\?xml.*?>\s*| \w+:encodingStyle="[^"]*"`)

// call returns what was sent, without the envelope and prefix declarations, and the reply as JSON or the fault.
func (s sample) call(t *testing.T, query, reply string) (sent, result string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = markup.ReplaceAllString(string(body), "")
		w.Header().Set("Content-Type", "text/xml")
		fmt.Fprintf(w, `<s:Envelope xmlns:s="%s" %s><s:Body>%s</s:Body></s:Envelope>`, soap.V11, replyPrefixes, reply)
	}))
	defer server.Close()
	description := mustRead(t, s.text(server.URL))
	op := description.Bind(backend.NewClient(service.Environment{}, description.Addresses()))[0]
	inputs, _ := url.ParseQuery(query)
	message, err := guard.Standalone(op).Call(t.Context(), service.Request(inputs))
	if err != nil {
		return sent, err.Error()
	}
	text, err := jsonxml.Style{}.Marshal(xmltree.Fragment(message.Contents), op.Signature().Outputs, xmltree.Unmetered)
	if err != nil {
		return sent, err.Error()
	}
	return sent, string(text)
}

const (
	ab      = `<sequence><element name="a" type="x:string"/><element name="b" type="x:int" minOccurs="0"/></sequence>`
	either  = `<choice><element name="a" type="x:string"/><element name="b" type="x:string"/></choice>`
	derived = `<complexType name="Base">` + ab + `</complexType><complexType name="More"><complexContent><extension base="t:Base">
		<sequence><element name="c" type="t:More" minOccurs="0"/></sequence><attribute name="id" type="x:int"/></extension></complexContent></complexType>`
	numbers = `<complexType name="Numbers"><complexContent><restriction base="enc:Array"><attribute ref="enc:arrayType" w:arrayType="x:int[]"/></restriction></complexContent></complexType>`
)

func TestRequests(t *testing.T) {
	nested := sample{types: derived + wrapper("Op", `<sequence><element name="v" type="t:More"/></sequence>`)}
	base := sample{types: derived + wrapper("Op", `<sequence><element name="v" type="t:Base"/></sequence>`)}
	mixed := sample{types: wrapper("Op", `<sequence><element name="v"><complexType mixed="true"><sequence><element name="b" type="x:string" minOccurs="0"/></sequence></complexType></element></sequence>`)}
	holding := func(content string) sample {
		return sample{types: derived + wrapper("Op", `<sequence>`+wrapper("v", content)+`</sequence>`)}
	}
	rounds := holding(`<sequence maxOccurs="unbounded">` + ab + `</sequence>`)
	nillable := holding(`<sequence><element name="n" type="t:More" nillable="true" minOccurs="0"/></sequence>`)
	list := holding(`<attribute name="l"><simpleType><list itemType="x:string"/></simpleType></attribute>`)
	untyped := holding(`<sequence><element name="u"/></sequence>`)
	payment := holding(`<choice><element name="card" type="x:int" nillable="true"/><element name="iban" type="x:int" nillable="true"/></choice>`)
	branches := holding(`<sequence maxOccurs="9"><element name="n" type="x:int"/>` + either + `</sequence>`)
	optional := holding(`<sequence minOccurs="0"><element name="a" type="x:int" nillable="true"/><element name="b" type="x:int"/></sequence>`)
	patterned := func(base, pattern string) sample {
		facet := `<restriction base="x:` + base + `"><pattern value="` + pattern + `"/></restriction>`
		return sample{types: wrapper("Op", `<all><element name="a"><simpleType>`+facet+`</simpleType></element></all>`)}
	}
	loose := sample{style: "rpc", use: "encoded", types: `<complexType name="Loose"><all><element name="u"/></all></complexType>`, input: `<part name="v" type="t:Loose"/>`}
	grid := sample{style: "rpc", use: "encoded", types: strings.Replace(numbers, "[]", "[,]", 1), input: `<part name="a" type="t:Numbers"/>`}
	for name, c := range map[string]struct {
		sample
		query, want string
	}{
		"rounds as given":        {rounds, `v=<v><a>x</a><a>y</a><b>2</b><a>z</a></v>`, `<v><a>x</a><a>y</a><b>2</b><a>z</a></v>`},
		"rounds from lists":      {rounds, `v={"b":[1,2],"a":["x","y"]}`, `<v><a>x</a><b>1</b><a>y</a><b>2</b></v>`},
		"a shorter list":         {rounds, `v={"a":["x","y"],"b":[1]}`, `<v><a>x</a><b>1</b><a>y</a></v>`},
		"a null for a round":     {rounds, `v={"a":["x","y","z"],"b":[null,2,null]}`, `<v><a>x</a><a>y</a><b>2</b><a>z</a></v>`},
		"a choice in each round": {branches, `v={"n":[1,2],"a":[null,"y"],"b":["x",null]}`, `<v><n>1</n><b>x</b><n>2</n><a>y</a></v>`},
		"too many after a null":  {holding(ab), `v={"a":"x","b":[null,null,1]}`, "v.b is given more often"},
		"a null beside a branch": {payment, `v={"card":null,"iban":1}`, `<v><iban>1</iban></v>`},
		"a null as the branch":   {payment, `v={"iban":null}`, `<v><iban xsi:nil="true"/></v>`},
		"a group of only nulls":  {optional, `v={"a":null,"b":null}`, `<v/>`},
		"a null in a group":      {optional, `v={"a":null,"b":1}`, `<v><a xsi:nil="true"/><b>1</b></v>`},
		"zeros for a pattern":    {patterned("int", `\d{3}`), "a=007", `<a>007</a>`},
		"a digit for a pattern":  {patterned("boolean", "0|1"), "a=true", `<a>1</a>`},
		"a string as anyType":    {untyped, `v={"u":"7"}`, `<u xsi:type="xsd:string">7</u>`},
		"an encoded object": {loose, `v={"u":{"a":true,"b":[1],"c":[]}}`, `<u><a xsi:type="xsd:boolean">true</a>` +
			`<b xsi:type="enc:Array" enc:arrayType="xsd:anyType[1]"><item xsi:type="xsd:int">1</item></b><c xsi:type="enc:Array"`},
		"a map":                  {loose, `v={"u":{"item":[{"key":"k","value":1}]}}`, `<u><item><key xsi:type="xsd:string">k</key><value xsi:type="xsd:int">1<`},
		"a null":                 {nillable, `v={"n":null}`, `<v><n xsi:nil="true"/></v>`},
		"a null with attributes": {nillable, `v={"n":{"@xsi:nil":true,"@id":3}}`, `<n xsi:nil="true" id="3"/>`},
		"a list":                 {list, `v={"@l":["a","b"]}`, `<v l="a b"/>`},
		"a space in a list":      {list, `v={"@l":["a b"]}`, "each item of the input v.l must be one word"},
		"a number as anyType":    {untyped, `v={"u":3000000000}`, `<u xsi:type="xsd:long">3000000000</u>`},
		"a record as anyType":    {untyped, `v={"u":{"b":1,"a":"x","@xsi:type":"Base"}}`, `<u xsi:type="n1:Base"><a>x</a><b>1</b></u>`},
		"two dimensions":         {grid, `a=[[1,2]]`, `arrayType="xsd:int[1,2]"><item xsi:type="xsd:int">1</item><item`},
		"ragged rows":            {grid, `a=[[1,2],[3]]`, "must all be of one length"},
		"in the schema's order":  {sample{types: wrapper("Op", ab)}, "b=1&a=<", `<n1:Op><a>&lt;</a><b>1</b></n1:Op>`},
		"qualified":              {sample{form: "qualified", types: wrapper("Op", ab)}, "a=x", `<n1:Op><n1:a>x</n1:a></n1:Op>`},
		"ref":                    {sample{types: `<element name="r" type="x:int"/>` + wrapper("Op", `<sequence><element ref="t:r" maxOccurs="2"/></sequence>`)}, "r=1&r=2", `<n1:Op><n1:r>1</n1:r><n1:r>2</n1:r></n1:Op>`},
		"bare":                   {sample{types: `<element name="Op" type="x:string"/>`}, "Op=x", `<n1:Op>x</n1:Op>`},
		"base fields first":      {nested, `v={"c":{"a":"y"},"@id":3,"a":"x"}`, `<n1:Op><v id="3"><a>x</a><c><a>y</a></c></v></n1:Op>`},
		"a nested typo":          {nested, `v={"a":"x","cc":{}}`, "there is no input v.cc"},
		"a nested type":          {nested, `v={"a":"x","b":"many"}`, "v.b must be of type int"},
		"a subtype":              {base, `v={"@xsi:type":"More","a":"x","c":{"a":"y"}}`, `<v xsi:type="n1:More"><a>x</a><c><a>y</a></c></v>`},
		"not a subtype":          {nested, `v={"@xsi:type":"Base","a":"x"}`, "v cannot be of the type Base"},
		"mixed text":             {mixed, `v={"%23text":"a<"}`, `<v>a&lt;</v>`},
		"mixed content":          {mixed, `v=<v>a<b>c</b>d</v>`, `<v>a<b>c</b>d</v>`},
		"text among parts":       {nested, `v={"%23text":"x","a":"x"}`, "v must have parts, not text"},
		"a choice":               {sample{types: wrapper("Op", either)}, "b=x", `<n1:Op><b>x</b></n1:Op>`},
		"both of a choice":       {sample{types: wrapper("Op", either)}, "a=x&b=x", "the schema has a choice"},
		"none of a choice":       {sample{types: wrapper("Op", either)}, "", "needs one of a, b"},
		"nillable":               {sample{types: wrapper("Op", `<sequence><element name="a" type="x:int" nillable="true"/></sequence>`)}, "", `<a xsi:nil="true"/>`},
		"an enumeration": {
			sample{types: wrapper("Op", `<all><element name="a"><simpleType><restriction base="x:string"><enumeration value="on"/></restriction></simpleType></element></all>`)},
			"a=off", "must be one of on",
		},
		"a header": {
			sample{types: `<element name="Key" type="x:string"/>` + wrapper("Op", ab), input: `<part name="p" element="t:Op"/><part name="h" element="t:Key"/>`, header: `<soap:header message="t:In" part="h"/>`},
			"a=x&Key=k", `Header><n1:Key>k</n1:Key></`,
		},
		"a group":          {sample{types: `<group name="G">` + ab + `</group>` + wrapper("Op", `<group ref="t:G"/>`)}, "b=1&a=x", `<n1:Op><a>x</a><b>1</b></n1:Op>`},
		"any":              {sample{types: wrapper("Op", `<sequence><element name="a" type="x:string"/><any/></sequence>`)}, "more=y&a=x", `<n1:Op><a>x</a><more>y</more></n1:Op>`},
		"a misspelt input": {sample{types: wrapper("Op", `<all><element name="street" type="x:string" minOccurs="0"/></all>`)}, "stret=x", "did you mean street?"},
		"rpc/literal":      {sample{style: "rpc", input: `<part name="a" type="x:int"/>`}, "a=1", `:Op><a>1</a></`},
		"rpc/encoded":      {sample{style: "rpc", use: "encoded", types: numbers, input: `<part name="a" type="t:Numbers"/>`}, "a=1&a=2", `arrayType="xsd:int[2]"><item xsi:type="xsd:int">1</item>`},
	} {
		sent, result := c.call(t, c.query, "")
		if got := regexp.MustCompile(`\bns\d*:`).ReplaceAllString(cmp.Or(sent, result), "n1:"); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestReplies(t *testing.T) {
	wrapped := sample{
		types:  wrapper("Op", "") + wrapper("R", `<sequence><element name="code" type="x:string"/><element name="n" type="x:long" maxOccurs="unbounded"/></sequence>`),
		output: `<part name="p" element="t:R"/>`,
	}
	typed := replying(derived, `<choice><element name="v" type="t:Base"/><element name="u"/>
		<sequence><element name="d" type="x:int" default="5"/><element name="when" type="x:dateTime"/></sequence></choice>`)
	faulty := wrapped
	faulty.fault = `<fault name="f" message="t:Out"/>`
	attaching := replying("", `<choice xmlns:swa="`+schema.SwARef.Name.Namespace+`"><element name="text" type="x:string"/><element name="file" type="swa:swaRef"/></choice>`)
	encoded := func(arrayType string) sample {
		types := derived + strings.Replace(numbers, "x:int[]", arrayType, 1)
		return sample{style: "rpc", use: "encoded", types: types, input: " ", output: `<part name="result" type="t:Numbers"/>`}
	}
	rpc := encoded("x:int[]")
	for _, c := range []struct {
		sample
		reply, want string
	}{
		{wrapped, `<R><code>007</code><n>9007199254740993</n></R>`, `{"code":"007","n":[9007199254740993]}`},
		{wrapped, `<Other/>`, "not the reply that its WSDL describes"},
		{faulty, `<s:Fault><faultcode>s:Client</faultcode><faultstring>no</faultstring><detail><R><code>E7</code></R></detail></s:Fault>`, "no (R; code: E7)"},
		{wrapped, ``, "nothing in its Body"},
		{rpc, `<OpResponse><return href="#1"/></OpResponse><multiRef id="1"><i>4</i></multiRef>`, `{"result":[4]}`},
		{typed, `<R><v i:type="t:More" id="1"><a>1</a><c><a>2</a><b>3</b></c></v></R>`, `{"v":{"@xsi:type":"More","@id":1,"a":"1","c":{"a":"2","b":3}}}`},
		{typed, `<R><v i:type="t:Base"><a>1</a></v></R>`, `{"v":{"a":"1"}}`},
		{typed, `<R><u i:type="t:Base"><a>1</a><b>2</b></u></R>`, `{"u":{"@xsi:type":"Base","a":"1","b":2}}`},
		{typed, `<R><u enc:arrayType="x:int[1]"><n>1</n></u></R>`, `{"u":[1]}`},
		{typed, `<R><u i:type="Map"><item><key>k</key><value i:type="x:int">1</value></item></u></R>`, `{"u":{"item":[{"key":"k","value":1}]}}`},
		{encoded("t:Base[]"), `<r><result enc:arrayType="t:More[1]"><i id="1"/></result></r>`, `{"result":[{"@xsi:type":"More","@id":1}]}`},
		{encoded("x:int[,]"), `<r><result enc:arrayType="x:int[1,2]"><i>1</i><i>2</i></result></r>`, `{"result":[[1,2]]}`},
		{encoded("x:int[,]"), `<r><result enc:arrayType="x:int[,]"><i>1</i><i>2</i></result></r>`, `{"result":[1,2]}`},
		{attaching, `<R><text>cid:a</text></R>`, `{"text":"cid:a"}`},
		{attaching, `<R><file>cid:a</file></R>`, "it refers to cid:a, which it does not hold"},
		{typed, `<R><u i:type="enc:Array"/></R>`, `{"u":[]}`},
		{typed, `<R><d/><when>2027-01-31 09:30:00</when></R>`, `{"d":5,"when":"2027-01-31T09:30:00"}`},
		{typed, `<R><d i:nil="true"/><when>0000-00-00 00:00:00</when></R>`, `{"d":null,"when":null}`},
		{rpc, `<OpResponse><result enc:offset="[1]"><i>4</i></result></OpResponse>`, `{"result":[null,4]}`},
		// These are large enough to be skimmed.
		{wrapped, `<R>` + strings.Repeat(`<n>1</n>`, 40_000) + `<code>007</code></R>`, `{"code":"007","n":[1,1,`},
		{rpc, `<OpResponse><other>` + strings.Repeat(`<i>1</i>`, 40_000) + `</other><result><i>4</i></result></OpResponse>`, `{"result":[4],"other":`},
		{rpc, `<OpResponse><result enc:offset="[1]">` + strings.Repeat(`<i>1</i>`, 40_000) + `</result></OpResponse>`, `{"result":[null,1,`},
	} {
		if _, got := c.call(t, "", c.reply); !strings.Contains(got, c.want) {
			t.Errorf("%.200s:\n got %.200s\nwant %s", c.reply, got, c.want)
		}
	}
}

func TestWhichPortsGiveServices(t *testing.T) {
	plain := sample{types: wrapper("Op", "")}.text("http://one/")
	binding := regexp.MustCompile(`(?s)<binding .*</binding>`).FindString(plain)
	binding = strings.Replace(binding, `name="B"`, `name="B12" xmlns:soap="`+namespaceSOAP12+`"`, 1)
	both := strings.Replace(plain, `<service name="S">`, binding+`<service name="S"><port name="P12" binding="t:B12"><address xmlns="`+namespaceSOAP12+`" location="http://two/"/></port>`, 1)
	for text, want := range map[string]string{
		both: "[http://one/]",
		regexp.MustCompile(`<service .*</service>`).ReplaceAllString(plain, ""): "[]",
	} {
		if got := fmt.Sprint(mustRead(t, text).Addresses()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsLeftOutGetsAWarning(t *testing.T) {
	plain := sample{types: wrapper("Op", "")}.text("http://h/")
	for text, want := range map[string]string{
		strings.Replace(plain, `<soap:binding `, `<soap:binding transport="urn:jms" `, 1): "the port P is left out, because its transport urn:jms is not HTTP",
		strings.Replace(plain, `<input message="t:In"/>`, "", 1):                          "Op is left out, because it has no input",
	} {
		description, err := Read("s", source.Document{Location: "s.wsdl", Data: []byte(text)}, noImports)
		if got := fmt.Sprint(description.Warnings); !strings.Contains(got, want) || len(description.operations) > 0 {
			t.Errorf("got %s, %v and %d operations, want %s", got, err, len(description.operations), want)
		}
	}
}

func TestAFlawLeavesOutOnlyItsOperation(t *testing.T) {
	const other = `<operation name="Other"><input message="t:Out"/></operation>`
	for flawed, want := range map[sample]string{
		{types: wrapper("Op", `<sequence><element name="a" type="t:Gone"/></sequence>`)}: "the type t:Gone is not declared",
		{}: "the element t:Op is not declared",
		{types: wrapper("Op", ""), fault: `<fault name="f" message="t:Gone"/>`}: `the message "t:Gone" is not defined`,
	} {
		text := strings.NewReplacer("</portType>", other+"</portType>", "</binding>", other+"</binding>").Replace(flawed.text("http://h/"))
		description := mustRead(t, text)
		if got := fmt.Sprint(description.Warnings); !strings.Contains(got, "Op is left out, because "+want) || description.Len() != 1 {
			t.Errorf("got %s and %d operations, want %s", got, description.Len(), want)
		}
	}
}

func TestAPlaceholderForAnAddressFailsOnlyTheCall(t *testing.T) {
	for _, address := range []string{"REPLACE_WITH_ACTUAL_URL", "", "${host}/soap", "http://{server}:{port}/soap"} {
		description := mustRead(t, sample{types: wrapper("Op", "")}.text(address))
		op := description.Bind(backend.NewClient(service.Environment{}, description.Addresses()))[0]
		_, err := guard.Standalone(op).Call(t.Context(), service.Request(nil))
		if len(description.Warnings) != 1 || err == nil || !strings.Contains(err.Error(), "only a placeholder") {
			t.Errorf("%s: got %v and %v", address, description.Warnings, err)
		}
	}
}

var unusable = map[string]string{
	sample{types: `<element name="Op" type="t:Absent"/>`}.text("http://h/"):        "s.wsdl:4:1: ",
	sample{types: `<import schemaLocation="gone.xsd"/>`}.text("http://h/"):         "s.wsdl:4:1: the import gone.xsd cannot be read",
	strings.Replace(sample{}.text("http://h/"), `binding="t:B"`, `binding="C"`, 1): `the binding "C" is not defined`,
	`<description/>`: "s.wsdl:1:1: description is WSDL 2.0",
}

func TestAnUnusableWSDLNamesItsLine(t *testing.T) {
	for text, want := range unusable {
		if _, err := Read("s", source.Document{Location: "s.wsdl", Data: []byte(text)}, noImports); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range unusable {
		f.Add(text)
	}
	f.Add(sample{types: derived + wrapper("Op", either)}.text("http://h/"))
	f.Add(sample{style: "rpc", use: "encoded", types: numbers, input: `<part name="a" type="t:Numbers"/>`}.text("http://h/"))
	f.Fuzz(func(t *testing.T, text string) {
		description, err := Read("s", source.Document{Location: "s.wsdl", Data: []byte(text)}, noImports)
		if err != nil {
			return
		}
		if served, found := description.Contract().Document("wsdl", &url.URL{Scheme: "http", Host: "h"}); found {
			if _, err := xmltree.Parse(served, "", xmltree.Limits{}); err != nil {
				t.Errorf("%v: %s", err, served)
			}
		}
		for _, op := range description.operations {
			w := &writer{Builder: xmltree.NewBuilder(xmltree.Unmetered), ctx: t.Context(), set: op.set, parts: new(soap.Package)}
			_, _ = op.body(w, nil, xmltree.Unmetered) // it may refuse, but not panic
			if _, err := Publish([]Operation{{Name: "Op", Signature: op.signature, Origin: &Origin{op: op}}}, "urn:t", "http://h/"); err != nil {
				t.Error(err)
			}
		}
	})
}
