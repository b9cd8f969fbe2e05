//go:build interop

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestInteropOpenAPI needs kin-openapi's validate command, and Debian's python3-jsonschema.
func TestInteropOpenAPI(t *testing.T) {
	g, _ := startExample(t, nil)
	path := filepath.Join(g.dir, "openapi.json")
	for _, route := range []string{"/api/", "/orders", "/sql", "/wsmed/", "/customers", "/purchases"} {
		if err := os.WriteFile(path, []byte(g.get(route+"?openapi").body), 0o644); err != nil {
			t.Fatal(err)
		}
		output(t, "validate", path)
	}
	got := output(t, "/usr/bin/python3", "e2e/testdata/replies.py", g.url+"/api/?openapi",
		"/api/weather?days=2", "/api/search?customer=Caf%C3%A9+M%C3%BCller", "/api/GetAllStates", "/api/near?state=GA&within=5", "/api/weather?days=x")
	if strings.Join(strings.Fields(got), " ") != "200 200 200 200 400" {
		t.Error(got)
	}
}

// TestInteropScriptSchema needs xmllint.
func TestInteropScriptSchema(t *testing.T) {
	arguments := []string{"--noout", "--nonet", "--schema", "../schemas/wsipl.xsd"}
	top, _ := filepath.Glob("../examples/*.wsipl")
	nested, _ := filepath.Glob("../examples/*/*.wsipl")
	if got := output(t, "xmllint", append(append(arguments, top...), nested...)...); len(top) == 0 || strings.Count(got, " validates") != len(top)+len(nested) {
		t.Error(got)
	}
	isValid := func(source string) bool {
		xmllint := exec.CommandContext(t.Context(), "xmllint", append(arguments, "-")...)
		xmllint.Stdin = strings.NewReader(source)
		return xmllint.Run() == nil
	}
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range pages {
		for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
			if strings.HasSuffix(block[2], ".wsipl") && !isValid(block[3]) {
				t.Error(page, block[2], "does not validate")
			}
		}
	}
	for _, wrong := range []string{`<w:cal/>`, `<w:call styl="DOC"/>`, `<w:if/>`, `<own/>`, `<w:compose><own><w:value-of/></own></w:compose>`} {
		if isValid(oneTask(wrong)) {
			t.Error(wrong, "validates")
		}
	}
}
