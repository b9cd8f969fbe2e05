package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/xml/xmltree"
)

var inAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")

// writeDraft leaves every value a string, and optional: what a cell means is for the author to say.
func writeDraft(out io.Writer, address *url.URL, tables []page.Table, forms []page.Form) error {
	var draft strings.Builder
	line := func(format string, values ...string) {
		escaped := make([]any, len(values))
		for i, value := range values {
			escaped[i] = inAttribute.Replace(recorder.Printable(value))
		}
		fmt.Fprintf(&draft, format+"\n", escaped...)
	}
	line("<!-- A draft. Keep what you need, rename it, give it a TYPE, and drop NULLOK where a value must be there. -->")
	line("<WIDL>")
	line(`  <SERVICE NAME="page" URL="%s" OUTPUT="contents"/>`, address.String())
	line(`  <OUTPUT NAME="contents">`)
	line(`    <VARIABLE NAME="title" REFERENCE="doc.title" NULLOK="true"/>`)
	tables = slices.DeleteFunc(tables, func(t page.Table) bool { return t.IsLayout })
	records := draftNames{"title": true}
	for _, t := range tables {
		line(`    <RECORD NAME="%s" REFERENCE="%s">`, records.add("row", ""), fmt.Sprintf("%s.tr[%d-end]", t.Reference, t.FirstRow))
		names := draftNames{}
		for i, c := range t.Columns {
			line(`      <VARIABLE NAME="%s" REFERENCE="%s" NULLOK="true"/>`, names.add(c.Heading, fmt.Sprint("column", i)), c.Reference)
		}
		line(`    </RECORD>`)
	}
	const lines = `    <VARIABLE NAME="line" TYPE="String[]" REFERENCE="doc.line[]" NULLOK="true"/>`
	if len(tables) == 0 {
		line(lines)
	}
	line(`  </OUTPUT>`)
	for i, form := range forms {
		name, names := fmt.Sprint("submit", i), draftNames{}
		line("\n"+`  <SERVICE NAME="%s" URL="%s" FORM="%s" INPUT="%[1]sFields" OUTPUT="answer"/>`, name, address.String(), form.Reference)
		line(`  <INPUT NAME="%sFields">`, name)
		for _, c := range form.Controls {
			if !slices.Contains([]string{"hidden", "submit", "reset", "button", "image", "file"}, c.Type) {
				secret := map[bool]string{true: ` SECRET="true"`}[c.Type == "password"]
				line(`    <VARIABLE NAME="%s" FORMNAME="%s" NULLOK="true"`+secret+`/>`, names.add(c.Name, "field"), c.Name)
			}
		}
		line(`  </INPUT>`)
	}
	if len(forms) > 0 {
		line(`  <OUTPUT NAME="answer">` + "\n" + lines + "\n  </OUTPUT>")
	}
	line("</WIDL>")
	_, err := io.WriteString(out, draft.String())
	return err
}

// draftNames are by their lower case, as SQL would not tell them apart.
type draftNames map[string]bool

// add makes a name such as lastTrade of a heading such as "Last trade:".
func (taken draftNames) add(text, fallback string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var name string
	for i, word := range words[:min(len(words), 4)] {
		runes := []rune(strings.ToLower(word))
		if i > 0 {
			runes[0] = unicode.ToUpper(runes[0])
		}
		name += string(runes)
	}
	if !xmltree.IsName(name) {
		name = cmp.Or(fallback, "value")
	}
	for base, n := name, 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(base, n)
	}
	taken[strings.ToLower(name)] = true
	return name
}
