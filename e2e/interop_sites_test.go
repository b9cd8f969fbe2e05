//go:build interop

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// application is a real one behind a gateway, with the definition site.widl.
type application struct {
	*gateway
	t *testing.T
	// data is the folder that it stores things in.
	data string
}

const rightPassword = "password=open+sesame"

// startApplication runs one from Debian, whose definition is testdata/sites/NAME.widl.
func startApplication(t *testing.T, name string, arguments func(port, data string) []string) application {
	data := t.TempDir()
	port := freePort(t)
	words := arguments(port, data)
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Env = append(os.Environ(), "SITE_DATA="+data)
	address := startServer(t, port, command)

	definition := strings.ReplaceAll(read(t, "testdata/sites/"+name+".widl"), "DATABASE", filepath.Join(data, "stock.db"))
	g, caddyfile := setup{
		files:   files{"site.widl": definition},
		options: "upstream " + name + ".test {\nto " + address + "\n}",
		routes:  "weft /download site.download {\nformat raw\n}\nweft /* site.*",
	}.prepare(t)
	saved(t, g.dir, "Caddyfile", caddyfile) // for the commands
	if err := load(t, caddyfile); err != nil {
		t.Fatal(err)
	}
	return application{gateway: g, t: t, data: data}
}

func (a application) call(service, query string) reply {
	a.t.Helper()
	return a.post("/site."+service, "application/x-www-form-urlencoded", rightPassword+"&"+query, acceptJSON)
}

// idIn returns the output id of a reply that must have succeeded.
func (a application) idIn(r reply) string {
	a.t.Helper()
	var saved struct{ ID string }
	if err := json.Unmarshal([]byte(r.has(http.StatusOK).body), &saved); err != nil {
		a.t.Error(err)
	}
	return saved.ID
}

// listsAll checks that the 25 records that the application starts with come whole, from its three pages.
func (a application) listsAll() reply {
	a.t.Helper()
	r := a.call("list", "").has(http.StatusOK)
	var list struct{ Row []struct{ Name string } }
	if err := json.Unmarshal([]byte(r.body), &list); err != nil {
		a.t.Fatal(err)
	}
	names := map[string]bool{}
	for _, row := range list.Row {
		names[row.Name] = true
	}
	if len(list.Row) != 25 || len(names) != 25 || !names["old0"] || !names["old24"] || r.header.Get("Weft-Degraded") != "" {
		a.t.Errorf("the list is %s, with the headers %v", r.body, r.header)
	}
	return r
}

// createsApart has eight callers create three records each at once. The function stored reads
// the name for an id from the application's own store.
func (a application) createsApart(stored func(id string) string) {
	a.t.Helper()
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for round := range 3 {
				name := fmt.Sprintf("Zoë & <%d> ~*+ %d", caller, round)
				id := a.idIn(a.call("create", fmt.Sprintf("page=p%d_%d&name=%s", caller, round, url.QueryEscape(name))))
				if got := stored(id); got != name {
					a.t.Errorf("the caller of %q got the id %s, which is that of %q", name, id, got)
				}
			}
		})
	}
	callers.Wait()
}

// upload sends a file as a browser would, with a name for the record.
func (a application) upload(service, filename string, content []byte) reply {
	a.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", filename)
	if err != nil {
		a.t.Fatal(err)
	}
	_, err = part.Write(content)
	if err := cmp.Or(err, form.WriteField("name", filename), form.Close()); err != nil {
		a.t.Fatal(err)
	}
	return a.post("/site."+service+"?"+rightPassword, form.FormDataContentType(), body.String(), acceptJSON)
}

// keepsAFile uploads one with every byte in it, and downloads it again.
func (a application) keepsAFile(service string) {
	a.t.Helper()
	content := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{17}).Read(content) // it never fails
	content = slices.Concat([]byte("\r\n--\r\n"), content, []byte("\r\n"))
	id := a.idIn(a.upload(service, "scan.pdf", content))

	response, err := http.Get(a.url + "/download?" + rightPassword + "&id=" + url.QueryEscape(id))
	if err != nil {
		a.t.Fatal(err)
	}
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); err != nil || !bytes.Equal(got, content) {
		a.t.Errorf("the file has changed: %d bytes came for %d, with the status %d: %v", len(got), len(content), response.StatusCode, err)
	}
}

func (a application) refusesAWrongPassword() {
	a.t.Helper()
	a.get("/site.list?password=stale").has(http.StatusUnauthorized, "the login failed")
}

// nameIn returns a function that reads a record's name from a table of SQLite.
func (a application) nameIn(database, table string) func(id string) string {
	const script = `import sqlite3, sys
print(sqlite3.connect(sys.argv[1], 30).execute(f"select name from {sys.argv[2]} where id = ?", sys.argv[3:]).fetchone()[0])`
	return func(id string) string {
		out, err := exec.Command("/usr/bin/python3", "-X", "utf8", "-c", script, filepath.Join(a.data, database), table, id).CombinedOutput()
		if err != nil {
			a.t.Errorf("%v: %s", err, out)
		}
		return strings.TrimSpace(string(out))
	}
}

// TestInteropDjangoAdmin needs Debian's python3-django.
func TestInteropDjangoAdmin(t *testing.T) {
	a := startApplication(t, "django", func(port, data string) []string {
		return []string{"/usr/bin/python3", "testdata/sites/django_shop.py", port, data}
	})
	a.refusesAWrongPassword()
	a.listsAll().has(http.StatusOK, `"2026-09-01T18:30:00+02:00"`, `"2026-12-30T17:30:00+01:00"`)
	a.call("list", "q=nobody").is(`{"row":[]}`)
	a.createsApart(a.nameIn("shop.db", "shop_customer"))

	a.call("create", "name=cleared&active=false&tier=Gold").has(http.StatusOK, `"tier":"g","active":false`)
	a.call("create", "name=untouched").has(http.StatusOK, `"tier":"b","active":true`)
	a.call("create", "name=old1&email=nowhere").has(http.StatusUnprocessableEntity,
		`"reason":["Customer with this Name already exists.","Enter a valid email address."]`)
	a.keepsAFile("create")
	a.get("/download?id=1&" + rightPassword).has(http.StatusNotFound)

	// A draft of the list logs in, finds the pager and the types, and runs as it is.
	draft := a.command("inspect", "--login", "site.signIn", "password=open sesame", "http://django.test/admin/shop/customer/", "--widl")
	definition, _, _ := strings.Cut(draft.has(0, `PAGE="p"`, `TYPE="DateTime"`).body, "</WIDL>")
	a.write("draft.widl", definition+"</WIDL>")
	a.command("run", "draft.page", "password=open sesame", "--json").has(0, `"name":"untouched"`, `"credit":24.00`)

	// Its recording has the pages in files, and no token.
	a.command("test", "--record", "site.list", "password=open sesame").has(0)
	a.command("test").has(0, "ok ")
	pages, _ := filepath.Glob(filepath.Join(a.dir, "services", "site.list.*.html"))
	for _, path := range pages {
		if regexp.MustCompile(`csrfmiddlewaretoken" value="\w`).MatchString(read(t, path)) {
			t.Errorf("%s has a token", path)
		}
	}
	if len(pages) < 3 {
		t.Errorf("the pages are in %v", pages)
	}
}

// TestInteropAdminer needs Debian's adminer and php-sqlite3.
func TestInteropAdminer(t *testing.T) {
	a := startApplication(t, "adminer", func(port, data string) []string {
		return []string{"php", "-d", "session.save_path=" + data, "-d", "upload_tmp_dir=" + data, "-S", "127.0.0.1:" + port, "testdata/sites/adminer.php"}
	})
	a.refusesAWrongPassword()
	a.listsAll()
	a.createsApart(a.nameIn("stock.db", "part"))
	a.call("create", "name=old1").has(http.StatusUnprocessableEntity, "UNIQUE constraint failed")
	a.keepsAFile("create")
}

// TestInteropDokuWiki needs Debian's dokuwiki.
func TestInteropDokuWiki(t *testing.T) {
	prelude, err := filepath.Abs("testdata/sites/dokuwiki.php")
	if err != nil {
		t.Fatal(err)
	}
	a := startApplication(t, "dokuwiki", func(port, data string) []string {
		return []string{"php", "-d", "session.save_path=" + data, "-d", "auto_prepend_file=" + prelude, "-S", "127.0.0.1:" + port, "-t", "/usr/share/dokuwiki"}
	})
	a.refusesAWrongPassword()
	a.listsAll()
	a.createsApart(func(id string) string {
		text, _ := os.ReadFile(filepath.Join(a.data, "pages", id+".txt")) // a missing page is no name
		return string(text)
	})
	a.upload("upload", "tool.exe", []byte("MZ")).has(http.StatusUnprocessableEntity, "extension is forbidden")
	a.keepsAFile("upload")
}
