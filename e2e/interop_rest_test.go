//go:build interop

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// startServer runs a program until the test ends, and waits for it to listen on a port.
func startServer(t *testing.T, port string, command *exec.Cmd) (address string) {
	t.Helper()
	address = "127.0.0.1:" + port
	launch(t, command)
	eventually(t, command.Path+" is listening", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return address
}

func saved(t *testing.T, dir, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

var spyneFacade = setup{
	files: files{
		"create.wsipl": `<w:script xmlns:w="http://www.csis.hku.hk/~wsipl" arithmetic="decimal">
			<w:source name="In"><w:input name="name"/><w:input name="email" default=""/><w:input name="credit" type="decimal" default="0"/>
				<w:input name="tags" repeated="true" default=""/></w:source>
			<w:task name="T"><w:call service="crm.addCustomer"><w:param name="customer">
				<w:copy-of select="$name | $email"/><credit><w:value-of select="$credit * 3"/></credit>
				<tags><w:for-each select="$tags"><string><w:value-of select="."/></string></w:for-each></tags>
			</w:param></w:call></w:task>
			<w:exception-handler name="T">
				<w:throw-exception code="422" message="{$exception-message}"><w:copy-of select="$exception-detail/*"/></w:throw-exception>
			</w:exception-handler>
			<w:response name="T" status="201" like="crm.getCustomer"><w:header name="Location" value="/customers/{/*/*:id}"/></w:response></w:script>`,
		"patch.wsipl": script(`<w:source name="In"><w:input name="id" type="int"/><w:input name="email" nillable="true" default=""/></w:source>
			<w:task name="T"><w:call service="crm.changeEmail"><w:param name="id" select="$id"/><w:param name="email" select="$email"/></w:call></w:task>
			<w:response name="T" like="crm.getCustomer"/>`),
		"remove.wsipl": script(`<w:source name="In"><w:input name="id" type="int"/></w:source>
			<w:task name="T"><w:call service="crm.removeCustomer"><w:param name="id" select="$id"/></w:call></w:task><w:response name="T" status="204"/>`),
	},
	options: `service crm.* {
		login crm.login *.InvalidSession
		concurrency 4
	}
	service crm.login {
		param password "open sesame"
	}
	service * {
		fault *.NotFound 404
	}`,
	routes: `weft /customers* {
		rest GET /customers crm.listCustomers
		rest POST /customers create
		rest GET /customers/:id crm.getCustomer
		rest PUT /customers/:id crm.updateCustomer
		rest PATCH /customers/:id patch
		rest DELETE /customers/:id remove
		rest PUT /customers/:id/photo crm.setPhoto
		unwrap
	}
	weft /photos/* {
		rest GET /photos/:id crm.getPhoto
		format raw
	}`,
}

// TestInteropARestAPIOnSpyne needs Debian's python3-spyne, python3-jsonschema and curl, and kin-openapi's validate command.
func TestInteropARestAPIOnSpyne(t *testing.T) {
	port := freePort(t)
	spyne := &gateway{t: t, url: "http://" + startServer(t, port, exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/spyne_crm.py", port))}
	s := spyneFacade
	s.files["crm.wsdl"] = spyne.get("/?wsdl").body
	g := s.start(t)

	for _, route := range []string{"/customers", "/photos/"} {
		output(t, "validate", saved(t, g.dir, "openapi.json", g.get(route+"?openapi").body))
	}
	if got := output(t, "/usr/bin/python3", "testdata/rest_client.py", g.url+"/customers?openapi"); got != "32 []" {
		t.Error(got)
	}

	photo := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{16}).Read(photo) // it never fails
	location := g.post("/customers", "application/json", `{"name": "a"}`).has(http.StatusCreated).header.Get("Location")
	output(t, "curl", "-fsS", "-X", "PUT", "-F", "photo=@"+saved(t, g.dir, "sent.jpg", string(photo)), g.url+location+"/photo")
	output(t, "curl", "-fsS", "-o", filepath.Join(g.dir, "got.jpg"), g.url+strings.Replace(location, "customers", "photos", 1))
	if !bytes.Equal([]byte(read(t, filepath.Join(g.dir, "got.jpg"))), photo) {
		t.Error("the photo has changed")
	}
	if strings.Contains(g.log(), "ticket-") {
		t.Error("a ticket is in the log")
	}
}

// apacheConfig is a format that takes a folder and a port. Apache's 401 has a page, as that of IIS has.
const apacheConfig = `ServerName 127.0.0.1
Listen 127.0.0.1:%[2]s
DefaultRuntimeDir %[1]s
PidFile %[1]s/pid
ErrorLog /dev/stderr
DocumentRoot %[1]s
User nobody
Group nogroup
LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authn_core_module /usr/lib/apache2/modules/mod_authn_core.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule authz_user_module /usr/lib/apache2/modules/mod_authz_user.so
LoadModule auth_gssapi_module /usr/lib/apache2/modules/mod_auth_gssapi.so
LoadModule headers_module /usr/lib/apache2/modules/mod_headers.so
<Location />
	ForceType text/xml
	AuthType GSSAPI
	AuthName test
	GssapiAllowedMech ntlmssp
	GssapiConnectionBound On
	Require valid-user
	Header set X-User expr=%%{REMOTE_USER}
</Location>
`

// TestInteropNTLMOnApache needs Debian's apache2-bin, libapache2-mod-auth-gssapi and gss-ntlmssp.
func TestInteropNTLMOnApache(t *testing.T) {
	// Not a folder of the test's, which Apache could not enter once it has given up root.
	dir, err := os.MkdirTemp("", "weft-apache")
	if err != nil || os.Chmod(dir, 0o755) != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	saved(t, dir, "page", "<secret/>")
	port := freePort(t)
	apache := exec.CommandContext(t.Context(), "apache2", "-X", "-f", saved(t, dir, "conf", fmt.Sprintf(apacheConfig, dir, port)))
	apache.Env = append(os.Environ(), "NTLM_USER_FILE="+saved(t, dir, "users", "CORP:ann:pw-of-ann\nCORP:bob:pw-of-bob\n"))
	address := startServer(t, port, apache)

	call := func(host, method string) string {
		return oneTask(`<w:call style="HTTP" method="` + method + `" url="http://` + host + `/page"><w:param name="a" value="b"/></w:call>
			<w:compose><w:value-of select="concat(name(/*), ' for ', w:reply-header('X-User'))"/></w:compose>`)
	}
	g := setup{
		files: files{"ann.direct.wsipl": call(address, "GET"), "bob.alias.wsipl": call("one.test", "POST"), "ann.balanced.wsipl": call("two.test", "POST"), "wrong.wsipl": call(address, "GET")},
		options: fmt.Sprintf(`upstream one.test {
			to %s
		}
		upstream two.test {
			to %[1]s %[1]s
		}
		service ann.* {
			auth ntlm CORP\ann pw-of-ann
		}
		service bob.* {
			auth ntlm CORP\bob pw-of-bob
		}
		service wrong {
			auth ntlm CORP\ann mistaken
		}`, address),
	}.start(t)
	var clients sync.WaitGroup
	for range 4 {
		for _, name := range []string{"ann.direct", "bob.alias", "ann.balanced"} {
			clients.Go(func() { g.get("/" + name).is(`<result>secret for CORP\` + name[:3] + "</result>") })
		}
	}
	clients.Wait()
	g.get("/wrong").has(http.StatusBadGateway, "401 Unauthorized")
}
