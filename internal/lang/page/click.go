package page

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/backend"
)

// Click is what comes of clicking on a part of a page. The zero value is nothing.
type Click struct {
	// Submission, unless nil, is the request that a browser makes.
	Submission *Submission
	// IsLink means that the request has no form in it.
	IsLink bool
	// Event is the target and the argument of a post-back.
	Event string
	// NeedsScript means that a browser would run a script, which might go anywhere.
	NeedsScript bool
}

// Click does what a click would on the first thing that a query selects: a link, a submit
// button or a post-back of ASP.NET. A query that selects text gives a link to that address.
func (p *Page) Click(q Query) (Click, error) {
	m, err := p.clickable(q)
	if _, missed := errors.AsType[*Miss](err); missed {
		return Click{}, nil
	}
	if err != nil {
		return Click{}, err
	}

	n := p.clickedElement(m)
	if n == nil {
		return p.clickAddress(p.Text(m))
	}
	href := attributeOr(n, "href", "")
	script, isScript := scriptIn(href)
	switch {
	case isSwitchedOff(n):
		return Click{}, nil
	case !isScript && !leadsNowhere(href) && !p.isDecoy(n):
		return p.clickAddress(href)
	}
	if event, found := postBackIn(attributeOr(n, "onclick", "") + ";" + script); found {
		return p.postBack(event)
	}
	if isSubmitButton(n) {
		return p.press(q)
	}
	return Click{NeedsScript: isScript || mayRunScript(n) || hasHandler(n.Parent)}, nil
}

// clickable returns the first match. For a.href that may be an anchor with no href, which a script may work.
func (p *Page) clickable(q Query) (Match, error) {
	m, err := p.First(q, Match{})
	r, isReference := q.(*reference)
	if err == nil || !isReference || r.property != "href" || p.isXML {
		return m, err
	}
	bare := *r
	bare.property = ""
	bare.fallback = nil
	return p.First(&bare, Match{})
}

// addressLike tells page2.html from Next.
var addressLike = regexp.MustCompile(`^\S*([/?]|\w\.\w)\S*$`)

// clickedElement returns the element that takes a click on a match. It is nil if the match is an address.
func (p *Page) clickedElement(m Match) *html.Node {
	if owner := p.hrefOwners[m.node]; owner != nil {
		return owner
	}
	n := m.node
	if p.isXML || n.Type != html.ElementNode || m.property != "" && m.property != "href" {
		return nil
	}
	if has(n, "href") {
		return n
	}
	if target := anchorAt(n); target != nil {
		return target
	}
	// A hidden field, an option or plain text may hold the address.
	isPlain := !mayRunScript(n) && addressLike.MatchString(p.Text(m))
	if isPlain || n.DataAtom == atom.Option || n.DataAtom == atom.Input && inputType(n) == "hidden" {
		return nil
	}
	return n
}

// anchorAt returns the link or button that n is, lies in, or holds as its only one. It may be nil.
func anchorAt(n *html.Node) (found *html.Node) {
	takesClicks := func(n *html.Node) bool {
		return n.DataAtom == atom.A || n.DataAtom == atom.Button || isSubmitButton(n)
	}
	for outer := n; outer != nil; outer = outer.Parent {
		if takesClicks(outer) {
			return outer
		}
	}
	for inner := range n.Descendants() {
		if takesClicks(inner) && found != nil {
			return nil
		}
		if takesClicks(inner) {
			found = inner
		}
	}
	return found
}

func (p *Page) clickAddress(link string) (Click, error) {
	if script, isScript := scriptIn(link); isScript {
		if event, found := postBackIn(script); found {
			return p.postBack(event)
		}
		return Click{NeedsScript: true}, nil
	}
	if leadsNowhere(link) {
		return Click{}, nil
	}
	target, err := p.Resolve(link)
	if err != nil || !backend.IsWeb(target) {
		return Click{}, ErrNoAddress
	}
	return Click{Submission: Get(target), IsLink: true}, nil
}

// ErrNoAddress is the error of [Page.Click] for a link that cannot be fetched.
var ErrNoAddress = errors.New("is not an http or https address")

// scriptIn returns the code of a javascript: link.
func scriptIn(link string) (script string, found bool) {
	scheme, script, _ := strings.Cut(strings.TrimSpace(link), ":")
	if !strings.EqualFold(scheme, "javascript") {
		return "", false
	}
	if unescaped, err := url.PathUnescape(script); err == nil {
		script = unescaped
	}
	return script, true
}

// A parent's class must be the word itself, as one such as prev-disabled is about another link.
var (
	disabledClass = regexp.MustCompile(`(?i)(^|\s)(aspNet|is-|ui-state-|next[-_]?)?disabled(\s|$)`)
	disabledWord  = regexp.MustCompile(`(^|\s)disabled(\s|$)`)
)

// isSwitchedOff reports whether a link or button is marked as one that does nothing, as on a last page.
func isSwitchedOff(n *html.Node) bool {
	if isControl(n.DataAtom) {
		return isDisabled(n)
	}
	return has(n, "disabled") || attributeOr(n, "aria-disabled", "") == "true" ||
		disabledClass.MatchString(attributeOr(n, "class", "")) || disabledWord.MatchString(attributeOr(n.Parent, "class", ""))
}

// isDecoy reports whether a link is to its own page, and has a handler that goes elsewhere in its place.
func (p *Page) isDecoy(n *html.Node) bool {
	if !hasHandler(n) || !strings.Contains(attributeOr(n, "onclick", ""), "return false") {
		return false
	}
	target, err := p.Resolve(attributeOr(n, "href", ""))
	return err == nil && Key(target) == Key(p.URL)
}

func hasHandler(n *html.Node) bool {
	return slices.ContainsFunc([]string{"onclick", "onmousedown", "onmouseup"}, func(event string) bool {
		return !idleHandler.MatchString(attributeOr(n, event, ""))
	})
}

// idleHandler matches a handler that only keeps a click from doing anything.
var idleHandler = regexp.MustCompile(`(?i)^\s*(javascript:)?\s*(return\s+false|void\s*\(0\))?[\s;]*$`)

// mayRunScript reports whether an element that leads nowhere by itself shows signs of a script.
func mayRunScript(n *html.Node) bool {
	isForScripts := func(a html.Attribute) bool {
		return strings.HasPrefix(a.Key, "data-") || strings.HasSuffix(a.Key, "-click") || strings.HasSuffix(a.Key, "@click")
	}
	href := strings.TrimSpace(attributeOr(n, "href", ""))
	isButton := n.DataAtom == atom.Button || inputType(n) == "button"
	return isButton || len(href) > 1 && href != "#top" || hasHandler(n) || slices.ContainsFunc(n.Attr, isForScripts)
}

// press submits the form of the button that a query selects.
func (p *Page) press(q Query) (Click, error) {
	marked, err := p.withOwners()
	if err != nil {
		return Click{}, err
	}
	m, err := marked.clickable(q)
	if err != nil {
		return Click{}, err
	}
	button := marked.clickedElement(m)
	for _, form := range marked.elements(atom.Form) {
		if button != nil && belongsTo(button, form) {
			s, _, err := marked.submit(form, Filling{}, button)
			return Click{Submission: s}, err
		}
	}
	return Click{NeedsScript: true}, nil
}
