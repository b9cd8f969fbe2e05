package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are from the top down. A package imports only from layers below its own.
var layers = []string{
	"cmd/caddy cmd/demo cmd/bench e2e",
	"caddymodule",
	"internal/cli internal/console internal/usertest",
	"internal/edge",
	"internal/catalog",
	"internal/wsmed",
	"wsipl widl internal/query internal/monitor internal/chain",
	"internal/wsdl internal/page internal/table internal/rules internal/broker",
	"internal/soap internal/htmltree internal/schema",
	"internal/backend internal/expr",
	"internal/fanout internal/generic internal/openapi internal/clientgen",
	"internal/jsonxml internal/tracing internal/probe",
	"internal/limits internal/secrets internal/event",
	"internal/fault internal/xsd internal/definition internal/spelling",
	"service",
	"internal/xmltree",
	"internal/charsets internal/outline testenv",
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/weft/weft/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layerOf := func(path string) int {
		return slices.IndexFunc(layers, func(layer string) bool {
			return slices.Contains(strings.Fields(layer), strings.TrimPrefix(path, module))
		})
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		own := layerOf(paths[0])
		if own < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			upwards := strings.HasPrefix(imported, module) && (layerOf(imported) <= own || imported == module+"testenv" && own > 0)
			if upwards || strings.HasPrefix(imported, "github.com/caddyserver/") && own > layerOf("caddymodule") {
				t.Errorf("%s may not import %s", paths[0], imported)
			}
		}
	}
}
