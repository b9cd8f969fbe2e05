package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/testenv"
)

// startExample runs Caddyfile.example as the demo does, with some more definitions.
func startExample(t *testing.T, more files) (*gateway, *testenv.Backends) {
	t.Helper()
	t.Chdir("..")
	return startExampleWith(t, more, "")
}

// startExampleWith adds to the weft option and the routes too. It must run in the project's root.
func startExampleWith(t testing.TB, more files, options string, routes ...string) (*gateway, *testenv.Backends) {
	t.Helper()
	backends, port := testenv.Start(), freePort(t)
	t.Cleanup(backends.Close)
	t.Setenv("WEFT_BACKENDS", backends.Address())
	t.Setenv("WEFT_PORT", port)
	t.Setenv("WEFT_STORE", t.TempDir())
	g := &gateway{t, "http://127.0.0.1:" + port, t.TempDir()}
	g.write("README", "")
	for name, content := range more {
		g.write(name, content)
	}
	caddyfile := strings.Replace(read(t, "Caddyfile.example"), "services ./examples", options+"\nservices "+g.dir+"/services ./examples", 1)
	caddyfile = strings.Replace(caddyfile, "weft /inventory", strings.Join(append(routes, "weft /inventory"), "\n"), 1)
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	return g, backends
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestInventoryMailsOnlyWhenStockIsLow(t *testing.T) {
	g, backends := startExample(t, nil)
	g.get("/inventory?product=DVD").has(http.StatusOK, "<Quantity>400</Quantity>", "<Quantity>250</Quantity>")
	g.get("/inventory?product=CD").has(http.StatusOK, "<result><Modelname>CD</Modelname><Quantity>60</Quantity>")
	if mail := backends.Company.Mail(); !slices.Equal(mail, []string{"stock@hk.company.example", "stock@us.company.example"}) {
		t.Error(mail)
	}
	g.get("/inventory?product=x'+OR+'1'='1").has(http.StatusBadGateway, "no such product: x' OR '1'='1")
}

func TestTranslation(t *testing.T) {
	g, _ := startExample(t, nil)
	const both = `<deal xml:lang="zh"><p>合同</p></deal><deal xml:lang="es"><p>contrato</p></deal>`
	g.post("/api/translate", "text/xml", "<deal><p>contract</p></deal>").is("<translations>" + both + "</translations>")
	g.post("/api/", "text/xml", envelope(soap11, "<translate><text><deal><p>contract</p></deal></text></translate>")).has(http.StatusOK, both)
}

func TestLegacyApplication(t *testing.T) {
	g, backends := startExample(t, nil)
	const orders = `{"order":[{"number":1001,"placed":"2025-11-03","total":1250.00},{"number":1002,"placed":"2025-11-17","total":80.50},` +
		`{"number":1007,"placed":"2025-12-01","total":null},{"number":1011,"placed":"2025-12-15","total":9.99},{"number":1012,"placed":"2025-12-16","total":430.00}]}`
	for logins := int64(1); logins <= 2; logins++ {
		var clients sync.WaitGroup
		for range 8 {
			clients.Go(func() { g.get("/orders?customer=Caf%C3%A9+M%C3%BCller").is(orders) })
		}
		if clients.Wait(); backends.Shop.Logins.Load() != logins {
			t.Errorf("%d logins, want %d", backends.Shop.Logins.Load(), logins)
		}
		backends.Shop.ExpireSessions()
	}
	g.get("/orders?customer=Newcomer").is(`{"order":[]}`)
	g.get("/orders?customer=Nobody").has(http.StatusBadGateway, "No customer is called Nobody")
}

func TestQuoteMovesToTheMirror(t *testing.T) {
	g, backends := startExample(t, nil)
	for _, degraded := range []string{"", "main.quote"} {
		r := g.get("/part/Tape", acceptJSON).is(`{"price":1204.00,"vendor":"Reel Deal"}`)
		if got := r.header.Get("Weft-Degraded"); got != degraded {
			t.Errorf("Weft-Degraded is %q, want %q", got, degraded)
		}
		backends.Shop.Down.Store(true)
	}
}

func TestUnsafeServicesFailOverOnlyIfNothingWasSent(t *testing.T) {
	site := func(template, url string) string {
		return `<WIDL TEMPLATE="` + template + `"><SERVICE NAME="order" METHOD="Post" URL="` + url + `" OUTPUT="o"/><OUTPUT NAME="o"><VARIABLE NAME="v" REF="p"/></OUTPUT></WIDL>`
	}
	closed := "127.0.0.1:" + freePort(t)
	s := setup{
		files:   files{},
		pages:   pages{"/bad": answers(http.StatusInternalServerError, "text/html", ""), "/good": answers(http.StatusOK, "text/html", "<p>done")},
		options: "upstream closed.test {\nto " + closed + "\nlb_policy least_conn\n}\nupstream alias.test {\nto " + closed + "\n}\nservice declared.* {\nsafe\n}",
	}
	for template, url := range map[string]string{"sent": "backend.test/bad", "declared": "backend.test/bad", "direct": closed, "proxied": "closed.test", "alias": "alias.test"} {
		s.files[template+"1.widl"], s.files[template+"2.widl"] = site(template, "http://"+url), site(template, "http://backend.test/good")
	}
	g := s.start(t)
	g.get("/sent.order").has(http.StatusBadGateway, "sent1.order")
	for _, template := range []string{"declared", "direct", "proxied", "alias"} {
		g.get("/" + template + ".order").is("<result><v>done</v></result>")
	}
}

func TestADeclinedPurchaseLeavesNoReservation(t *testing.T) {
	g, backends := startExample(t, nil)
	const form = "application/x-www-form-urlencoded"
	g.post("/purchases", form, "product=Tape&quantity=3&card=4111111111111111").has(http.StatusCreated, `{"charged":3.30}`)
	g.post("/purchases", form, "product=Tape&quantity=3&card=4000000000000002").has(http.StatusPaymentRequired, `"data":{"reason":"INSUFFICIENT_FUNDS"}`)
	if left := backends.Checkout.Reservations(); !slices.Equal(left, []int{1}) {
		t.Errorf("the reservations are %v", left)
	}
}
