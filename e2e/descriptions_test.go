package e2e

import (
	"strings"
	"testing"
)

func TestDescriptionsReachEveryListing(t *testing.T) {
	documented := strings.NewReplacer(
		`<operation name="GetTotal"><input`, "<operation name=\"GetTotal\"><documentation>Adds\r\n   <b>numbers</b>.</documentation><input",
		`maxOccurs="unbounded"/>`, `maxOccurs="unbounded"><xs:annotation><xs:documentation>A term.</xs:documentation></xs:annotation></xs:element>`,
	).Replace(read(t, "testdata/total.wsdl"))
	site := func(comment string) string {
		return `<WIDL NAME="w" TEMPLATE="shops" BASEURL="http://backend.test">
			<SERVICE NAME="page" URL="/" INPUT="in" OUTPUT="out"><comment>` + comment + ` page.</comment></SERVICE>
			<INPUT NAME="in"><VARIABLE NAME="q" comment="` + comment + ` words."/></INPUT>
			<OUTPUT NAME="out"><CONDITION TYPE="Failure" REF="doc.title" MATCH="Old" REBIND="old"/>
				<VARIABLE NAME="title" REFERENCE="doc.title" COMMENT="` + comment + ` title."/></OUTPUT>
			<OUTPUT NAME="old"><VARIABLE NAME="title" REFERENCE="doc.h1[0]" COMMENT="An old title."/></OUTPUT></WIDL>`
	}
	script := oneTask("", `<w:input name="a" description="An input."/>`, `<w:output name="b" description="An output."/>`)
	s := setup{
		files: files{
			"total.wsdl": documented,
			// Comments that differ do not keep one site from standing in for the other.
			"one.widl":   site("One"),
			"two.widl":   site("Two"),
			"s.wsipl":    strings.Replace(script, "<w:script ", `<w:script description="A &lt;script>." `, 1),
			"lines.sql":  "\uFEFF-- A query\r\n--- in two lines.\r\n\r\n-- Not this.\r\nselect 1 as a",
			"block.sql":  "/**\n * A query\n * in a block.\n */ select 1 as a",
			"inside.sql": "select 1 as a -- Not this.\n",
			"c.chain": `<orchestration description="A chain."><executionConstruct position="1"><sequential>
				<handler><name>a</name><address>service:s</address></handler></sequential></executionConstruct></orchestration>`,
		},
		routes: "weft /mcp weft.mcp {\nviews *\n}\nweft /api/* *",
	}
	g := s.start(t)
	offline := s.folder(t)
	listings := map[string]string{
		"MCP":     g.mcp("tools/list", "{}").body,
		"OpenAPI": g.get("/api/?openapi").body,
		"list":    offline.command("list", "--json").body,
	}
	for name, listing := range listings {
		for _, want := range []string{
			"Adds numbers.", "A term.", "One page.", "One words.", "One title.", "Two page.", `A \u003cscript\u003e.`, "An input.", "An output.",
			"A query in two lines.", "A query in a block.", "A chain.",
		} {
			isThere := strings.Contains(listing, `"`+want+`"`) || strings.Contains(listing, `"A <script>."`) && strings.Contains(want, "script")
			if !isThere {
				t.Errorf("%s lacks %s", name, want)
			}
		}
		if strings.Contains(listing, "Not this") {
			t.Errorf("%s has a later comment", name)
		}
	}
	offline.command("list").has(0, "DESCRIPTION", "Adds numbers.\n")
}
