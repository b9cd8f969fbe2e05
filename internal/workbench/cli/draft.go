package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/recorder"
)

var attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")

// linesVariable reads a page as plain lines, for want of anything better.
const linesVariable = `    <VARIABLE NAME="line" TYPE="String[]" REFERENCE="doc.line[]" NULLOK="true"/>`

// skippedControls are the types of control that a person does not fill in.
var skippedControls = []string{"hidden", "submit", "reset", "button", "image"}

// controlTypes have the TYPE for each type of control that takes more than any text.
var controlTypes = map[string]string{"checkbox": "Boolean", "file": "File", "date": "Date", "number": "Decimal"}

// draft is the text of a WIDL file for one page.
type draft struct {
	text    strings.Builder
	address string
	login   draftLogin
	// names are those of the services and bindings.
	names draftNames
}

// writeDraft writes a service that reads the page's tables, and one for each of its forms. It
// leaves every value optional: what must be there is for the author to say.
func writeDraft(out io.Writer, p *page.Page, forms []page.Form, login draftLogin) error {
	d := &draft{address: p.URL.String(), login: login, names: draftNames{}}
	for _, name := range login.names {
		d.names[strings.ToLower(name)] = true
	}
	d.comment("A draft. Keep what you need, rename it, check each TYPE, and drop NULLOK where a value must be there.")
	for _, remark := range p.Remarks() {
		d.comment(remark)
	}
	d.line(`<WIDL MODE="browser"` + attribute("BASEURL", login.baseURL) + `>`)
	for _, element := range login.elements {
		d.line("  " + element)
	}
	d.addPage(p)

	answer := d.names.add("answer", "")
	for i, form := range forms {
		d.addForm(d.names.add(fmt.Sprint("submit", i), ""), form, answer)
	}
	if len(forms) > 0 {
		d.line(`  <OUTPUT NAME="` + answer + `">`)
		d.addLoginCondition()
		d.line(linesVariable)
		d.line(`  </OUTPUT>`)
	}
	d.line("</WIDL>")
	_, err := io.WriteString(out, d.text.String())
	return err
}

func (d *draft) line(text string) { d.text.WriteString(text + "\n") }

// comment adds one, whose text may come from the page.
func (d *draft) comment(text string) {
	d.line("<!-- " + strings.ReplaceAll(recorder.Printable(text), "--", "-%2D") + " -->")
}

// attribute returns one with a space before it, or "" if it has no value. The value may come from the page.
func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + attributeEscaper.Replace(recorder.Printable(value)) + `"`
}

// service returns the start of a SERVICE for the page.
func (d *draft) service(name string) string {
	return "  <SERVICE" + attribute("NAME", name) + attribute("URL", d.address) + attribute("LOGIN", d.login.service)
}

func (d *draft) addLoginCondition() {
	if d.login.condition != "" {
		d.line("    " + d.login.condition)
	}
}

// addPage adds the service that reads the page: a list of records for each table of data, and a
// variable for each value that has a label.
func (d *draft) addPage(p *page.Page) {
	contents := d.names.add("contents", "")
	d.line(d.service(d.names.add("page", "")) + attribute("OUTPUT", contents) + "/>")

	tables := slices.DeleteFunc(p.Tables(), func(t page.Table) bool { return len(t.Columns) == 0 })
	paging := ""
	if slices.ContainsFunc(tables, func(t page.Table) bool { return t.Records != "" }) {
		paging = pagingAttributes(p.Pager())
	}
	d.line(`  <OUTPUT` + attribute("NAME", contents) + paging + `>`)
	defer d.line(`  </OUTPUT>`)
	d.addLoginCondition()
	if p.IsFile() {
		d.line(`    <VARIABLE NAME="file" TYPE="File" REFERENCE="doc"/>`)
		return
	}

	d.line(`    <VARIABLE NAME="title" REFERENCE="doc.title" NULLOK="true"/>`)
	names := draftNames{"title": true}
	for _, t := range tables {
		if t.Records == "" {
			d.addColumns("    ", t.Columns, names)
			continue
		}
		d.line(`    <RECORD` + attribute("NAME", names.add("row", "")) + attribute("REFERENCE", t.Records) + `>`)
		if paging != "" {
			allowDashes(t.Columns)
		}
		d.addColumns("      ", t.Columns, draftNames{})
		d.line(`    </RECORD>`)
	}
	if len(tables) == 0 {
		d.line(linesVariable)
	}
}

// allowDashes lets typed columns have the usual sign for no value, which a later page may be the first to show.
func allowDashes(columns []page.Column) {
	for i, c := range columns {
		if c.Type != "" && !slices.Contains(c.Nulls, "-") {
			columns[i].Nulls = append(columns[i].Nulls, "-")
		}
	}
}

func pagingAttributes(pager page.Pager) string {
	text := attribute("NEXT", pager.Next) + attribute("PAGE", pager.Field)
	if pager.Field != "" && pager.From != 1 {
		text += attribute("FROM", strconv.Itoa(pager.From))
	}
	if pager.Step > 1 {
		text += attribute("STEP", strconv.Itoa(pager.Step))
	}
	return text
}

// addColumns adds a variable for each, named after its heading.
func (d *draft) addColumns(indent string, columns []page.Column, names draftNames) {
	for i, c := range columns {
		text := attribute("NAME", names.add(c.Heading, fmt.Sprint("column", i))) + attribute("TYPE", c.Type)
		if c.DecimalComma {
			text += attribute("DECIMAL", ",")
		}
		text += attribute("FORMAT", c.Format) + attribute("MONTHS", c.Months) + attribute("NULLS", strings.Join(c.Nulls, " "))
		d.line(indent + "<VARIABLE" + text + attribute("REFERENCE", c.Reference) + ` NULLOK="true"/>`)
	}
}

// addForm adds a service that submits a form, with an input for each control that a person would fill in.
func (d *draft) addForm(name string, form page.Form, answer string) {
	fields := d.names.add(name+" fields", "")
	d.line("")
	if len(form.Buttons) > 1 {
		const advice = "This presses %q. To press another, add PRESS with a reference to it: %.200s"
		d.comment(fmt.Sprintf(advice, form.Buttons[0], strings.Join(form.Buttons[1:], ", ")))
	}
	d.line(d.service(name) + attribute("FORM", form.Reference) + attribute("INPUT", fields) + attribute("OUTPUT", answer) + "/>")
	d.line(`  <INPUT NAME="` + fields + `">`)
	// An input with the name of one of the login's would be given the same value.
	names := draftNames{}
	for _, taken := range d.login.inputs {
		names[strings.ToLower(taken)] = true
	}
	for _, c := range form.Controls {
		if slices.Contains(skippedControls, c.Type) {
			continue
		}
		text := attribute("NAME", names.add(c.Name, "field")) + attribute("FORMNAME", c.Name) + attribute("TYPE", inputTypeOf(c))
		text += ` NULLOK="true"`
		if c.Type == "password" {
			text += ` SECRET="true"`
		}
		d.line("    <VARIABLE" + text + "/>")
	}
	d.line(`  </INPUT>`)
}

// inputTypeOf returns "" for one string.
func inputTypeOf(c page.Control) string {
	switch {
	case !c.IsList:
		return controlTypes[c.Type]
	case c.Type == "checkbox":
		return "String[]"
	}
	return cmp.Or(controlTypes[c.Type], "String") + "[]"
}
