//go:build interop

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// These need Debian's jaxws and default-jdk-headless.

// javaLibraries names all the others in its manifest.
const javaLibraries = "/usr/share/java/jaxws-rt.jar:/usr/share/java/javax.activation.jar"

const withoutLog = "-Djava.util.logging.config.file=/dev/null"

// compileJava returns the class path for some sources, and for those that they import from the folder.
func compileJava(t *testing.T, dir string, sources ...string) string {
	t.Helper()
	output(t, "javac", append([]string{"-nowarn", "-cp", javaLibraries, "-sourcepath", dir, "-d", dir}, sources...)...)
	return dir + ":" + javaLibraries
}

// generatedClient runs wsimport, and compiles a program with all that it has made.
func generatedClient(t *testing.T, program string, arguments ...string) (classPath string) {
	t.Helper()
	dir := t.TempDir()
	output(t, "wsimport", append([]string{"-quiet", "-extension", "-Xnocompile", "-s", dir, "-d", dir}, arguments...)...)
	sources := []string{"testdata/jaxws/" + program + ".java"}
	for _, pattern := range []string{"*/*.java", "*/*/*.java"} {
		found, _ := filepath.Glob(filepath.Join(dir, pattern))
		sources = append(sources, found...)
	}
	return compileJava(t, dir, sources...)
}

// startJAXWS runs the class of a source file, which publishes /v12 last.
func startJAXWS(t *testing.T, port, source, class string) (*gateway, *exec.Cmd) {
	t.Helper()
	dir := t.TempDir()
	classPath := compileJava(t, dir, source)
	// Debian's build cannot make the classes of the wrappers at run time.
	output(t, "wsgen", "-cp", classPath, "-d", dir, class)
	server := exec.CommandContext(t.Context(), "java", withoutLog, "-cp", classPath, class, port)
	service := &gateway{t: t, url: "http://" + startServer(t, port, server)}
	eventually(t, "all ports are published", func() bool { return service.get("/v12?wsdl").status == http.StatusOK })
	return service, server
}

func startDepot(t *testing.T, port string) *gateway {
	t.Helper()
	depot, _ := startJAXWS(t, port, "testdata/jaxws/Depot.java", "depot.Depot")
	return depot
}

func TestInteropJAXWS(t *testing.T) {
	port := freePort(t)
	depot := startDepot(t, port)

	s := setup{
		files:   files{"same.chain": chainOf("sequential", schemaHandler("v11.wsdl"))},
		options: "service v11.* v12.* {\nvalidate request reply\n}\nservice *.invert {\nmtom\n}",
		routes: "weft /v11/* v11.*\nweft /v12/* v12.*\nweft_filter /old {\nrequest same\nresponse same\n}\n" +
			"handle /old {\nrewrite * /v11\nreverse_proxy 127.0.0.1:" + port + "\n}",
	}
	g, caddyfile := s.prepare(t)
	for _, version := range []string{"v11", "v12"} {
		importing := caddyProcess(t, g.dir, "weft", "import", depot.url+"/"+version+"?wsdl", "--services", "services")
		if said, err := importing.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}

	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() { callDepot(g, fmt.Sprintf("/v1%d/", 1+i%2), i) })
	}
	clients.Wait()
	eventually(t, "the one-way messages have arrived", func() bool { return g.get("/v11/countNotes", acceptJSON).body == `{"return":8}` })
	g.post("/v11/reverse", "application/json", `{"part": [{"name": "a"}]}`).has(http.StatusBadRequest, "/reverse/part has the abstract type part")

	const want = "[flex, 2.50, red blue, 4, true, [8]]\n[Long, Long, Bolt, M8]\nsame bytes true, attachments 1"
	if got := output(t, "java", withoutLog, "-cp", generatedClient(t, "Client", g.url+"/v11/?wsdl"), "Client"); got != want {
		t.Errorf("the client of Weft's WSDL got:\n%s", got)
	}
	old := generatedClient(t, "OldClient", "-p", "old", "-catalog", "testdata/jaxws/catalog.xml", depot.url+"/v11?wsdl")
	if got := output(t, "java", withoutLog, "-cp", old, "OldClient", g.url+"/old"); got != "[-1, -2, 1]" {
		t.Errorf("the client behind the filter got:\n%s", got)
	}
}

// callDepot is one JSON client's round of all the operations.
func callDepot(g *gateway, route string, n int) {
	call := func(operation, body string) reply {
		return g.post(route+operation, "application/json", body, acceptJSON)
	}
	const bolt = `{"@xsi:type":"bolt","@shelf":4,"name":"M8","metric":false,"size":[8]}`
	call("reverse", `{"part":[`+bolt+`,{"@xsi:type":"cable","colours":["red","blue"],"length":2.50,"name":"flex"}]}`).
		is(`{"reversed":[{"@xsi:type":"cable","name":"flex","length":2.50,"colours":"red blue"},` + bolt + `],"ticket":"T-2"}`)
	call("inspect", `{"value":`+bolt+`}`).is(`{"seen":["Bolt",` + bolt + `]}`)
	call("inspect", `{"value":5}`).is(`{"seen":["Integer",5]}`)
	call("inspect", `{"value":"5"}`).is(`{"seen":["String","5"]}`)
	call("invert", `{"scan":"AAEC"}`).is(`{"inverted":"//79"}`)
	call("forward", `{"parcel":{"content":"AAEC"}}`).is(`{"return":{"content":"AAEC"}}`)
	call("note", fmt.Sprintf(`{"text":"%d"}`, n)).is(`{}`)
}
