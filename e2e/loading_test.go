package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBrokenConfigsNameTheirCause(t *testing.T) {
	good := files{"stock.wsipl": oneTask("", `<w:input name="n" type="int"/>`)}
	with := func(name, content string) files { return files{"stock.wsipl": good["stock.wsipl"], name: content} }
	site := func(output string) string {
		return `<WIDL TEMPLATE="t"><SERVICE NAME="s" URL="http://backend.test" OUTPUT="o"/><OUTPUT NAME="o"><VARIABLE NAME="` + output + `" REF="p"/></OUTPUT></WIDL>`
	}
	for want, s := range map[string]setup{
		"bad.wsipl:2:16: unknown variable $x":                       {files: with("bad.wsipl", oneTask("\n<w:if test='1+ $x'/>"))},
		"bad.wsipl:2:1: unknown service stok; did you mean stock?":  {files: with("bad.wsipl", oneTask("\n<w:call service='stok'/>"))},
		"bad.wsipl:2:1: stock needs the param n":                    {files: with("bad.wsipl", oneTask("\n<w:call service='stock'/>"))},
		"the service stock is also defined by":                      {files: with("sub/stock.wsipl", echo)},
		"b.widl:1:1: s differs from the one in":                     {files: files{"a.widl": site("x"), "b.widl": site("y")}},
		"Caddyfile:19: unknown service stocks; did you mean stock?": {files: good, routes: "weft stocks"},
		"Caddyfile:14: unknown service other":                       {files: good, options: "service other {\nsafe\n}"},
		"a lone * is a matcher":                                     {routes: "weft *"},
		"unknown option retry; did you mean retries?":               {options: "service * {\nretry 2\n}"},
		"want a duration such as 5s, not 5":                         {options: "limits {\ntimeout 5\n}"},
		"{env.UNSET_KEY} is empty":                                  {options: "service * {\nparam k {env.UNSET_KEY}\n}"},
		"unrecognized placeholder {evn.KEY}":                        {options: "service * {\nauth bearer {evn.KEY}\n}"},
		"the param n for stock is not of type int":                  {files: good, options: "service * {\nparam n many\n}"},
		"want an origin with no path":                               {options: "allow http://partner.test/api"},
		"cannot stand in an upstream":                               {options: "upstream u.test {\nto 127.0.0.1:1\nhandle_response {\nrespond x\n}\n}"},
		"reading the services folder":                               {options: "services ./absent"},
	} {
		if _, caddyfile := s.prepare(t); !strings.Contains(errorText(load(t, caddyfile)), want) {
			t.Errorf("got %v\nwant %s", load(t, caddyfile), want)
		}
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestTheCatalogFollowsItsFolder(t *testing.T) {
	says := func(word string) string { return oneTask("<w:compose>" + word + "</w:compose>") }
	g := setup{files: files{"first.wsipl": says("one"), "old.wsipl": echo, ".draft.wsipl": "<"}}.start(t)
	g.write("first.wsipl", says("two"))
	g.write("sub/second.wsipl", says("new"))
	if err := os.Remove(filepath.Join(g.dir, "services", "old.wsipl")); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the changes took effect", func() bool {
		wsdl := g.get("/?wsdl").body
		return g.get("/first").has(http.StatusOK).body == "<result>two</result>" && strings.Contains(wsdl, `"second"`) && !strings.Contains(wsdl, `"old"`)
	})
	g.write("first.wsipl", "\n<w:script")
	eventually(t, "the broken edit was logged", func() bool { return strings.Contains(g.log(), "first.wsipl:2:") })
	g.get("/first").is("<result>two</result>")
	g.write("first.wsipl", says("three"))
	eventually(t, "the mended file took effect", func() bool { return g.get("/first").body == "<result>three</result>" })
}
