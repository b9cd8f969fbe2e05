package page

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/backend"
)

// urlNoise removes what browsers ignore inside a URL.
var urlNoise = strings.NewReplacer("\t", "", "\r", "", "\n", "")

// Resolve returns the address that a browser would ask for at a link.
func (p *Page) Resolve(link string) (*url.URL, error) {
	resolved, err := p.resolve(p.spell(link))
	if err != nil {
		return nil, err
	}
	return resolved.URL()
}

// absolute returns a link as a reply gives it. That never has the password of the page's URL.
func (p *Page) absolute(link string) string {
	spelled := p.spell(link)
	resolved, err := p.resolve(spelled)
	switch {
	case err != nil:
		return link
	case resolved.IsOpaque():
		// Definitions take names out of javascript: links, so those are not escaped.
		scheme, rest, _ := strings.Cut(spelled, ":")
		return strings.ToLower(scheme) + ":" + rest
	}
	return resolved.String()
}

// spell returns a link with its query in the page's charset.
func (p *Page) spell(link string) string {
	link = urlNoise.Replace(strings.TrimSpace(link))
	link, fragment, hasFragment := strings.Cut(link, "#")
	link, query, hasQuery := strings.Cut(link, "?")
	if hasQuery {
		// The &#NNN; for a character that the charset lacks must not be taken for a separator and a fragment.
		encoded, _ := Encode(query, submissionCharset(p.Charset)) // the page was read in that charset
		link += "?" + backend.EscapeStrays(strings.ReplaceAll(encoded, "&#", "%26%23"))
	}
	if hasFragment {
		link += "#" + fragment
	}
	return link
}

func (p *Page) resolve(link string) (backend.Link, error) {
	if p.base == nil {
		base, err := p.findBase()
		if err != nil {
			return backend.Link{}, err
		}
		p.base = &base
	}
	return p.base.Resolve(link)
}

// findBase returns the href of the first base element that has one, or else the page's own URL.
func (p *Page) findBase() (backend.Link, error) {
	own, err := backend.LinkTo(p.URL)
	if err != nil {
		return own, err
	}
	for n := range p.Root.Descendants() {
		if n.DataAtom != atom.Base || !has(n, "href") {
			continue
		}
		if base, err := own.Resolve(attributeOr(n, "href", "")); err == nil && !base.IsOpaque() {
			return base, nil
		}
		break
	}
	return own, nil
}

// publicAddress returns the page's URL without any user and password.
func (p *Page) publicAddress() string {
	public := *p.URL
	public.User = nil
	public.RawQuery = backend.EscapeStrays(public.RawQuery)
	return public.String()
}

// Key returns the part of a URL that says which page it is.
func Key(u *url.URL) string { return backend.Origin(u) + u.RequestURI() }

// Target returns where the link or frame that a query selects leads.
func (p *Page) Target(q Query) (*url.URL, error) {
	m, err := p.First(q, Match{})
	if err != nil {
		return nil, err
	}
	link := p.Text(m)
	if (m.property == "" || m.property == "href") && m.node.Type == html.ElementNode && !p.isXML {
		link = attributeOr(cmp.Or(anchorAt(m.node), m.node), "href", attributeOr(m.node, "src", ""))
	}
	target, err := p.Resolve(link)
	if err != nil || !backend.IsWeb(target) || leadsNowhere(link) {
		return nil, &Miss{Step: q.String() + " as a link or frame that leads to an http or https address"}
	}
	return target, nil
}

// leadsNowhere reports whether a link, as it is written, stays on its page.
func leadsNowhere(link string) bool {
	link = strings.TrimSpace(link)
	return link == "" || link[0] == '#'
}
