package xslt

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/dtd"
	"github.com/weft/weft/internal/xml/xmltree"
)

const prefixes = ` xmlns:xsl="` + namespaceXSLT + `" xmlns:exsl="http://exslt.org/common" xmlns:set="http://exslt.org/sets"
	xmlns:str="http://exslt.org/strings" xmlns:math="http://exslt.org/math" xmlns:date="http://exslt.org/dates-and-times"
	xmlns:func="http://exslt.org/functions" xmlns:dyn="http://exslt.org/dynamic" xmlns:ms="urn:schemas-microsoft-com:xslt"
	xmlns:xalan="http://xml.apache.org/xalan" xmlns:w="http://www.csis.hku.hk/~wsipl" xmlns:my="urn:my"
	exclude-result-prefixes="exsl set str math date dyn ms xalan w my" extension-element-prefixes="func"`

// sheet puts declarations on the first line of a stylesheet.
func sheet(declarations string) string { return sheetOf("1.0", declarations) }

func sheetOf(version, declarations string) string {
	return `<xsl:stylesheet version="` + version + `"` + strings.ReplaceAll(prefixes, "\n", " ") + ">" + declarations + "</xsl:stylesheet>"
}

// root is a template for the root.
func root(body string) string { return `<xsl:template match="/">` + body + `</xsl:template>` }

func valueAt(expression string) string { return `<xsl:value-of select="` + expression + `"/>` }

func eachOf(selection, body string) string {
	return `<xsl:for-each select="` + selection + `">` + body + `</xsl:for-each>`
}

var noFiles = Files{Read: func(string) ([]byte, error) { return nil, fs.ErrNotExist }, Folders: []string{"no-such-folder"}}

func mustCompile(t testing.TB, stylesheet string) *Stylesheet {
	t.Helper()
	s, err := Compile("no-such-folder/s.xsl", []byte(stylesheet), noFiles)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outcome is what a run has written, or else its fault.
type outcome struct {
	text     string
	messages []string
	err      error
	// charged is what the request is still charged for afterwards.
	charged int64
}

func transformText(ctx context.Context, t testing.TB, s *Stylesheet, text string, l limits.Limits) (o outcome) {
	t.Helper()
	document, err := xmltree.ParseString(text, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, end := request.State{Now: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)}.Begin(ctx, l)
	defer end()
	budget := request.From(ctx).Budget
	in := Input{Children: xmltree.Inside(document.Root.Parent), DTD: dtd.IDsOf(text)}
	in.OnMessage = func(text string) { o.messages = append(o.messages, text) }
	result, err := s.Transform(ctx, in)
	o.charged = budget.Memory - budget.MemoryLeft()
	if err == nil {
		var written []byte
		written, err = result.Bytes(budget)
		o.text = string(written)
	}
	o.err = err
	return o
}

// bare returns a result without its XML declaration and its last line break.
func bare(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(text, `<?xml version="1.0"?>`+"\n"), "\n")
}

// writeFiles returns the new folder that has them.
func writeFiles(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// compileIn takes main.xsl, which may read only its own folder.
func compileIn(dir string) (*Stylesheet, error) {
	path := filepath.Join(dir, "main.xsl")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Compile(path, data, Files{Folders: []string{dir}, Read: source.ReadFile})
}
