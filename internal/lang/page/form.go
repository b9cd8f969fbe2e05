package page

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/weft/weft/internal/lang/notation"
	"github.com/weft/weft/internal/request/fault"
)

// Filling is what a person does to a form.
type Filling struct {
	Entries []Entry
	// Button, unless nil, selects the one to press. Otherwise it is the one that an entry
	// names, or else the first.
	Button Query
	// PressesNone submits the form as a script would.
	PressesNone bool
}

// Entry is what is entered for all the controls of one name.
type Entry struct {
	Name   string
	Values []string
	// IsBoolean means that the values say yes or no, in any words that a choice may have.
	IsBoolean bool
	Files     []File
	// IsFixed means that the values are the definition's, and not a caller's.
	IsFixed bool
	// MayAdd means that the form need not have such a field.
	MayAdd bool
}

// Filled is a form that has been filled in.
type Filled struct {
	*Submission
	// Lacking are the names of the entries that the form has no field for. They have been added at its end.
	Lacking []string
	// Names are those of the form's own fields.
	Names []string
}

// Form finds a form and fills it in.
func (p *Page) Form(q Query, filling Filling) (*Filled, error) {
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

	var button *html.Node
	if filling.Button != nil {
		if button, err = marked.buttonOf(form, filling.Button); err != nil {
			return nil, err
		}
	}
	s, names, err := marked.submit(form, filling, button)
	if err != nil {
		return nil, err
	}

	filled := &Filled{Submission: s, Names: names}
	for _, entry := range filling.Entries {
		if !entry.MayAdd && !slices.Contains(names, entry.Name) {
			filled.Lacking = append(filled.Lacking, entry.Name)
		}
	}
	return filled, nil
}

// buttonOf returns the first submit button of a form that a query selects.
func (p *Page) buttonOf(form *html.Node, q Query) (button *html.Node, err error) {
	err = p.Find(q, Match{}, func(m Match) bool {
		if m.node != nil && isSubmitButton(m.node) && belongsTo(m.node, form) && !isDisabled(m.node) {
			button = m.node
		}
		return button == nil
	})
	if err == nil && button == nil {
		err = &Miss{Step: q.String() + " as a button of the form"}
	}
	return button, err
}

// submit returns the request for a form of a marked page, and the names of the form's fields.
// A nil button leaves the choice to the filling.
func (p *Page) submit(form *html.Node, filling Filling, button *html.Node) (_ *Submission, names []string, _ error) {
	controls := p.controlsOf(form)
	if button == nil && !filling.PressesNone {
		button = pressedButton(controls, filling.Entries)
	}
	s := p.emptySubmission(form, button)

	state := newFormState(controls, button, s)
	names = state.names()
	for _, entry := range filling.Entries {
		if err := state.enter(entry); err != nil {
			return nil, nil, err
		}
	}
	s.Fields = state.fields()

	if s.encoding != encodingMultipart {
		if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.File != nil && f.File.Name != "" }); i >= 0 {
			return nil, nil, fault.Backend("the form is not multipart/form-data, and so would lose the file for %s", s.Fields[i].Name)
		}
	}
	return s, names, nil
}

// pressedButton returns the button that an entry names, by its value too if several share the
// name. Or else it returns the first, unless the form is sent as a post-back.
func pressedButton(controls []*html.Node, entries []Entry) *html.Node {
	var named, first *html.Node
	isPostBack := false
	for _, n := range controls {
		name := attributeOr(n, "name", "")
		if name == eventTarget {
			isPostBack = attributeOr(n, "value", "") != ""
		}
		if !isSubmitButton(n) {
			continue
		}
		entry := entryNamed(entries, name)
		switch {
		case entry == nil:
			first = cmp.Or(first, n)
		case entry.isFalse():
		case slices.Contains(entry.Values, attributeOr(n, "value", "")):
			return n
		case entry.isLeftBlank():
		default:
			named = cmp.Or(named, n)
		}
	}

	if entry := entryNamed(entries, eventTarget); entry != nil {
		isPostBack = strings.Join(entry.Values, "") != ""
	}
	if isPostBack {
		return named
	}
	return cmp.Or(named, first)
}

func entryNamed(entries []Entry, name string) *Entry {
	for i := range entries {
		if entries[i].Name == name {
			return &entries[i]
		}
	}
	return nil
}

func (e *Entry) isFalse() bool {
	truth, fits := notation.ReadBoolean(strings.Join(e.Values, " "))
	return e.IsBoolean && fits && !truth
}

// isLeftBlank reports whether a caller has given the entry no text, as a form does for a field that is not filled in.
func (e *Entry) isLeftBlank() bool { return !e.IsFixed && slices.Equal(e.Values, []string{""}) }

// fields returns the entry as it is sent where no control has a say.
func (e *Entry) fields() (fields []Field) {
	for _, value := range e.Values {
		fields = append(fields, Field{Name: e.Name, Value: value})
	}
	for i := range e.Files {
		fields = append(fields, Field{Name: e.Name, File: &e.Files[i]})
	}
	return fields
}

// emptySubmission works out where and how a form is sent. The button may be nil.
func (p *Page) emptySubmission(form, button *html.Node) *Submission {
	s := &Submission{Method: http.MethodGet, URL: p.URL, Charset: formCharset(form, p.Charset), replacesQuery: true, AsBrowser: p.asBrowser}
	if strings.EqualFold(formSetting(form, button, "method"), http.MethodPost) {
		s.Method = http.MethodPost
		s.encoding = encodings[strings.ToLower(formSetting(form, button, "enctype"))]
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
