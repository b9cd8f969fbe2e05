//go:build install

package e2e

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/testenv"
)

// TestInstall runs the shell blocks of docs/install.md on a clone of the working tree.
// It needs git and xcaddy, and lets Go fetch modules.
func TestInstall(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	shell := func(t *testing.T, dir, script string, environment ...string) {
		command := exec.CommandContext(t.Context(), "bash", "-euc", script)
		command.Dir, command.Env = dir, append(os.Environ(), environment...)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s\n%v\n%s", script, err, output)
		}
	}
	clone := t.TempDir()
	shell(t, clone, `git init -q -b main && git --work-tree="$ROOT" add -A && git -c user.name=test -c user.email=test@example.com commit -qm snapshot && git checkout -q .`, "ROOT="+root)

	var blocks []string
	for _, block := range fence.FindAllStringSubmatch(read(t, "../docs/install.md"), -1) {
		if block[1] == "shell" {
			blocks = append(blocks, block[3])
		}
	}
	if len(blocks) != 4 {
		t.Fatalf("%d shell blocks were found", len(blocks))
	}
	for name, script := range map[string]string{"go install": blocks[0], "xcaddy": blocks[1] + blocks[2], "own module": blocks[1] + blocks[3]} {
		t.Run(name, func(t *testing.T) {
			built := t.TempDir()
			// Without xcaddy's own flags, the packages that Go has compiled already will do.
			shell(t, built, script, "WEFT="+clone, "GOBIN="+built, "XCADDY_GO_BUILD_FLAGS=-buildvcs=false")
			servesTheExample(t, filepath.Join(built, "caddy"), root)
		})
	}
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
	command.Dir, command.Env = dir, append(os.Environ(), "WEFT_BACKENDS="+backends.Address(), "WEFT_PORT="+port)
	launch(t, command)
	g := &gateway{t, "http://127.0.0.1:" + port, dir}
	g.awaitText("/offer?product=DVD", "<inStock>650</inStock>")
	g.get(sqlPath("select count(*) as n from GetAllStates"), acceptJSON).is(`{"row":[{"n":51}]}`)
	if r := g.get("/console").has(http.StatusOK); !strings.HasPrefix(r.header.Get("Content-Type"), "text/html") {
		t.Error(r.header)
	}
}
