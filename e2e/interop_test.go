//go:build interop

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These need Debian's python3-zeep, php-cli and php-soap.

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Env = append(os.Environ(), "no_proxy=127.0.0.1")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestInteropClientsCallFromTheWSDL(t *testing.T) {
	g, _ := startExample(t, files{"echo.wsipl": oneTask(`<w:compose><said><w:value-of select="//*[@name='a']"/></said></w:compose>`)})
	const want = "London [14, 15]\nthe input days must be of type int\nZoë <&>"
	for _, port := range []string{"WeftSoap", "WeftSoap12"} {
		if got := output(t, "/usr/bin/python3", "e2e/testdata/client.py", g.url+"/api/?wsdl", port); got != want {
			t.Errorf("zeep on %s:\n%s", port, got)
		}
	}
	for _, version := range []string{"1", "2"} {
		if got := output(t, "php", "e2e/testdata/client.php", g.url+"/api/?wsdl", version); got != strings.Replace(want, "the input days must be of type int", "no such product: Vinyl", 1) {
			t.Errorf("PHP with SOAP 1.%s:\n%s", version, got)
		}
	}
}

func startPHP(t *testing.T) string {
	port := freePort(t)
	return startServer(t, port, exec.CommandContext(t.Context(), "php", "-S", "127.0.0.1:"+port, "testdata/server.php"))
}

func TestInteropCallsPHPServer(t *testing.T) {
	rpc := func(version, operation string) string {
		return oneTask(`<w:call url="http://php.test/rpc" urn="urn:php" soap="` + version + `" operation="` + operation + `">
			<w:param name="name" type="string" value="Zoë &lt;"/><w:param name="count" type="int" value="2"/></w:call>
			<w:compose><w:for-each select="/return/item"><got><w:value-of select="concat(name, kind)"/></got></w:for-each></w:compose>`)
	}
	g := setup{
		files: files{
			"rpc11.wsipl": rpc("1.1", "repeat"), "rpc12.wsipl": rpc("1.2", "repeat"), "fault11.wsipl": rpc("1.1", "refuse"), "fault12.wsipl": rpc("1.2", "refuse"),
			"total.wsdl": read(t, "testdata/total.wsdl"),
			"doc.wsipl":  oneTask(`<w:compose><GetTotal xmlns="urn:php"><n>1</n><n>41</n></GetTotal></w:compose><w:call url="http://php.test/doc" style="DOC"/>`),
		},
		options: "upstream php.test {\nto " + startPHP(t) + "\n}",
	}.start(t)
	for _, version := range []string{"11", "12"} {
		// PHP sends the second item as a reference to the first.
		g.get("/rpc" + version).is("<result><got>Zoë &lt;integer</got><got>Zoë &lt;integer</got></result>")
		g.get("/fault"+version).has(502, "<message>not for Zoë &lt;</message>")
	}
	g.get("/doc", acceptJSON).is(`{"GetTotalResponse":{"total":"42"}}`)
	g.get("/GetTotal?n=1&n=41", acceptJSON).is(`{"total":42}`)
}
