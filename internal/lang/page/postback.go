package page

import (
	"regexp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// These fields tell ASP.NET which control was used.
const (
	eventTarget   = "__EVENTTARGET"
	eventArgument = "__EVENTARGUMENT"
)

type postBackEvent struct{ target, argument string }

// A string in a script. Its quotes have a backslash if the call is itself in a string.
const scriptString = `\s*\\?['"]((?:[^'"\\]|\\[^'"])*)\\?['"]\s*`

var (
	postBackCall = regexp.MustCompile(`(?:__doPostBack|WebForm_PostBackOptions)\(` + scriptString + `,` + scriptString)
	scriptEscape = regexp.MustCompile(`\\(.)`)
)

func postBackIn(script string) (event postBackEvent, found bool) {
	call := postBackCall.FindStringSubmatch(script)
	if call == nil {
		return event, false
	}
	event.target = scriptEscape.ReplaceAllString(call[1], "$1")
	event.argument = scriptEscape.ReplaceAllString(call[2], "$1")
	return event, true
}

// postBack submits the page's server form, which is the one with ASP.NET's own fields, or else its first.
func (p *Page) postBack(event postBackEvent) (Click, error) {
	marked, err := p.withOwners()
	if err != nil {
		return Click{}, err
	}
	forms := marked.elements(atom.Form)
	if len(forms) == 0 {
		return Click{NeedsScript: true}, nil
	}
	chosen := 0
	for n := range marked.Root.Descendants() {
		if name := attributeOr(n, "name", ""); n.DataAtom == atom.Input && (name == eventTarget || name == "__VIEWSTATE") {
			chosen = max(0, slices.IndexFunc(forms, func(form *html.Node) bool { return belongsTo(n, form) }))
			break
		}
	}

	filling := Filling{PressesNone: true, Entries: []Entry{
		{Name: eventTarget, Values: []string{event.target}},
		{Name: eventArgument, Values: []string{event.argument}},
	}}
	s, _, err := marked.submit(forms[chosen], filling, nil)
	return Click{Submission: s, Event: event.target + " " + event.argument}, err
}
