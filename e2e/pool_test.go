package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// A request's trees are erased when it ends, and this handler writes its message only after that.
func TestAOnewayHandlerKeepsItsMessageAfterTheRequest(t *testing.T) {
	answered, retried := make(chan struct{}), make(chan string, 1)
	var attempts atomic.Int32
	g := setup{
		files: files{
			"s.wsipl":    oneTask(getCall("/stock") + `<w:call service="tell"><w:body><w:copy-of select="/*"/></w:body></w:call>`),
			"tell.chain": chainOf("sequential", handlerAt("/audit", oneway, optional, timeEntry("retries", 1))),
		},
		pages: pages{"/stock": answersXML("<stock>" + padding + "</stock>"), "/audit": func(w http.ResponseWriter, r *http.Request) {
			if attempts.Add(1) == 1 {
				await(t, "the request is answered", answered)
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			body, _ := io.ReadAll(r.Body)
			retried <- string(body)
			w.WriteHeader(http.StatusAccepted)
		}},
	}.start(t)
	g.get("/s").has(http.StatusOK, padding)
	close(answered)
	eventually(t, "the second attempt", func() bool { return len(retried) > 0 })
	if body := <-retried; !strings.Contains(body, "<stock>"+padding+"</stock>") {
		t.Errorf("%.300s", body)
	}
}

// The console writes out the steps when the trial has ended.
func TestTheConsoleShowsWhatATaskGaveAfterTheRequest(t *testing.T) {
	g := setup{
		files:  files{"s.wsipl": oneTask(getCall("/stock"))},
		pages:  pages{"/stock": answersXML("<stock><item>bolt</item></stock>")},
		routes: "weft /console weft.console {\nviews s\n}",
	}.start(t)
	shown := g.post("/console?try", "application/json", `{"service":"s"}`).has(http.StatusOK).body
	if !regexp.MustCompile(`"title":"Gives","text":"[^"]*stock[^"]*bolt`).MatchString(shown) {
		t.Error(shown)
	}
}
