package e2e

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const postCall = `<w:call style="HTTP" method="POST" url="http://backend.test/"/>`

func TestOnlySafeServicesAreRetriedOrCached(t *testing.T) {
	var calls atomic.Int64
	g := setup{
		files: files{
			"get.wsipl": oneTask(getCall("/")), "post.wsipl": oneTask(postCall), "declared.wsipl": oneTask(postCall),
			"a-caller.wsipl": oneTask(`<w:call service="b-caller"/>`), "b-caller.wsipl": oneTask(`<w:call service="post"/>`),
		},
		pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
			answers([]int{200, 503, 503}[calls.Add(1)%3], "text/plain", "ok")(w, r)
		}},
		options: "service * {\nretries 2\ncache 1h\n}\nservice declared {\nsafe\n}",
		routes:  "route {\nmetrics /metrics\nweft /* *\n}",
	}.start(t)
	for service, want := range map[string][2]int64{"get": {200, 3}, "declared": {200, 3}, "post": {502, 2}, "a-caller": {502, 2}} {
		calls.Store(0)
		g.get("/" + service).has(int(want[0]))
		if g.get("/" + service).has(int(want[0])); calls.Load() != want[1] {
			t.Errorf("%s: two requests made %d calls, want %d", service, calls.Load(), want[1])
		}
	}
	calls.Store(2)
	if g.get("/get?other=input").has(200); calls.Load() != 3 {
		t.Error("other inputs were answered from the cache")
	}
	g.get("/metrics").has(200, `caddy_weft_calls_total{service="get",status="200"} 3`, `caddy_weft_cache_total{result="hit",service="get"} 1`,
		`caddy_weft_call_duration_seconds_count{service="post"} 4`)
}

func TestBreakerOpensOnBackendFailuresAlone(t *testing.T) {
	var calls atomic.Int64
	g := setup{
		files:   files{"s.wsipl": oneTask(getCall("/"), `<w:input name="n"/>`)},
		pages:   pages{"/": func(w http.ResponseWriter, _ *http.Request) { calls.Add(1); w.WriteHeader(http.StatusBadGateway) }},
		options: "service s {\nbreaker 2 1h\n}",
	}.start(t)
	for _, step := range []struct {
		query  string
		status int
	}{{"", 400}, {"", 400}, {"n=1", 502}, {"", 400}, {"n=1", 502}, {"n=1", 503}} {
		g.get("/s?" + step.query).has(step.status)
	}
	if calls.Load() != 2 {
		t.Error(calls.Load(), "calls")
	}
}

func showsAuthorization(w http.ResponseWriter, r *http.Request) {
	answers(http.StatusOK, "text/plain", "["+r.Header.Get("Authorization")+"]")(w, r)
}

func TestCredentialsStayWithTheirService(t *testing.T) {
	g := setup{
		files:   files{"outer.wsipl": oneTask(`<w:compose>` + getCall("/") + `<w:call service="inner"/></w:compose>`), "inner.wsipl": oneTask(getCall("/"))},
		pages:   pages{"/": showsAuthorization},
		options: "service outer {\nauth basic ops pw\n}",
	}.start(t)
	g.get("/outer", "Authorization: mine").is("<result>[Basic b3BzOnB3][]</result>")
}

func TestOAuth2TokenIsKeptUntilRefused(t *testing.T) {
	var issued, oldest atomic.Int64
	g := setup{
		files: files{"s.wsipl": oneTask(getCall("/"))},
		pages: pages{
			"/token": func(w http.ResponseWriter, r *http.Request) {
				if id, secret, _ := r.BasicAuth(); id+" "+secret+" "+r.FormValue("scope") != "id canary-secret read" {
					t.Errorf("the grant was %s, %s, %v", id, secret, r.Form)
				}
				answers(http.StatusOK, "application/json", fmt.Sprintf(`{"access_token": "t%d", "expires_in": 3600}`, issued.Add(1)))(w, r)
			},
			"/": func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") < fmt.Sprint("Bearer t", oldest.Load()) {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				showsAuthorization(w, r)
			},
		},
		options: "service s {\nauth oauth2 http://backend.test/token id {env.CANARY} read\n}",
	}.start(t)
	g.get("/s").is("<result>[Bearer t1]</result>")
	g.get("/s").is("<result>[Bearer t1]</result>")
	oldest.Store(2)
	g.get("/s").is("<result>[Bearer t2]</result>")
}

func TestNTLMHandshakeKeepsToOneConnection(t *testing.T) {
	// A challenge message of MS-NLMP with the Unicode and NTLM flags and no target.
	challenge := base64.StdEncoding.EncodeToString([]byte("NTLMSSP\x00\x02\x00\x00\x00" + "\x00\x00\x00\x00\x30\x00\x00\x00" +
		"\x01\x02\x00\x00" + "12345678" + strings.Repeat("\x00", 8) + "\x00\x00\x00\x00\x30\x00\x00\x00"))
	var challenged sync.Map
	site := pages{"/": func(w http.ResponseWriter, r *http.Request) {
		message, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "NTLM "))
		switch _, wasChallenged := challenged.LoadAndDelete(r.RemoteAddr); {
		case len(message) > 8 && message[8] == 3 && wasChallenged && strings.Contains(string(message), "o\x00p\x00s\x00"):
			answers(http.StatusOK, "text/plain", r.FormValue("p"))(w, r)
			return
		case len(message) > 8 && message[8] == 1:
			challenged.Store(r.RemoteAddr, true)
			w.Header().Set("WWW-Authenticate", "NTLM "+challenge)
		default:
			w.Header().Set("WWW-Authenticate", "NTLM")
		}
		w.WriteHeader(http.StatusUnauthorized)
	}}
	for _, origin := range []string{"http://backend.test", serve(t, site).URL} {
		setup{
			files: files{"s.wsipl": oneTask(`<w:compose><w:for-each select="tokenize('a b c d e f g h')" parallel="8">
				<w:call style="HTTP" method="POST" url="` + origin + `/"><w:param name="p" select="."/></w:call></w:for-each></w:compose>`)},
			pages: site, options: "service s {\nauth ntlm CORP\\ops pw\n}",
		}.start(t).get("/s").is("<result>abcdefgh</result>")
	}
}

func TestUsernameToken(t *testing.T) {
	call := oneTask(`<w:call url="http://backend.test/" operation="op"/>`)
	g := setup{
		files: files{"text.wsipl": call, "digest.wsipl": call},
		pages: pages{"/": func(w http.ResponseWriter, r *http.Request) {
			var message struct {
				Token struct{ Username, Password, Nonce, Created string } `xml:"Header>Security>UsernameToken"`
			}
			if err := xml.NewDecoder(r.Body).Decode(&message); err != nil {
				t.Error(err)
			}
			nonce, _ := base64.StdEncoding.DecodeString(message.Token.Nonce)
			digest := sha1.Sum([]byte(string(nonce) + message.Token.Created + "p<w"))
			verdict := map[string]string{"p<w": "text", base64.StdEncoding.EncodeToString(digest[:]): "digest"}[message.Token.Password]
			answersXML(envelope(soap11, "<r>"+message.Token.Username+" "+verdict+"</r>"))(w, r)
		}},
		options: "service text {\nauth wsse ops p<w\n}\nservice digest {\nauth wsse ops p<w digest\n}",
	}.start(t)
	g.get("/text").is("<result>ops text</result>")
	g.get("/digest").is("<result>ops digest</result>")
}

func TestLoginsAreKeptApartByTheCaddyfilesCredentials(t *testing.T) {
	g := setup{
		files: files{"l.widl": `<WIDL BASEURL="http://backend.test"><SERVICE NAME="in" URL="/in"/><SERVICE NAME="a" URL="/" LOGIN="in" OUTPUT="o"/>
			<SERVICE NAME="b" URL="/" LOGIN="in" OUTPUT="o"/><OUTPUT NAME="o"><VARIABLE NAME="v" REF="pre"/></OUTPUT></WIDL>`},
		pages: pages{
			"/in": func(w http.ResponseWriter, r *http.Request) {
				user, _, _ := r.BasicAuth()
				http.SetCookie(w, &http.Cookie{Name: "s", Value: user})
			},
			"/": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Cookie")) },
		},
		options: "service l.a {\nauth basic first pw\n}\nservice l.b {\nauth basic second pw\n}",
	}.start(t)
	g.get("/a").is("<result><v>s=first</v></result>")
	g.get("/b").is("<result><v>s=second</v></result>")
}
