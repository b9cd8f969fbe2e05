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

var attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")

// linesVariable reads a page as plain lines, for want of anything better.
const linesVariable = `    <VARIABLE NAME="line" TYPE="String[]" REFERENCE="doc.line[]" NULLOK="true"/>`

// skippedControls are the types of control that a person does not type into.
var skippedControls = []string{"hidden", "submit", "reset", "button", "image", "file"}

// draft is the text of a WIDL file for one page.
type draft struct {
	text    strings.Builder
	address string
}

// writeDraft writes a service that reads the page's tables, and one for each of its forms.
// It leaves every value a string, and optional: what a cell means is for the author to say.
func writeDraft(out io.Writer, address *url.URL, tables []page.Table, forms []page.Form) error {
	d := &draft{address: address.String()}
	d.line("<!-- A draft. Keep what you need, rename it, give it a TYPE, and drop NULLOK where a value must be there. -->")
	d.line("<WIDL>")
	d.addPage(tables)
	for i, form := range forms {
		d.addForm(fmt.Sprint("submit", i), form)
	}
	if len(forms) > 0 {
		d.line(`  <OUTPUT NAME="answer">`)
		d.line(linesVariable)
		d.line(`  </OUTPUT>`)
	}
	d.line("</WIDL>")
	_, err := io.WriteString(out, d.text.String())
	return err
}

// line adds one. The values come from the page, so they are escaped for an attribute.
func (d *draft) line(format string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = attributeEscaper.Replace(recorder.Printable(value))
	}
	fmt.Fprintf(&d.text, format+"\n", escaped...)
}

// addPage adds the service that reads the page: a list of records for each table of data.
func (d *draft) addPage(tables []page.Table) {
	d.line(`  <SERVICE NAME="page" URL="%s" OUTPUT="contents"/>`, d.address)
	d.line(`  <OUTPUT NAME="contents">`)
	d.line(`    <VARIABLE NAME="title" REFERENCE="doc.title" NULLOK="true"/>`)
	tables = slices.DeleteFunc(tables, func(t page.Table) bool { return t.IsLayout })
	names := draftNames{"title": true}
	for _, t := range tables {
		d.addTable(names.add("row", ""), t)
	}
	if len(tables) == 0 {
		d.line(linesVariable)
	}
	d.line(`  </OUTPUT>`)
}

// addTable adds a record for a table's rows. Its variables are named after the headings.
func (d *draft) addTable(name string, t page.Table) {
	rows := fmt.Sprintf("%s.tr[%d-end]", t.Reference, t.FirstRow)
	d.line(`    <RECORD NAME="%s" REFERENCE="%s">`, name, rows)
	names := draftNames{}
	for i, c := range t.Columns {
		variable := names.add(c.Heading, fmt.Sprint("column", i))
		d.line(`      <VARIABLE NAME="%s" REFERENCE="%s" NULLOK="true"/>`, variable, c.Reference)
	}
	d.line(`    </RECORD>`)
}

// addForm adds a service that submits a form, with an input for each control that a person would fill in.
func (d *draft) addForm(name string, form page.Form) {
	d.line("")
	d.line(`  <SERVICE NAME="%s" URL="%s" FORM="%s" INPUT="%[1]sFields" OUTPUT="answer"/>`, name, d.address, form.Reference)
	d.line(`  <INPUT NAME="%sFields">`, name)
	names := draftNames{}
	for _, c := range form.Controls {
		if slices.Contains(skippedControls, c.Type) {
			continue
		}
		secret := ""
		if c.Type == "password" {
			secret = ` SECRET="true"`
		}
		variable := names.add(c.Name, "field")
		d.line(`    <VARIABLE NAME="%s" FORMNAME="%s" NULLOK="true"`+secret+`/>`, variable, c.Name)
	}
	d.line(`  </INPUT>`)
}

// draftNames are the names in use. They are in lower case, as SQL would not tell them apart.
type draftNames map[string]bool

// add returns a new name that is made of the text, or else of the fallback.
func (taken draftNames) add(text, fallback string) string {
	base := camelCase(text)
	if !xmltree.IsName(base) {
		base = cmp.Or(fallback, "value")
	}
	name := base
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(base, n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// camelCase makes a name such as lastTrade of a heading such as "Last trade:". It takes up to four words.
func camelCase(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var name string
	for i, word := range words[:min(len(words), 4)] {
		runes := []rune(strings.ToLower(word))
		if i > 0 {
			runes[0] = unicode.ToUpper(runes[0])
		}
		name += string(runes)
	}
	return name
}
