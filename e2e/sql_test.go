package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

const acceptCSV = "Accept: text/csv"

func sqlPath(sql string) string { return "/sql?sql=" + url.QueryEscape(sql) }

func TestTheAtlantaQuery(t *testing.T) {
	g, backends := startExample(t, nil)
	r := g.get("/atlanta", acceptCSV).has(http.StatusOK, "City,TypeId\nAshby,1\nAshby,2\n")
	if rows, calls := strings.Count(r.body, "\n"), backends.Geo.Calls.Load(); rows != 360 || calls != 302 {
		t.Errorf("%d rows from %d calls", rows, calls)
	}
}

func TestQueriesReachOnlyTheirViews(t *testing.T) {
	g, _ := startExample(t, nil)
	g.get(sqlPath("select count(*) as n from near, shop.prices where state = 'GA' and within = 3 and name = 'CD'"), acceptJSON).is(`{"row":[{"n":2}]}`)
	g.get(sqlPath("select '=1+1' as a, -1 as b"), acceptCSV).is("a,b\n'=1+1,-1")
	g.get(sqlPath("select * from weather")).has(http.StatusBadRequest, "weather")
	g.get(sqlPath("select * from near")).has(http.StatusBadRequest, "state", "within")
	g.get(sqlPath("select 1; select 2")).has(http.StatusBadRequest, "one statement")
	g.get("/api/query?sql=select+1").has(http.StatusNotFound)
}

func TestRowsStreamAndAFailureShows(t *testing.T) {
	release := make(chan struct{})
	g := setup{
		files: files{
			"n.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/n"><w:param name="n" select="string(/data/*)"/></w:call>`, `<w:input name="n"/>`, `<w:output name="v"/>`),
			"all.sql": "select v from n where n in ('1', '2')",
		},
		pages: pages{"/n": func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("n") == "2" {
				await(t, "the first row is read", release)
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			answersXML("<v>first</v>")(w, r)
		}},
		routes: "weft all {\nformat ndjson\n}",
	}.start(t)
	response, err := http.Get(g.url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body := bufio.NewReader(response.Body)
	first, _ := body.ReadString('\n')
	close(release)
	if rest, err := io.ReadAll(body); first != `{"v":"first"}`+"\n" || !strings.HasPrefix(string(rest), `{"#fault":`) || err == nil {
		t.Errorf("%s%s\nended with %v", first, rest, err)
	}
}

func TestAnyServiceGivesTheRowsOfItsView(t *testing.T) {
	g := setup{files: files{"messages.wsipl": oneTask(`<w:compose><total>2</total><message><to>a</to></message><message><to>b</to></message></w:compose>`,
		"", `<w:output name="total"/><w:output name="message" repeated="true"><w:output name="to"/></w:output>`)}, routes: "weft messages"}.start(t)
	g.get("/", acceptCSV).is("total,to\n2,a\n2,b")
}

func TestNestedInputsAsColumnsAndAsXML(t *testing.T) {
	description := regexp.MustCompile(`<xs:element name="n"[^>]*>`).ReplaceAllString(strings.Replace(read(t, "testdata/total.wsdl"), "php.test", "backend.test", 1),
		`<xs:element name="range"><xs:complexType><xs:sequence><xs:element name="low" type="xs:int"/><xs:element name="high" type="xs:int"/></xs:sequence></xs:complexType></xs:element>`)
	g := setup{
		files: files{"total.wsdl": description, "q.sql": "select total from GetTotal where high = 2 and low = 4"},
		pages: pages{"/doc": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			digits := regexp.MustCompile(`(?s)<.*?>|\s`).ReplaceAllString(string(body), "")
			answersXML(envelope(soap11, "<GetTotalResponse><total>"+digits+"</total></GetTotalResponse>"))(w, r)
		}},
		routes: "weft q total.*",
	}.start(t)
	g.get("/q", acceptJSON).is(`{"row":[{"total":42}]}`)
	g.post("/GetTotal", "text/xml", "<GetTotal><range><high>1</high><low>3</low></range></GetTotal>", acceptJSON).is(`{"total":31}`)
}

func TestARefusedCallIsRepeatedIfItsWaitFits(t *testing.T) {
	var calls atomic.Int32
	g := setup{
		files: files{
			"n.wsipl": oneTask(`<w:call style="HTTP" url="http://backend.test/n"><w:param name="wait" select="string(/data/*)"/></w:call>`, `<w:input name="wait"/>`, `<w:output name="v"/>`),
			"q.sql":   "select v from n where wait = :wait",
		},
		pages: pages{"/n": func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1) < 4 {
				w.Header().Set("Retry-After", r.FormValue("wait"))
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			answersXML("<v>late</v>")(w, r)
		}},
		routes: "metrics /metrics\nweft /q q",
	}.start(t)
	g.get("/q?wait=Fri,+01+Jan+2100+00:00:00+GMT").has(http.StatusBadGateway, "429")
	g.get("/q?wait=3600").has(http.StatusBadGateway, "429")
	g.get("/q?wait=0", acceptCSV).is("v\nlate")
	g.get("/metrics").has(http.StatusOK, `caddy_weft_fanout_window{origin="http://backend.test`, "caddy_weft_fanout_in_flight")
}

func TestBrokenQueriesAndRoutesDoNotLoad(t *testing.T) {
	for want, s := range map[string]setup{
		"a.sql:2:":               {files: files{"a.sql": "select 1\nfrom absent"}},
		"reads itself":           {files: files{"a.sql": "select * from b", "b.sql": "select * from a"}},
		"weft.query needs views": {routes: "weft weft.query"},
		"caddy weft import":      {files: files{"a.wsdl": `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/"><import location="http://h/b?wsdl"/><service/></definitions>`}},
	} {
		_, caddyfile := s.prepare(t)
		if err := load(t, caddyfile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMediatorSessions(t *testing.T) {
	g, _ := startExample(t, nil)
	begin := func() string {
		return "session=" + regexp.MustCompile(`[A-Z2-7]{26}`).FindString(g.get("/wsmed/INIT").body)
	}
	mine, other := begin(), begin()
	const states = "&sql=select+count(*)+as+n+from+GetAllStates"
	g.get("/wsmed/IMPORTWSDL?url=http://geo.example/geo&"+mine).has(http.StatusOK, "<view>geo.GetAllStates</view>")
	g.get("/wsmed/IMPORTWSDL?url=http://shop.example/&"+mine).has(http.StatusBadGateway, "allow")
	g.get("/wsmed/TABLEINFO?view=GetAllStates&"+mine).has(http.StatusOK, "<name>Rank</name><type>int</type><direction>out</direction>")
	g.get("/wsmed/QUERY?"+mine+states, acceptJSON).is(`{"row":[{"n":51}]}`)
	g.get("/wsmed/QUERY?"+other+states).has(http.StatusBadRequest, "GetAllStates")
	g.get("/wsmed/EXIT_S?" + mine).has(http.StatusOK)
	g.get("/wsmed/QUERY?"+mine+states).has(http.StatusBadRequest, "unknown or has expired")
}

func TestMediatorSendsASessionsOwnCredentials(t *testing.T) {
	description := strings.Replace(read(t, "testdata/total.wsdl"), "php.test", "backend.test", 1)
	g := setup{
		files: files{"one.sql": "select 1 as n"},
		pages: pages{
			"/total":  answersXML(description),
			"/astray": answersXML(read(t, "testdata/total.wsdl")),
			"/doc": func(w http.ResponseWriter, r *http.Request) {
				_, password, _ := r.BasicAuth()
				answersXML(envelope(soap11, "<GetTotalResponse><total>0"+password+"</total></GetTotalResponse>"))(w, r)
			},
		},
		options: "allow http://backend.test", routes: "weft weft.wsmed {\nviews one\n}",
	}.start(t)
	for _, password := range []string{"7", "0"} {
		session := "?session=" + regexp.MustCompile(`[A-Z2-7]{26}`).FindString(g.get("/INIT").body)
		g.get("/IMPORTWSDL"+session+"&url=http://backend.test/astray").has(http.StatusBadGateway, "allow")
		g.get("/IMPORTWSDL" + session + "&url=http://backend.test/total").has(http.StatusOK)
		if password != "0" {
			g.get("/AUTHENTICATION" + session + "&name=total&user=u&password=" + password).has(http.StatusOK)
		}
		g.get("/QUERY"+session+"&sql=select+total+from+GetTotal+where+n=1", acceptCSV).is("total\n" + password)
	}
}
