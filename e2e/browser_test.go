//go:build interop

package e2e

import (
	"cmp"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// TestInteropConsole needs Debian's chromium, chromium-driver and python3-selenium. Set
// WEFT_SCREENSHOTS to a folder to keep what it sees.
func TestInteropConsole(t *testing.T) {
	hostile := serve(t, pages{"/": answers(http.StatusOK, "text/xml", `<r xmlns="urn:r"><![CDATA[<img src=x onerror=alert(1)>]]></r>`)})
	t.Chdir("..")
	hash, err := caddyProcess(t, t.TempDir(), "hash-password", "--plaintext", "open", "--bcrypt-cost", "4").Output()
	if err != nil {
		t.Fatal(err)
	}
	g, backends := startExampleWith(t, files{
		"markup.wsipl": oneTask(`<w:call style="HTTP" url="`+hostile.URL+`"/><w:compose><w:copy-of select="/r"/></w:compose>`, `<w:input name="x" default="1"/>`),
	}, "", "basic_auth /console {\nauthor "+string(hash)+"}\nrespond /elsewhere ok\nweft /open weft.console {\nviews giveBack\n}")
	backends.Company.Latency = 40 * time.Millisecond
	g.get("/console").has(http.StatusUnauthorized)
	output(t, "/usr/bin/python3", "e2e/testdata/console.py", strings.Replace(g.url, "//", "//author:open@", 1)+"/console", cmp.Or(os.Getenv("WEFT_SCREENSHOTS"), t.TempDir()))
}
