package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/testenv"
)

var (
	fence   = regexp.MustCompile("(?ms)^```(\\w+) ?([^\n]*)\n(.*?)^```$")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// notInAnchors matches what GitHub drops from a heading to make its anchor.
	notInAnchors = regexp.MustCompile(`[^\w -]`)
	curl         = regexp.MustCompile(`^curl 'http://127.0.0.1:8080([^']*)'((?: -H '[^']*')*)(?: (-d|--data-urlencode) ("[^"]*"|'[^']*'))?(?: -X (\w+))?(?: -w '([^']*)')?$`)
	header       = regexp.MustCompile(`-H '([^']*)'`)
	traceID      = regexp.MustCompile(`[0-9a-f]{32}`)
)

func manualPages() []string {
	top, _ := filepath.Glob("../docs/*.md")
	nested, _ := filepath.Glob("../docs/*/*.md")
	return slices.Concat(top, nested, []string{"../README.md", "../CONTRIBUTING.md"})
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	inReadme := map[string]bool{}
	for _, path := range manualPages() {
		for _, found := range link.FindAllStringSubmatch(fence.ReplaceAllString(read(t, path), ""), -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(found[1], filepath.Base(path)))
			inReadme[target] = inReadme[target] || path == "../README.md"
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if found[2] != "" && !slices.Contains(anchorsIn(read(t, target)), found[2]) {
				t.Errorf("%s: %s has no heading for #%s", path, target, found[2])
			}
		}
	}
	for _, path := range manualPages() {
		if !inReadme[path] && path != "../README.md" {
			t.Error("the README does not lead to", path)
		}
	}
}

func anchorsIn(page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		anchor := notInAnchors.ReplaceAllString(strings.ToLower(found[1]), "")
		anchors = append(anchors, strings.ReplaceAll(anchor, " ", "-"))
	}
	return anchors
}

func TestDocs(t *testing.T) {
	definitions, sessions := files{}, ""
	for _, path := range manualPages() {
		text := read(t, path)
		for _, block := range fence.FindAllStringSubmatch(text, -1) {
			switch language, name, content := block[1], block[2], block[3]; {
			case strings.HasPrefix(name, "tutorial/"), strings.HasPrefix(name, "extension/"), name == "config": // they have tests of their own
			case strings.HasPrefix(name, "examples/"):
				if content != read(t, "../"+name) {
					t.Errorf("%s shows another %s", path, name)
				}
			case name != "" || language == "xml":
				definitions[cmp.Or(name, "unnamed.wsipl")] = content
			case language == "caddyfile":
				if _, err := adapt(content); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			case language == "console":
				sessions += "\n" + content
			}
		}
	}

	g, _ := startExample(t, definitions)
	g.runSessions(sessions)
}

// runSessions runs the curl lines of some console blocks, and compares what they show.
func (g *gateway) runSessions(sessions string) {
	t := g.t
	commands := strings.Split(sessions, "\n$ ")[1:]
	for _, session := range commands {
		command, want, _ := strings.Cut(session, "\n")
		parts := curl.FindStringSubmatch(command)
		if parts == nil {
			t.Error("cannot run", command)
			continue
		}
		var headers []string
		for _, h := range header.FindAllStringSubmatch(parts[2], -1) {
			headers = append(headers, h[1])
		}
		method, body := http.MethodGet, parts[4]
		if body != "" {
			method, body = http.MethodPost, body[1:len(body)-1]
		}
		if name, value, _ := strings.Cut(body, "="); parts[3] == "--data-urlencode" {
			body = name + "=" + url.QueryEscape(value)
		}
		if body != "" && !strings.Contains(parts[2], "Content-Type") {
			headers = append(headers, "Content-Type: application/x-www-form-urlencoded")
		}
		r := g.send(t.Context(), cmp.Or(parts[5], method), parts[1], body, headers...)
		writeOut := strings.NewReplacer("%{http_code}", fmt.Sprint(r.status), "%header{location}", r.header.Get("Location"), `\n`, "")
		got := strings.TrimSpace(r.body + "\n" + writeOut.Replace(parts[6]))
		if traceID.ReplaceAllString(got, "") != traceID.ReplaceAllString(withoutDeclaration(want), "") {
			t.Errorf("%s\n got %s\nwant %s", command, got, want)
		}
	}
	if len(commands) == 0 {
		t.Error("no examples were found")
	}
}

func TestTheReadmesCaddyfileIsValid(t *testing.T) {
	t.Parallel()
	_, caddyfile, _ := strings.Cut(read(t, "../README.md"), "```caddyfile\n")
	caddyfile, _, _ = strings.Cut(caddyfile, "```")
	validate := caddyProcess(t, "..", "validate", "--adapter", "caddyfile", "--config", "-")
	validate.Stdin = strings.NewReader(caddyfile)
	if output, err := validate.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheJSONConfig(t *testing.T) {
	t.Chdir("..")
	backends, port := testenv.Start(), freePort(t)
	defer backends.Close()
	_, config, _ := strings.Cut(read(t, "docs/reference/json-config.md"), "```json config\n{")
	config, _, _ = strings.Cut(config, "```")
	config = strings.NewReplacer("127.0.0.1:9000", backends.Address(), ":8080", ":"+port).Replace(config)
	if err := loadJSON(t, []byte(`{"admin": {"disabled": true, "config": {"persist": false}},`+config)); err != nil {
		t.Fatal(err)
	}
	g := &gateway{t: t, url: "http://127.0.0.1:" + port}
	g.get("/offer/DVD").has(http.StatusOK, "<inStock>650</inStock>", "<price>18.50</price>")
}
