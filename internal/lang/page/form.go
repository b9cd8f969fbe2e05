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
	own, err := p.withOwners()
	if err != nil {
		return nil, err
	}
	found, err := own.First(q, Match{})
	if err != nil {
		return nil, err
	}
	form := found.node
	if form.DataAtom != atom.Form {
		return nil, &Miss{Step: q.String() + " as a form"}
	}
	controls := own.controlsOf(form)
	button := pressed(controls, inputs)
	setting := func(name string) string {
		if button != nil && has(button, "form"+name) {
			return attributeOr(button, "form"+name, "")
		}
		return attributeOr(form, name, "")
	}
	s := &Submission{Method: http.MethodGet, URL: p.URL, Charset: formCharset(form, p.Charset), replacesQuery: true}
	if strings.EqualFold(setting("method"), http.MethodPost) {
		s.Method, s.multipart = http.MethodPost, strings.EqualFold(setting("enctype"), "multipart/form-data")
	}
	if action := strings.TrimSpace(setting("action")); action != "" {
		if s.URL, err = own.Resolve(action); err != nil {
			s.URL = &url.URL{} // which no rule allows
		}
	}
	for _, control := range controls {
		s.Fields = own.appendFields(s.Fields, control, control == button, s.Charset)
	}
	s.Fields = override(s.Fields, inputs)
	return s, nil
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

func markOwners(source string) string {
	var out strings.Builder
	forms, open, at := 0, false, 0
	for z := html.NewTokenizer(strings.NewReader(source)); ; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return out.String() + source[at:]
		}
		raw := source[at : at+len(z.Raw())]
		at += len(raw)
		name, _ := z.TagName()
		switch tag := atom.Lookup(name); {
		case kind == html.EndTagToken:
			open = open && tag != atom.Form
		case tag == atom.Noscript:
			z.NextIsNotRawText()
		case tag == atom.Form && !open:
			forms, open = forms+1, true
			fallthrough
		case open && isControl(tag):
			raw = raw[:1+len(name)] + " " + ownerMark + `="` + strconv.Itoa(forms) + `" ` + raw[1+len(name):]
		}
		out.WriteString(raw)
	}
}

func isControl(tag atom.Atom) bool {
	return tag == atom.Input || tag == atom.Select || tag == atom.Textarea || tag == atom.Button
}

// controlsOf returns a form's controls that are not disabled.
func (p *Page) controlsOf(form *html.Node) (controls []*html.Node) {
	for n := range p.Root.Descendants() {
		if !isControl(n.DataAtom) || has(n, "disabled") {
			continue
		}
		inside, inert := false, false
		for outer := range n.Ancestors() {
			inside = inside || outer == form
			inert = inert || outer.DataAtom == atom.Template || outer.DataAtom == atom.Fieldset && has(outer, "disabled")
		}
		if id, given := attribute(n, "form"); given {
			inside = id != "" && id == attributeOr(form, "id", "")
		} else if mark, given := attribute(n, ownerMark); given {
			inside = mark == attributeOr(form, ownerMark, "")
		}
		if inside && !inert {
			controls = append(controls, n)
		}
	}
	return controls
}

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

// pressed returns the button that an input names, by its value too if several
// share the name, or else the first.
func pressed(controls []*html.Node, inputs []Field) *html.Node {
	var named, first *html.Node
	for _, n := range controls {
		if kind := inputType(n); kind != "submit" && kind != "image" {
			continue
		}
		for _, in := range inputs {
			if in.Name == attributeOr(n, "name", "") {
				if named = cmp.Or(named, n); in.Value == attributeOr(n, "value", "") {
					return n
				}
			}
		}
		first = cmp.Or(first, n)
	}
	return cmp.Or(named, first)
}

func (p *Page) appendFields(fields []Field, n *html.Node, isPressed bool, charset string) []Field {
	name, f := attributeOr(n, "name", ""), finder{page: p}
	switch kind := inputType(n); {
	case kind == "image" && isPressed:
		prefix := strings.TrimPrefix(name+".", ".")
		return append(fields, Field{Name: prefix + "x", Value: "0"}, Field{Name: prefix + "y", Value: "0"})
	case name == "", kind == "reset", kind == "button", kind == "image", kind == "submit" && !isPressed:
	case kind == "submit" && n.DataAtom == atom.Input:
		return append(fields, Field{Name: name, Value: attributeOr(n, "value", "Submit")})
	case kind == "submit":
		return append(fields, Field{Name: name, Value: attributeOr(n, "value", "")})
	case (kind == "checkbox" || kind == "radio") && !has(n, "checked"):
	case kind == "radio":
		fields = slices.DeleteFunc(fields, func(other Field) bool { return other.isRadio && other.Name == name })
		return append(fields, Field{Name: name, Value: f.value(n), isRadio: true})
	case kind == "file":
		return append(fields, Field{Name: name, isFile: true})
	case kind == "select":
		for _, option := range chosenOptions(n) {
			fields = append(fields, Field{Name: name, Value: f.value(option)})
		}
	case kind == "hidden" && strings.EqualFold(name, "_charset_"):
		return append(fields, Field{Name: name, Value: charset})
	default:
		return append(fields, Field{Name: name, Value: f.value(n)})
	}
	return fields
}

func chosenOptions(menu *html.Node) (chosen []*html.Node) {
	disabled := func(n *html.Node) bool {
		return has(n, "disabled") || n.Parent.DataAtom == atom.Optgroup && has(n.Parent, "disabled")
	}
	var first *html.Node
	for n := range menu.Descendants() {
		if n.DataAtom == atom.Option && has(n, "selected") {
			chosen = append(chosen, n)
		} else if n.DataAtom == atom.Option && first == nil && !disabled(n) {
			first = n
		}
	}
	switch {
	case has(menu, "multiple"):
	case len(chosen) > 0:
		chosen = chosen[len(chosen)-1:]
	case first != nil && spanOf(menu, "size") <= 1:
		chosen = append(chosen, first)
	}
	return slices.DeleteFunc(chosen, disabled)
}

func formCharset(form *html.Node, ofPage string) string {
	for _, label := range strings.Fields(strings.ReplaceAll(attributeOr(form, "accept-charset", ""), ",", " ")) {
		if _, name := charset.Lookup(label); name != "" {
			return sendable(name)
		}
	}
	return sendable(ofPage)
}

// sendable returns the charset that a browser answers a page of that charset in.
func sendable(name string) string {
	if strings.HasPrefix(name, "utf-16") {
		return "utf-8"
	}
	return name
}

// override keeps each replaced field's place, as some servers go by order.
func override(fields, inputs []Field) (merged []Field) {
	pending := map[string][]Field{}
	for _, in := range inputs {
		pending[in.Name] = append(pending[in.Name], in)
	}
	for _, field := range slices.Concat(fields, inputs) {
		if replacements, isInput := pending[field.Name]; isInput {
			merged, pending[field.Name] = append(merged, replacements...), nil
		} else {
			merged = append(merged, field)
		}
	}
	return merged
}
