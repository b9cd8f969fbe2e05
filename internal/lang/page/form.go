package page

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/weft/weft/internal/xml/htmltree"
)

// ownerMark is an attribute given to each form, and to each control that the
// parser met while that form was open.
const ownerMark = "data-weft-form"

// Form finds a form and fills it in. The inputs replace the fields of their
// names, or are added; one that names a submit button presses that button.
func (p *Page) Form(q Query, inputs []Field) (*Submission, error) {
	marked, err := p.withOwners()
	if err != nil {
		return nil, err
	}
	found, err := marked.First(q, Match{})
	if err != nil {
		return nil, err
	}
	form := found.node
	if form.DataAtom != atom.Form {
		return nil, &Miss{Step: q.String() + " as a form"}
	}

	controls := marked.controlsOf(form)
	button := pressedButton(controls, inputs)
	s := marked.emptySubmission(form, button)
	for _, control := range controls {
		s.Fields = marked.appendFields(s.Fields, control, control == button, s.Charset)
	}
	s.Fields = override(s.Fields, inputs)
	return s, nil
}

// emptySubmission works out where and how a form is sent. The button may be nil.
func (p *Page) emptySubmission(form, button *html.Node) *Submission {
	s := &Submission{Method: http.MethodGet, URL: p.URL, Charset: formCharset(form, p.Charset), replacesQuery: true}
	if strings.EqualFold(formSetting(form, button, "method"), http.MethodPost) {
		s.Method = http.MethodPost
		s.multipart = strings.EqualFold(formSetting(form, button, "enctype"), "multipart/form-data")
	}
	if action := strings.TrimSpace(formSetting(form, button, "action")); action != "" {
		var err error
		if s.URL, err = p.Resolve(action); err != nil {
			s.URL = &url.URL{} // which no rule allows
		}
	}
	return s
}

// formSetting returns an attribute of a form, unless the button overrides it, as formaction does action.
func formSetting(form, button *html.Node, name string) string {
	if button != nil && has(button, "form"+name) {
		return attributeOr(button, "form"+name, "")
	}
	return attributeOr(form, name, "")
}

// withOwners marks the source and reads it again. A form opened inside a table holds none
// of its controls in the tree, and the parser does not say which were its.
func (p *Page) withOwners() (*Page, error) {
	marked, err := htmltree.ParseString(p.ctx, markOwners(p.Source))
	if err != nil {
		return nil, err
	}
	marked.Charset = p.Charset
	return &Page{Page: *marked, URL: p.URL, ctx: p.ctx}, nil
}

// markOwners adds ownerMark to the tags of forms and their controls, with the form's number.
func markOwners(source string) string {
	var (
		out    strings.Builder
		forms  int
		inForm bool
		at     int
	)
	z := html.NewTokenizer(strings.NewReader(source))
	for {
		kind := z.Next()
		if kind == html.ErrorToken {
			return out.String() + source[at:]
		}
		raw := source[at : at+len(z.Raw())]
		at += len(raw)
		name, _ := z.TagName()
		tag := atom.Lookup(name)
		switch {
		case kind == html.EndTagToken:
			inForm = inForm && tag != atom.Form
		case tag == atom.Noscript:
			z.NextIsNotRawText() // no script runs here, so its content is markup
		case tag == atom.Form && !inForm: // the parser ignores a form inside another
			forms++
			inForm = true
			raw = withOwnerMark(raw, len(name), forms)
		case inForm && isControl(tag):
			raw = withOwnerMark(raw, len(name), forms)
		}
		out.WriteString(raw)
	}
}

// withOwnerMark puts the mark straight after the name in a start tag.
func withOwnerMark(tag string, nameLength, form int) string {
	afterName := len("<") + nameLength
	return tag[:afterName] + " " + ownerMark + `="` + strconv.Itoa(form) + `" ` + tag[afterName:]
}

func isControl(tag atom.Atom) bool {
	return tag == atom.Input || tag == atom.Select || tag == atom.Textarea || tag == atom.Button
}

// controlsOf returns a form's controls that are not disabled.
func (p *Page) controlsOf(form *html.Node) (controls []*html.Node) {
	for n := range p.Root.Descendants() {
		if isControl(n.DataAtom) && belongsTo(n, form) && !isInert(n) {
			controls = append(controls, n)
		}
	}
	return controls
}

// belongsTo goes by a control's form attribute, or else its ownerMark, or else its place in the tree.
func belongsTo(control, form *html.Node) bool {
	if id, given := attribute(control, "form"); given {
		return id != "" && id == attributeOr(form, "id", "")
	}
	if mark, given := attribute(control, ownerMark); given {
		return mark == attributeOr(form, ownerMark, "")
	}
	for outer := range control.Ancestors() {
		if outer == form {
			return true
		}
	}
	return false
}

// isInert reports whether a control is disabled, or only part of a template.
func isInert(control *html.Node) bool {
	for outer := range control.Ancestors() {
		if outer.DataAtom == atom.Template || outer.DataAtom == atom.Fieldset && has(outer, "disabled") {
			return true
		}
	}
	return has(control, "disabled")
}

// inputType returns a control's type in lower case, or the name of a select or textarea.
func inputType(n *html.Node) string {
	kind := strings.ToLower(attributeOr(n, "type", ""))
	switch {
	case n.DataAtom == atom.Button && kind != "reset" && kind != "button":
		return "submit"
	case n.DataAtom == atom.Select || n.DataAtom == atom.Textarea:
		return n.Data
	}
	return kind
}

// pressedButton returns the button that an input names, by its value too if several
// share the name, or else the first.
func pressedButton(controls []*html.Node, inputs []Field) *html.Node {
	var named, first *html.Node
	for _, n := range controls {
		if kind := inputType(n); kind != "submit" && kind != "image" {
			continue
		}
		for _, in := range inputs {
			if in.Name != attributeOr(n, "name", "") {
				continue
			}
			if in.Value == attributeOr(n, "value", "") {
				return n
			}
			named = cmp.Or(named, n)
		}
		first = cmp.Or(first, n)
	}
	return cmp.Or(named, first)
}

// appendFields adds what one control submits, by the rules that browsers follow.
func (p *Page) appendFields(fields []Field, n *html.Node, isPressed bool, charsetName string) []Field {
	f := finder{page: p}
	name := attributeOr(n, "name", "")
	kind := inputType(n)
	switch {
	case kind == "image" && isPressed:
		// An image submits where it was clicked.
		prefix := strings.TrimPrefix(name+".", ".")
		return append(fields, Field{Name: prefix + "x", Value: "0"}, Field{Name: prefix + "y", Value: "0"})
	case name == "", kind == "reset", kind == "button", kind == "image", kind == "submit" && !isPressed:
		return fields
	case kind == "submit" && n.DataAtom == atom.Input:
		return append(fields, Field{Name: name, Value: attributeOr(n, "value", "Submit")})
	case kind == "submit":
		return append(fields, Field{Name: name, Value: attributeOr(n, "value", "")})
	case (kind == "checkbox" || kind == "radio") && !has(n, "checked"):
		return fields
	case kind == "radio": // of several that are checked, the last wins
		fields = slices.DeleteFunc(fields, func(other Field) bool { return other.isRadio && other.Name == name })
		return append(fields, Field{Name: name, Value: f.value(n), isRadio: true})
	case kind == "file":
		return append(fields, Field{Name: name, isFile: true})
	case kind == "select":
		for _, option := range chosenOptions(n) {
			fields = append(fields, Field{Name: name, Value: f.value(option)})
		}
	case kind == "hidden" && strings.EqualFold(name, "_charset_"):
		return append(fields, Field{Name: name, Value: charsetName})
	default:
		return append(fields, Field{Name: name, Value: f.value(n)})
	}
	return fields
}

// chosenOptions returns the options that a select submits if nobody touches it.
func chosenOptions(menu *html.Node) (chosen []*html.Node) {
	var first *html.Node
	for n := range menu.Descendants() {
		if n.DataAtom != atom.Option {
			continue
		}
		if has(n, "selected") {
			chosen = append(chosen, n)
		} else if first == nil && !isDisabledOption(n) {
			first = n
		}
	}
	switch {
	case has(menu, "multiple"): // all that are selected, and perhaps none
	case len(chosen) > 0:
		chosen = chosen[len(chosen)-1:]
	case first != nil && countAttribute(menu, "size") <= 1: // a drop-down always shows something
		chosen = append(chosen, first)
	}
	return slices.DeleteFunc(chosen, isDisabledOption)
}

func isDisabledOption(n *html.Node) bool {
	return has(n, "disabled") || n.Parent.DataAtom == atom.Optgroup && has(n.Parent, "disabled")
}

// formCharset returns the first known charset that the form accepts, or else the page's.
func formCharset(form *html.Node, ofPage string) string {
	for _, label := range strings.Fields(strings.ReplaceAll(attributeOr(form, "accept-charset", ""), ",", " ")) {
		if _, name := charset.Lookup(label); name != "" {
			return submissionCharset(name)
		}
	}
	return submissionCharset(ofPage)
}

// submissionCharset returns the charset that a browser answers a page of that charset in.
func submissionCharset(name string) string {
	if strings.HasPrefix(name, "utf-16") {
		return "utf-8"
	}
	return name
}

// override puts the inputs in the place of the fields of their names, and adds the other
// inputs at the end. Places are kept because some servers go by order.
func override(fields, inputs []Field) (merged []Field) {
	pending := map[string][]Field{}
	for _, in := range inputs {
		pending[in.Name] = append(pending[in.Name], in)
	}
	for _, field := range slices.Concat(fields, inputs) {
		if replacements, isInput := pending[field.Name]; isInput {
			merged = append(merged, replacements...)
			pending[field.Name] = nil // still an input, so later fields of this name are dropped
		} else {
			merged = append(merged, field)
		}
	}
	return merged
}
