//go:build install

package e2e

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/testenv"
)

func shell(t *testing.T, dir, script string, environment ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-euc", script)
	command.Dir = dir
	command.Env = append(os.Environ(), environment...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
}

// shellBlocks returns those of a page, which must have so many.
func shellBlocks(t *testing.T, page string, count int) []string {
	var blocks []string
	for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
		if block[1] == "shell" {
			blocks = append(blocks, block[3])
		}
	}
	if len(blocks) != count {
		t.Fatalf("%s has %d shell blocks", page, len(blocks))
	}
	return blocks
}

// TestInstall runs the shell blocks of docs/install.md and docs/extending.md on a clone of the
// working tree. It needs git, xcaddy and nginx, and lets Go fetch modules.
func TestInstall(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	clone := t.TempDir()
	shell(t, clone, `git init -q -b main && git --work-tree="$ROOT" add -A && git -c user.name=test -c user.email=test@example.com commit -qm snapshot && git checkout -q .`, "ROOT="+root)
	build := func(t *testing.T, dir, script string) {
		// Without xcaddy's own flags, the packages that Go has compiled already will do.
		shell(t, dir, script, "WEFT="+clone, "GOBIN="+dir, "XCADDY_GO_BUILD_FLAGS=-buildvcs=false")
	}

	blocks := shellBlocks(t, "../docs/install.md", 4)
	fromGit := blocks[1]
	for name, script := range map[string]string{"go install": blocks[0], "xcaddy": fromGit + blocks[2], "own module": fromGit + blocks[3]} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			build(t, dir, script)
			servesTheExample(t, filepath.Join(dir, "caddy"), root)
		})
	}
	t.Run("outside module", func(t *testing.T) {
		dir := t.TempDir()
		sessions := writeExtension(t, dir)
		build(t, dir, fromGit+shellBlocks(t, "../docs/extending.md", 1)[0])
		servesTheExtension(t, dir, sessions)
	})
}

// writeExtension writes out the files that docs/extending.md shows, and returns its console blocks.
func writeExtension(t *testing.T, dir string) (sessions string) {
	for _, block := range fence.FindAllStringSubmatch(read(t, "../docs/extending.md"), -1) {
		name, isFile := strings.CutPrefix(block[2], "extension/")
		switch {
		case block[1] == "console":
			sessions += "\n" + block[3]
		case isFile:
			writeFile(t, filepath.Join(dir, name), block[3])
		}
	}
	return sessions
}

func writeFile(t *testing.T, path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// nginxAround is a whole config around the location that the page shows.
const nginxAround = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen 127.0.0.1:PORT;
		default_type text/xml;
		root .;
		include location.conf;
	}
}`

// servesTheExtension has nginx judge the signatures that the page's auth scheme makes.
func servesTheExtension(t *testing.T, dir, sessions string) {
	nginxPort := freePort(t)
	writeFile(t, filepath.Join(dir, "nginx.conf"), strings.Replace(nginxAround, "PORT", nginxPort, 1))
	writeFile(t, filepath.Join(dir, "prices/DVD.xml"), "<price>18.50</price>")
	launch(t, exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	nginx := &gateway{t: t, url: "http://127.0.0.1:" + nginxPort}
	eventually(t, "nginx refuses a request that is not signed", func() bool {
		return nginx.get("/prices/DVD.xml").status == http.StatusForbidden
	})

	caddyfile := read(t, filepath.Join(dir, "Caddyfile"))
	start := func(secret string) *gateway {
		port := freePort(t)
		local := strings.NewReplacer(
			"{\n\tweft {", "{\n\tadmin off\n\tweft {",
			":8080 {", ":"+port+" {\n\tbind 127.0.0.1",
			"127.0.0.1:8081", "127.0.0.1:"+nginxPort,
		)
		command := exec.CommandContext(t.Context(), filepath.Join(dir, "caddy"), "run", "--adapter", "caddyfile", "--config", "-")
		command.Dir = dir
		command.Env = append(os.Environ(), "LINK_SECRET="+secret)
		command.Stdin = strings.NewReader(local.Replace(caddyfile))
		launch(t, command)
		g := &gateway{t: t, url: "http://127.0.0.1:" + port}
		eventually(t, "Caddy answers", func() bool { return g.get("/").status != 0 })
		return g
	}

	g := start("open sesame")
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() { g.runSessions(sessions) })
	}
	clients.Wait()
	start("another secret").get("/quote?product=DVD&currency=GBP").has(http.StatusBadGateway, "403 Forbidden")
}

func servesTheExample(t *testing.T, binary, root string) {
	backends, port, dir := testenv.Start(), freePort(t), t.TempDir()
	defer backends.Close()
	if err := cmp.Or(
		os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))),
		os.CopyFS(filepath.Join(dir, "testenv/wsdl"), os.DirFS(filepath.Join(root, "testenv/wsdl"))),
		os.WriteFile(filepath.Join(dir, "Caddyfile"), []byte(read(t, filepath.Join(root, "Caddyfile.example"))), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), binary, "run")
	command.Dir = dir
	command.Env = append(os.Environ(), "WEFT_BACKENDS="+backends.Address(), "WEFT_PORT="+port)
	launch(t, command)
	g := &gateway{t, "http://127.0.0.1:" + port, dir}
	g.awaitText("/offer?product=DVD", "<inStock>650</inStock>")
	g.get(sqlPath("select count(*) as n from GetAllStates"), acceptJSON).is(`{"row":[{"n":51}]}`)
	if r := g.get("/console").has(http.StatusOK); !strings.HasPrefix(r.header.Get("Content-Type"), "text/html") {
		t.Error(r.header)
	}
}
