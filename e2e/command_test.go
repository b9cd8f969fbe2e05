package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asCaddy makes the test binary run Caddy's own main, so that no second one need be built.
const asCaddy = "WEFT_TEST_AS_CADDY"

func caddyProcess(t testing.TB, dir string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	process := exec.CommandContext(t.Context(), self, args...)
	process.Dir, process.Env = dir, append(os.Environ(), asCaddy+"=1")
	return process
}

// command runs caddy weft in the gateway's folder. The reply's status is the exit
// code, and its body is standard output and then standard error.
func (g *gateway) command(args ...string) reply {
	var out, messages strings.Builder
	process := caddyProcess(g.t, g.dir, append([]string{"weft"}, args...)...)
	process.Stdout, process.Stderr = &out, &messages
	_ = process.Run() // the exit code tells
	return reply{t: g.t, status: process.ProcessState.ExitCode(), body: out.String() + messages.String()}
}

// folder is a gateway that is not running, with its Caddyfile.
func (s setup) folder(t testing.TB) *gateway {
	g, caddyfile := s.prepare(t)
	if err := os.WriteFile(filepath.Join(g.dir, "Caddyfile"), []byte(caddyfile), 0o644); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestImportListAndQuery(t *testing.T) {
	whole := strings.Replace(read(t, "testdata/total.wsdl"), "php.test", "backend.test", 1)
	before, rest, _ := strings.Cut(whole, `elementFormDefault="qualified">`)
	elements, after, _ := strings.Cut(rest, "</xs:schema>")
	g := setup{pages: pages{"/doc": func(w http.ResponseWriter, r *http.Request) {
		answersXML(map[string]string{
			"wsdl":  before + `><xs:include schemaLocation="?xsd=1"/></xs:schema>` + after,
			"xsd=1": `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:include schemaLocation="doc?xsd=1"/>` + elements + `</xs:schema>`,
			"":      envelope(soap11, "<GetTotalResponse><total>42</total></GetTotalResponse>"),
		}[r.URL.RawQuery])(w, r)
	}}}.folder(t)
	g.command("import", "http://backend.test/doc?wsdl").has(0, "doc.wsdl: 1 operations, 2 files")
	g.command("import", "http://backend.test/doc?wsdl").has(1, "--force")
	g.command("list", "--json", "--services", "services").has(0, `{"name":"doc.GetTotal","kind":"wsdl","safe":true,"inputs":[{"name":"n","type":"int","required":true`)
	g.command("query", "select total from GetTotal where n = :n", "n=1").has(0, "total\n42\n")
	g.command("query", "--json", "select total from GetTotal where n = 1").has(0, `{"row":[{"total":42}]}`)
	g.command("list").has(0, "doc.GetTotal  wsdl  true  n[]     total\n")
	g.command("query", "select total from GetTotal").has(1, " n")
}

func TestAMisspeltCommandFails(t *testing.T) {
	g := setup{}.folder(t)
	g.command("tset").has(1, `has no command "tset"; did you mean test?`)
	g.command("--services", "services", "lsit").has(1, "did you mean list?")
	g.command("frobnicate").has(1, "the commands are gen, graph")
	g.command().has(0, "Available Commands")
}
