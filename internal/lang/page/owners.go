package page

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/xml/htmltree"
)

// ownerMark is an attribute given to each form, and to each control that the
// parser met while that form was open.
const ownerMark = "data-weft-form"

// withOwners marks the source and reads it again. A form opened inside a table holds none
// of its controls in the tree, and the parser does not say which were its.
func (p *Page) withOwners() (*Page, error) {
	if isParsedAsHTML := p.medium == mediumHTML || p.medium == mediumXHTML && p.Source != ""; !isParsedAsHTML {
		return p, nil // only HTML's parser moves elements
	}
	if p.marked != nil {
		return p.marked, nil
	}
	marked, err := htmltree.ParseString(p.ctx, markOwners(p.Source))
	if err != nil {
		return nil, err
	}
	marked.Charset = p.Charset
	p.marked = &Page{Page: *marked, URL: p.URL, Reply: p.Reply, asBrowser: p.asBrowser, ctx: p.ctx}
	return p.marked, nil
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
