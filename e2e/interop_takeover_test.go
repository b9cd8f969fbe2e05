//go:build interop

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// These need Debian's jaxws, default-jdk-headless, python3-zeep, php-cli and php-soap.

// ledgerScripts implement the operations of Ledger.java over the JSON of newLedger.
var ledgerScripts = files{
	"getAccount": `<w:task name="T">
		<w:call style="HTTP" url="http://backend.test/accounts/{$id}" accept="404"/>
		<w:if test="w:reply-status() = 404">
			<w:throw-exception xmlns:S="` + soap11 + `" code="S:Server" fault="NoSuchAccount"
				message="{$tenant} has no account {$id}"><w:copy-of select="$id"/></w:throw-exception>
		</w:if>
		<w:compose><account><w:copy-of select="/*"/></account></w:compose>
		</w:task>
		<w:response name="T"><w:soap-header><served><w:value-of select="concat($tenant, '/', $id)"/></served></w:soap-header></w:response>`,
	"post": `<w:task name="T">
		<w:call style="HTTP" url="http://backend.test/total"><w:param name="amount" select="$posting/*:amount"/></w:call>
		</w:task><w:response name="T"/>`,
	"statement": `<w:task name="T"><w:call style="HTTP" url="http://backend.test/statements/{$id}"/></w:task><w:response name="T"/>`,
	"ping":      `<w:task name="T"><w:call style="HTTP" url="http://backend.test/pong?text={$text}"/></w:task><w:response name="T"/>`,
	"note":      `<w:task name="T"><w:call style="HTTP" method="POST" url="http://backend.test/notes/{$text}"/></w:task><w:response name="T"/>`,
}

func newLedger(notes *atomic.Int64) pages {
	answer := func(reply func(r *http.Request) string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			answers(http.StatusOK, "application/json", reply(r))(w, r)
		}
	}
	quoted := func(value any) []byte {
		text, _ := json.Marshal(value)
		return text
	}
	return pages{
		"/accounts/{id}": func(w http.ResponseWriter, r *http.Request) {
			status := http.StatusOK
			if id, _ := strconv.Atoi(r.PathValue("id")); id > 100 {
				status = http.StatusNotFound
			}
			account := `{"closed": null, "tag": ["old", "gold"], "balance": 12.50, "owner": "Müller & <Sons>", "id": ` + r.PathValue("id") + `}`
			answers(status, "application/json", account)(w, r)
		},
		"/total": answer(func(r *http.Request) string {
			total := 0.0
			for _, text := range r.URL.Query()["amount"] {
				amount, _ := strconv.ParseFloat(text, 64)
				total += amount
			}
			return fmt.Sprintf(`{"total": %.2f}`, total)
		}),
		"/statements/{id}": answer(func(r *http.Request) string {
			return fmt.Sprintf(`{"file": %s}`, quoted([]byte("statement "+r.PathValue("id"))))
		}),
		"/pong":            answer(func(r *http.Request) string { return fmt.Sprintf(`{"pong": %s}`, quoted(r.FormValue("text")+"!")) }),
		"POST /notes/seen": answer(func(*http.Request) string { return fmt.Sprintf(`{"count": %d}`, notes.Add(1)) }),
		"/rates/{amount}/{currency}": answer(func(r *http.Request) string {
			amount, _ := strconv.Atoi(r.PathValue("amount"))
			return fmt.Sprintf(`{"cents": %d}`, amount*len(r.PathValue("currency")))
		}),
	}
}

func TestInteropOldClientsNoticeNothing(t *testing.T) {
	port := freePort(t)
	old, server := startJAXWS(t, port, "testdata/takeover/Ledger.java", "ledger.Ledger")

	generated := t.TempDir()
	for name, path := range map[string]string{"ledger": "/v11", "rates": "/rates"} {
		output(t, "wsimport", "-quiet", "-Xnocompile", "-b", "testdata/takeover/bare.xml", "-p", name, "-s", generated, "-d", generated, old.url+path+"?wsdl")
	}
	sources, _ := filepath.Glob(filepath.Join(generated, "*", "*.java"))
	javaClient := compileJava(t, generated, append(sources, "testdata/takeover/LedgerClient.java")...)
	clients := map[string][]string{
		"wsimport": {"java", withoutLog, "-cp", javaClient, "LedgerClient"},
		"zeep":     {"/usr/bin/python3", "testdata/takeover/ledger_client.py"},
		"PHP":      {"php", "testdata/takeover/ledger_client.php"},
	}
	want := map[string]string{}
	for name, command := range clients {
		want[name] = output(t, command[0], append(command[1:], old.url)...)
		for _, part := range []string{"12.50", "3.35", "north has no account 101", "a<b!"} {
			if !strings.Contains(want[name], part) {
				t.Errorf("from the old service, %s has not got %q", name, part)
			}
		}
	}

	var notes atomic.Int64
	s := setup{pages: newLedger(&notes)}
	contracts := []string{"v11", "v12", "rates"}
	for _, name := range contracts {
		s.routes += fmt.Sprintf("weft /%[1]s {\ncontract %[1]s\nvalidate request reply\n}\n", name)
	}
	g, caddyfile := s.prepare(t)
	for _, name := range contracts {
		importing := caddyProcess(t, g.dir, "weft", "import", old.url+"/"+name+"?wsdl", "--services", "services")
		if said, err := importing.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	compare := func(stage string) {
		if err := load(t, caddyfile); err != nil {
			t.Fatal(err)
		}
		for name, command := range clients {
			if got := output(t, command[0], append(command[1:], g.url)...); got != want[name] {
				t.Errorf("%s, %s got:\n%s\nwant:\n%s", stage, name, got, want[name])
			}
		}
	}
	compare("passed through")

	for operation, body := range ledgerScripts {
		g.write(operation+"11.wsipl", implementing("v11."+operation, body))
		g.write(operation+"12.wsipl", implementing("v12."+operation, body))
	}
	g.write("convert.wsipl", implementing("rates.convert", `<w:task name="T">`+getCall("/rates/{$amount}/{$currency}")+`</w:task><w:response name="T"/>`))
	if err := server.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	compare("with the old service gone")
	eventually(t, "all one-way messages have arrived, for which PHP does not wait", func() bool { return notes.Load() == 8+8+2 })
}

func TestInteropEncodedContract(t *testing.T) {
	description := read(t, "testdata/takeover/tally.wsdl")
	t.Run("1.1", func(t *testing.T) { takeOverTally(t, "1.1", "SOAP-ENV", description) })
	to12 := strings.NewReplacer("wsdl/soap/", "wsdl/soap12/", `Style="http://schemas.xmlsoap.org/soap/encoding/`, `Style="http://www.w3.org/2003/05/soap-encoding`)
	t.Run("1.2", func(t *testing.T) { takeOverTally(t, "1.2", "env", to12.Replace(description)) })
}

// takeOverTally is given the prefix that PHP's fault codes have in that version of SOAP.
func takeOverTally(t *testing.T, version, prefix, description string) {
	const program = "testdata/takeover/tally.php"
	port := freePort(t)
	path := saved(t, t.TempDir(), "tally.wsdl", description)
	t.Setenv("WSDL", path)
	old := startServer(t, port, exec.CommandContext(t.Context(), "php", "-S", "127.0.0.1:"+port, program))
	want := output(t, "php", program, path, "http://"+old, version)
	if !strings.Contains(want, `{"sku":"a&b","count":4}`) || !strings.Contains(want, `{"sku":"d","count":-1}`) || !strings.Contains(want, `["NOT_FOUND",`) {
		t.Fatal("the old service gives", want)
	}

	s := setup{
		files:   files{"tally.wsdl": description},
		options: "upstream tally.test {\nto " + old + "\n}",
		routes:  "weft {\ncontract tally\nvalidate request reply\n}",
	}
	compare := func(stage string) {
		g := s.start(t)
		if got := output(t, "php", program, g.url+"/?wsdl", g.url, version); got != want {
			t.Errorf("%s, PHP got:\n%s\nwant:\n%s", stage, got, want)
		}
	}
	compare("passed through")
	s.files["double.wsipl"] = answering("tally.double", `<w:call service="tally.double"><w:param name="lines" select="$lines"/></w:call>`)
	compare("with a script around it")
	s.options = ""
	// PHP gives every fault the detail of the one that is declared.
	const noLine = `<line xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>`
	s.files["double.wsipl"] = implementing("tally.double", `<w:task name="T"><w:compose><doubled><w:for-each select="$lines/*">
		<w:if test="sku = 'MustUnderstand'"><w:throw-exception xmlns:SOAP-ENV="`+soap11+`" xmlns:env="`+soap12+`" code="500"
			soap11-code="SOAP-ENV:MustUnderstand" soap12-code="env:MustUnderstand" actor="urn:tally:store" message="refused">`+noLine+`</w:throw-exception></w:if>
		<w:if test="count = 13"><w:throw-exception code="500" soap11-code="{sku}" soap12-code="{sku}"
			actor="urn:tally:store" message="refused">`+noLine+`</w:throw-exception></w:if>
		<w:if test="count &lt; 0"><w:throw-exception xmlns:`+prefix+`="`+soap11+`" code="`+prefix+`:Client"
			fault="Negative" message="{sku} is negative"><w:copy-of select="*"/></w:throw-exception></w:if>
		<line><w:copy-of select="sku"/><count><w:value-of select="2 * count"/></count></line>
		</w:for-each></doubled></w:compose></w:task><w:response name="T"/>`)
	compare("implemented")
}
