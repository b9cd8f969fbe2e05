package testenv

import (
	"bytes"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// visitor keeps cookies, and sends every request to the backends, whatever host it names.
type visitor struct {
	*Backends
	t      *testing.T
	client *http.Client
}

func newVisitor(t *testing.T) *visitor {
	backends := Start()
	t.Cleanup(backends.Close)
	jar, _ := cookiejar.New(nil) // it never fails
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: backends.Address()})}
	return &visitor{Backends: backends, t: t, client: &http.Client{Jar: jar, Transport: transport}}
}

// want gets a page, or posts the body if there is one. The reply must have the status and contain the text.
func (v *visitor) want(target, body string, status int, text string) string {
	v.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, "http://"+target, strings.NewReader(body))
	if err != nil {
		v.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // the SOAP services take any
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !bytes.Contains(reply, []byte(text)) {
		v.t.Fatalf("%s: got %s %q, %v; want %d with %q", target, response.Status, reply, err, status, text)
	}
	return string(reply)
}

func message(header, body string) string {
	return `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">` + header + "<s:Body>" + body + "</s:Body></s:Envelope>"
}

func TestCompanyAnswersAndFaults(t *testing.T) {
	v := newVisitor(t)
	query := message("", `<q xmlns="urn:x"><SQL>SELECT * FROM Inventory WHERE Product = 'CD'</SQL></q>`)
	v.want("company.example/hk", query, 200, `<m:qResponse xmlns:m="urn:x"><Modelname>CD</Modelname><Quantity>60</Quantity>`)
	v.want("company.example/us", strings.Replace(query, "CD", "LP", 1), 500, "<faultstring>no such product: LP</faultstring>")
	v.want("company.example/us", "<broken", 500, "<faultcode>s:Client</faultcode>")
	v.want("company.example/weather", message("", "<f><city>London</city><days>2</days></f>"), 200, "<high>14</high><high>15</high></m:")
	v.want("company.example/mail", message("", "<send><To>a@b.example</To></send>"), 200, "<sent>true</sent>")
	if mail := v.Company.Mail(); !slices.Equal(mail, []string{"a@b.example"}) {
		t.Errorf("the mail went to %q", mail)
	}
}

func TestGeoFindsPlacesByDistance(t *testing.T) {
	v := newVisitor(t)
	v.want("terra.example/terra", "", 200, "GetPlaceList")
	near := message("", `<GetPlacesWithin xmlns="urn:example:geo"><state>GA</state><distance>3</distance></GetPlacesWithin>`)
	v.want("geo.example/geo", near, 200, "Brook</ToPlace><ToState>GA</ToState><Distance>3</Distance></PlaceDistance></Get")
	v.want("geo.example/geo", strings.Replace(near, ">GA<", ">WY<", 1), 200, "<GetPlacesWithinResult></GetPlacesWithinResult>")
	v.want("terra.example/terra", near, 500, "there is no operation GetPlacesWithin in urn:example:geo")
	if calls := v.Geo.Calls.Load(); calls != 2 {
		t.Errorf("it counted %d calls", calls)
	}
}

func TestHandlersAddToTheHeader(t *testing.T) {
	v := newVisitor(t)
	const (
		order = "<order><product>CD</product><quantity>2</quantity><priority>low</priority></order>"
		token = "<s:Header><token>letmein</token>"
		user  = `<user xmlns="urn:example:orders">buyer</user>`
		stamp = `<checked xmlns="urn:example:orders">true</checked>`
	)
	v.want("handlers.example/authenticate", message(token+"</s:Header>", order), 200, message(token+user+"</s:Header>", order))
	v.want("handlers.example/authenticate", message("", order), 500, "the token is wrong")
	v.want("handlers.example/stamp", message("<s:Header/>", order), 200, message("<s:Header>"+stamp+"</s:Header>", order))
	v.want("handlers.example/stamp", message("", order), 204, "")
	v.want("handlers.example/validate", message("<s:Header/>", order), 204, "")
	v.want("orders.example/", message("", order), 200, "<number>5001</number>")
	if placed := v.Orders.Placed(); !slices.Equal(placed, []string{"CD low"}) {
		t.Errorf("the orders are %q", placed)
	}
}

func TestRentalRunsOutOfCarsAndMissesOneDeparture(t *testing.T) {
	v := newVisitor(t)
	find := message("", "<FindAvailable><park>l2</park></FindAvailable>")
	v.want("rental.example/CIS", find, 200, "<car>v2</car>")
	v.want("rental.example/CIS", find, 500, "no car is available at l2")
	v.want("rental.example/CSS", message("", "<MissNext/>"), 200, "MissNextResponse")
	v.want("rental.example/CSS", message("", "<Depart/>"), 500, "no car was seen to leave")
	v.want("rental.example/CSS", message("", "<Depart/>"), 200, "DepartResponse")
	v.want("rental.example/UIS", message("", "<CarHire/>"), 200, "CarHireResponse")
	v.want("rental.example/UIS", message("", "<Depart/>"), 500, "there is no operation UIS.Depart")
}

func TestShopPagesThroughOrdersAfterALogin(t *testing.T) {
	v := newVisitor(t)
	v.want("shop.example/orders", "", 200, "Your session has expired")
	v.want("shop.example/login", "realm=trade&uid=buyer&pwd=letmein", 200, "Signed in")
	form := v.want("shop.example/orders", "", 200, "Order search")
	state := regexp.MustCompile(`NAME=state VALUE=(\w+)`).FindStringSubmatch(form)[1]

	nextLink := regexp.MustCompile(`HREF="(orders\?[^"]+)"`)
	page := v.want("shop.example/orders", "cust=Caf%E9+M%FCller&state="+state, 200, "\x801,250.00") // a euro sign
	for _, number := range []string{"1007", "1012"} {
		link := html.UnescapeString(nextLink.FindStringSubmatch(page)[1])
		page = v.want("shop.example/"+link, "", 200, number)
	}
	if nextLink.MatchString(page) {
		t.Error("the last page links to another")
	}

	v.Shop.ExpireSessions()
	v.want("shop.example/orders", "", 200, "Your session has expired")
	v.Shop.Down.Store(true)
	v.want("shop.example/prices", "", 503, "Down for maintenance")
	v.want("mirror.example/p/Tape", "", 200, "1.204,00 $")
}

func TestCollectorGivesATraceWithItsServerSpan(t *testing.T) {
	traces := make(chan []Span, 1)
	c := StartCollector(func(spans []Span) { traces <- spans })
	defer c.Close()
	export := func(span *otlp.Span) {
		scopes := []*otlp.ScopeSpans{{Spans: []*otlp.Span{span}}}
		data, err := proto.Marshal(&otlp.TracesData{ResourceSpans: []*otlp.ResourceSpans{{ScopeSpans: scopes}}})
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.Post(c.Environment()["OTEL_EXPORTER_OTLP_ENDPOINT"], "", bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}

	export(&otlp.Span{TraceId: []byte{1}, SpanId: []byte{3}, ParentSpanId: []byte{2}, Name: "call"})
	if spans := c.Await(t.Context(), "01", "02"); len(spans) != 1 || spans[0].ID != "03" || len(traces) != 0 {
		t.Fatalf("got %+v, and %d traces", spans, len(traces))
	}
	export(&otlp.Span{TraceId: []byte{1}, SpanId: []byte{2}, Name: "request", Kind: otlp.Span_SPAN_KIND_SERVER})
	if spans := <-traces; len(spans) != 2 || !spans[1].IsServer || c.Named("call") != nil {
		t.Errorf("got %+v, and it still has %+v", spans, c.Named("call"))
	}
}
