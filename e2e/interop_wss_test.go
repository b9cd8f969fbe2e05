//go:build interop

package e2e

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/soap/wss/wsstest"
)

// These need Debian's python3-zeep, python3-xmlsec, libwss4j-java and default-jdk-headless.

const zeepPeer = "testdata/wss/zeep_peer.py"

// echoing is a gateway that implements echo.wsdl for one client, and refuses an empty text.
func echoing(t *testing.T, security string) *gateway {
	t.Helper()
	script := implementing("echo.echo", `<w:task name="T">
		<w:if test="$text = ''"><w:throw-exception code="400" message="no text"/></w:if>
		<w:compose><w:copy-of select="$text"/></w:compose></w:task><w:response name="T"/>`)
	return setup{
		files:  files{"echo.wsdl": read(t, "testdata/wss/echo.wsdl"), "answer.wsipl": script},
		routes: "weft {\ncontract echo\nvalidate request\n" + security + "\n}",
	}.start(t)
}

// callSigned has a gateway make eight calls at once of a server, and expects their texts back with a suffix.
func callSigned(t *testing.T, description, server, settings, suffix string) {
	t.Helper()
	g := setup{
		files:   files{"echo.wsdl": strings.Replace(description, "backend.test", server, 1)},
		options: "service echo.* {\n" + settings + "\n}",
		routes:  "weft echo.echo",
	}.start(t)
	var clients sync.WaitGroup
	for i := range 8 {
		text := fmt.Sprintf(`%d é\r\n\t\"`, i)
		clients.Go(func() {
			g.post("/", "application/json", `{"text":"`+text+`"}`, acceptJSON).is(`{"text":"` + text + suffix + `"}`)
		})
	}
	clients.Wait()
	if t.Failed() {
		t.Log(g.log())
	}
}

func TestInteropSignaturesWithZeep(t *testing.T) {
	weft := wsstest.New(t, "weft", wsstest.Options{})
	peer := wsstest.New(t, "peer", wsstest.Options{})
	weftByECDSA := wsstest.New(t, "weft", wsstest.Options{ECDSA: true})
	peerByECDSA := wsstest.New(t, "peer", wsstest.Options{ECDSA: true})
	for _, c := range []struct {
		style, signWord, more string
		weft, peer            *wsstest.Party
	}{
		{style: "token", weft: weft, peer: peer},
		{style: "x509data", signWord: "issuer_serial", weft: weft, peer: peer},
		{style: "sha1", signWord: "sha1", more: "allow_sha1", weft: weft, peer: peer},
		{style: "ecdsa", weft: weftByECDSA, peer: peerByECDSA},
	} {
		t.Run(c.style, func(t *testing.T) {
			g := echoing(t, wssBlock(c.weft, c.signWord, c.peer, c.more))
			got := output(t, "/usr/bin/python3", zeepPeer, "call", g.url+"/", c.peer.Key, c.peer.Certificate, c.weft.Certificate, c.style)
			if !strings.HasPrefix(got, `['no text', '1 \xe9\r\n<&>', `) || !strings.HasSuffix(got, `'7 \xe9\r\n<&>']`) {
				t.Errorf("zeep got %s\n%s", got, g.log())
			}

			port := freePort(t)
			server := exec.CommandContext(t.Context(), "/usr/bin/python3", zeepPeer, "serve", port, peer.Key, peer.Certificate, c.weft.Certificate)
			callSigned(t, read(t, "testdata/wss/echo.wsdl"), startServer(t, port, server), wssBlock(c.weft, c.signWord, peer, ""), "")
		})
	}
}

const wss4jLibraries = "/usr/share/java/wss4j.jar:/usr/share/java/xmlsec.jar:/usr/share/java/commons-logging.jar:" +
	"/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar:/usr/share/java/commons-codec.jar"

func TestInteropSignaturesWithWSS4J(t *testing.T) {
	// WSS4J has to find this name among its own, from how Weft writes it.
	weft := wsstest.New(t, "weft", wsstest.Options{Change: func(c *x509.Certificate) {
		email := asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte("ops@weft.test")}
		c.Subject.ExtraNames = []pkix.AttributeTypeAndValue{
			{Type: asn1.ObjectIdentifier{2, 5, 4, 10}, Value: "Müller, Söhne"},
			{Type: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}, Value: email},
		}
	}})
	peer := wsstest.New(t, "peer", wsstest.Options{})
	dir := t.TempDir()
	output(t, "javac", "-nowarn", "-cp", wss4jLibraries, "-d", dir, "testdata/wss/Peer.java")
	arguments := func(mode, where string) []string {
		return []string{withoutLog, "-cp", dir + ":" + wss4jLibraries, "Peer", mode, where, peer.Key, peer.Certificate, weft.Certificate}
	}

	g := echoing(t, wssBlock(weft, "", peer, ""))
	var want []string
	for i := range 8 {
		want = append(want, fmt.Sprintf("[Body, Timestamp] %dCR<&>", i))
	}
	if got := output(t, "java", arguments("call", g.url)...); got != strings.Join(want, "\n") {
		t.Errorf("WSS4J got %s\n%s", got, g.log())
	}

	port := freePort(t)
	server := startServer(t, port, exec.CommandContext(t.Context(), "java", arguments("serve", port)...))
	addressed := strings.Replace(read(t, "testdata/wss/echo.wsdl"), "<!--policy-->", `<UsingAddressing xmlns="http://www.w3.org/2006/05/addressing/wsdl"/>`, 1)
	for _, reference := range []string{"", "issuer_serial", "thumbprint", "key_identifier"} {
		t.Run("by "+reference, func(t *testing.T) {
			settings := "auth wsse ops s3cret-word digest\n" + wssBlock(weft, reference, peer, "")
			callSigned(t, addressed, server, settings, " [Action, Body, MessageID, Timestamp, To, UsernameToken]")
		})
	}
}
