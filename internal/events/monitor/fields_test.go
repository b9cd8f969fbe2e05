package monitor

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

var loginSignature = service.Signature{
	Name: "login",
	Inputs: []service.Field{
		{Name: "user", Type: service.String},
		{Name: "password", Type: service.String, Secret: true},
		{Name: "tries", Type: service.Int, Optional: true},
		{Name: "tags", Type: service.String, Optional: true, Repeated: true},
	},
	Outputs: []service.Field{
		{Name: "user", Type: service.String},
		{Name: "admin", Type: service.Boolean},
		{Name: "address", Fields: []service.Field{{Name: "town", Type: service.String}}},
	},
}

// loginReader is that of a call of login, whose route fixes tenant and whose own param is apiKey.
// Another service has the secret input token.
func loginReader(t *testing.T, nesting int) *fieldReader {
	ctx := beginRequest(t, request.State{Params: map[string]string{"tenant": "t1"}, Nesting: nesting})
	return &fieldReader{
		state:       request.From(ctx),
		signature:   loginSignature,
		fixed:       map[string]string{"apiKey": "k1"},
		secretNames: map[string]bool{"password": true, "token": true},
	}
}

func requestOf(t *testing.T, query string) service.Message {
	t.Helper()
	values, err := url.ParseQuery(query)
	must(t, err)
	return service.Request(values)
}

func contentsOf(t *testing.T, xml string) service.Contents {
	t.Helper()
	parsed, err := xmltree.ParseString(`<c xmlns:xsi="`+xmltree.NamespaceXSI+`">`+xml+"</c>", xmltree.Limits{})
	must(t, err)
	return service.Contents(xmltree.Inside(parsed.Root))
}

// describeFields writes "name=text" for each field, sorted.
func describeFields(fields []event.Field) string {
	var pairs []string
	for _, f := range fields {
		pairs = append(pairs, f.Name+"="+f.Text)
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

func TestFieldsOfARequest(t *testing.T) {
	longest := strings.Repeat("x", maxFieldSize-len("user")-1)
	for name, c := range map[string]struct {
		query, want, withheld string
		nesting               int
	}{
		"in normal form":                {query: "user=ann&tries=007&note=hi", want: "note=hi tries=7 user=ann"},
		"lists":                         {query: "tags=a&n=1&n=2", want: `n=["1","2"] tags=["a"]`},
		"a blank is no number":          {query: "user=&tries=", want: "user="},
		"a secret input":                {query: "user=ann&password=hunter2", want: "user=ann"},
		"a secret in other letter case": {query: "user=ann&PassWord=hunter2", want: "user=ann"},
		"another service's secret":      {query: "Token=abcdef&note=is+abcdef", withheld: "note"},
		"params":                        {query: "user=ann&apiKey=a&APIKEY=b&tenant=c&Tenant=d", want: "user=ann"},
		"params in a nested call":       {query: "apiKey=a&tenant=c", nesting: 1, want: "tenant=c"},
		"a value that holds a secret":   {query: "password=hunter2&note=my+hunter2!", withheld: "note"},
		"a secret that is given openly": {query: "user=hunter2&password=hunter2", want: "user=hunter2"},
		"the same, by another service":  {query: "user=hunter2&password=hunter2", nesting: 1, withheld: "user"},
		"the longest value":             {query: "user=" + longest, want: "user=" + longest},
		"a byte more":                   {query: "user=x" + longest, withheld: "user"},
	} {
		got := loginReader(t, c.nesting).ofRequest(requestOf(t, c.query))
		wantEqual(t, name, describeFields(got.fields), c.want)
		wantEqual(t, name+", withheld", strings.Join(got.withheld, " "), c.withheld)
	}
}

func TestAnInputThatIsLeftOutHasItsDefault(t *testing.T) {
	r := loginReader(t, 0)
	r.signature.Inputs = []service.Field{{Name: "size", Type: service.Int, Optional: true, Default: "10"}}
	wantEqual(t, "left out", describeFields(r.ofRequest(requestOf(t, "")).fields), "size=10")
	wantEqual(t, "given", describeFields(r.ofRequest(requestOf(t, "size=3")).fields), "size=3")
}

func TestUndeclaredInputsCannotCrowdOutDeclaredOnes(t *testing.T) {
	for name, c := range map[string]struct{ valueSize, wantFields int }{
		"by their number": {valueSize: 1, wantFields: 64},
		"by their size":   {valueSize: 1000, wantFields: 17},
	} {
		values := url.Values{"user": {"ann"}}
		for i := range 100 {
			values.Set(fmt.Sprintf("a%02d", i), strings.Repeat("x", c.valueSize))
		}
		got := loginReader(t, 0).ofRequest(service.Request(values))
		wantEqual(t, name, len(got.fields), c.wantFields)
		wantEqual(t, name, got.fields[0], event.Field{Name: "user", Text: "ann"})
	}
}

func TestFieldsOfAReply(t *testing.T) {
	tooLong := strings.Repeat("x", maxFieldSize)
	for name, c := range map[string]struct{ query, reply, want string }{
		"inputs and outputs":  {query: "tries=2", reply: "<admin>1</admin><n>x</n>", want: "admin=true n=x outcome=ok tries=2"},
		"an output wins":      {query: "user=ann", reply: "<user>Ann</user>", want: "outcome=ok user=Ann"},
		"an input stays":      {query: "user=ann", want: "outcome=ok user=ann"},
		"a supplied output":   {query: "admin=true", want: "outcome=ok"},
		"a supplied outcome":  {query: "outcome=a", reply: "<outcome>b</outcome>", want: "outcome=ok"},
		"a withheld output":   {query: "n=mine", reply: "<n>" + tooLong + "</n>", want: "outcome=ok"},
		"an echoed secret":    {query: "password=hunter2", reply: "<user>hunter2</user>", want: "outcome=ok"},
		"named like a secret": {reply: "<PASSWORD>new</PASSWORD><tenant>t</tenant>", want: "outcome=ok"},
		"not scalars":         {reply: `<a><b>1</b></a><n>1</n><n>2</n><address/><z xsi:nil="true"/>`, want: "outcome=ok"},
	} {
		r := loginReader(t, 0)
		given := r.ofRequest(requestOf(t, c.query))
		got := r.ofReply(given, contentsOf(t, c.reply), "ok")
		wantEqual(t, name, describeFields(got.fields), c.want)
	}
}

func TestFieldsOfAnAssignment(t *testing.T) {
	r := loginReader(t, 0)
	given := r.ofRequest(requestOf(t, "user=ann&password=hunter2&value=forged"))
	for _, c := range []struct{ variable, value, want string }{
		{variable: "total", value: "5", want: "total=5 user=ann value=5"},
		{variable: "value", value: "5", want: "user=ann value=5"},
		{variable: "user", value: "bob", want: "user=bob value=bob"},
		{variable: "Password", value: "another", want: "user=ann"},
		{variable: "header", value: "Bearer hunter2", want: "user=ann"},
	} {
		wantEqual(t, c.variable, describeFields(r.ofAssignment(given, c.variable, c.value).fields), c.want)
	}
}
