package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/weft/weft/"

// A group is some folders, each with all the packages under it.
type group []string

func (g group) has(path string) bool {
	return slices.ContainsFunc(g, func(folder string) bool {
		return path == folder || strings.HasPrefix(path, folder+"/")
	})
}

var (
	caddyItself = group{"github.com/caddyserver"}
	programs    = group{"cmd", "e2e"}
	caddyHosts  = group{"cmd", "e2e", "caddymodule"}
	fronts      = group{"internal/front", "internal/workbench"}
	gatewayCore = group{"internal/gateway"}
	languages   = group{"wsipl", "widl", "internal/lang/sql", "internal/lang/chain", "internal/lang/wsmed", "internal/events/rules"}
	// The foundations know nothing of any one kind of service.
	foundations = group{"service", "internal/backend", "internal/soap", "internal/signature", "internal/request", "internal/source", "internal/xml", "internal/nats"}
	httpClient  = group{"internal/backend"}
	soapClient  = group{"internal/soap"}
)

// importRules are the architecture. Each says whether one package must not import another.
var importRules = []struct {
	rule    string
	forbids func(from, to string) bool
}{
	{"only caddymodule and the programs know Caddy", func(from, to string) bool {
		return (caddyItself.has(to) || to == "caddymodule") && !caddyHosts.has(from)
	}},
	{"nothing below a front knows one", func(from, to string) bool {
		return fronts.has(to) && !fronts.has(from) && !caddyHosts.has(from)
	}},
	{"only the fronts know the gateway", func(from, to string) bool {
		return gatewayCore.has(to) && !gatewayCore.has(from) && !fronts.has(from) && !caddyHosts.has(from)
	}},
	{"a language imports no other, but for WSMED, whose queries are SQL", func(from, to string) bool {
		return languages.has(from) && languages.has(to) && (from != "internal/lang/wsmed" || to != "internal/lang/sql")
	}},
	{"the foundations import only each other", func(from, to string) bool {
		return foundations.has(from) && !foundations.has(to) && !caddyItself.has(to)
	}},
	{"among the foundations, only SOAP needs the HTTP client", func(from, to string) bool {
		return foundations.has(from) && httpClient.has(to) && !httpClient.has(from) && !soapClient.has(from)
	}},
	{"the fake backends and the product know nothing of each other", func(from, to string) bool {
		return from == "testenv" || to == "testenv" && !programs.has(from)
	}},
}

func TestImportsFollowTheArchitecture(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, modulePath+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], modulePath)
		for _, imported := range paths[1:] {
			to, isOurs := strings.CutPrefix(imported, modulePath)
			if !isOurs && !caddyItself.has(to) {
				continue
			}
			for _, r := range importRules {
				if r.forbids(from, to) {
					t.Errorf("%s imports %s, but %s", from, to, r.rule)
				}
			}
		}
	}
}
