package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAnUpstreamThatOnlyPicksActsAsReverseProxyDoes(t *testing.T) {
	echo := serve(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Keep-Alive", "timeout=5")
		w.Header().Set("Alt-Svc", "clear")
		answers(http.StatusOK, "text/plain", fmt.Sprint(r.Host, r.URL, r.Header))(w, r)
	}}).URL
	call := func(header string) string {
		return oneTask(`<w:call style="HTTP" method="POST" url="http://pool.test/a?b">` + header + `<w:param name="c" value="d"/></w:call>
			<w:compose><w:value-of select="concat(., '|', wsipl:reply-header('Via'), '|', wsipl:reply-header('Keep-Alive'), wsipl:reply-header('Alt-Svc'))"
				xmlns:wsipl="http://www.csis.hku.hk/~wsipl"/></w:compose>`)
	}
	scripts := files{
		"plain.wsipl": call(`<w:header name="X-Forwarded-For" value="192.0.2.1"/><w:header name="Via" value="1.0 own"/>`),
		"hop.wsipl":   call(`<w:header name="Proxy-Authorization" value="x"/>`),
	}
	replies := map[string]string{}
	for _, policy := range []string{"round_robin", "least_conn"} {
		t.Run(policy, func(t *testing.T) {
			g := setup{files: scripts, options: fmt.Sprintf("upstream pool.test {\nto %[1]s %[1]s\nlb_policy %s\n}", echo, policy)}.start(t)
			replies[policy] = g.get("/plain").has(200, "Via:[1.0 own 1.1 Caddy]", "|1.1 Caddy|<").body + g.get("/hop").has(200).body
		})
	}
	if replies["round_robin"] != replies["least_conn"] {
		t.Error(replies)
	}
}

func TestAnUpstreamThatOnlyPicksFollowsItsPolicyAndItsHealthChecks(t *testing.T) {
	var isDown [2]atomic.Bool
	var addresses []string
	for i := range isDown {
		health := func(w http.ResponseWriter, _ *http.Request) {
			if isDown[i].Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}
		addresses = append(addresses, serve(t, pages{"/health": health, "/": answers(http.StatusOK, "text/plain", strconv.Itoa(i))}).URL)
	}
	g := setup{
		files:   files{"s.wsipl": oneTask(`<w:call style="HTTP" url="http://pool.test/"/>`)},
		options: "upstream pool.test {\nto " + strings.Join(addresses, " ") + "\nlb_policy round_robin\nhealth_uri /health\nhealth_interval 20ms\n}",
	}.start(t)
	if first, second := g.get("/s").has(200), g.get("/s").has(200); first.body == second.body {
		t.Error("one server was picked twice:", first.body)
	}
	isDown[0].Store(true)
	eventually(t, "only the other server is picked", func() bool { return g.get("/s").body+g.get("/s").body == strings.Repeat("<result>1</result>", 2) })
	isDown[1].Store(true)
	eventually(t, "no server is left", func() bool { return strings.Contains(g.get("/s").body, "could not be reached") })
}
