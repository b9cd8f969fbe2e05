package page

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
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

// Address returns the page's own, without any user and password.
func (p *Page) Address() string {
	public := *p.URL
	public.User = nil
	public.RawQuery = backend.EscapeStrays(public.RawQuery)
	return public.String()
}

// Key returns the part of a URL that says which page it is.
func Key(u *url.URL) string { return backend.Origin(u) + u.RequestURI() }

// longestRefresh is the most seconds after which a refresh counts as a redirect. A later
// one is there to end a session that has been left open.
const longestRefresh = 10

// refreshSyntax is that of the HTML standard. The groups are the seconds and the address.
var refreshSyntax = regexp.MustCompile(`(?is)^\s*(\d*)[\d.]*(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?('[^']*|"[^"]*|.*)`)

// Refresh returns the other address that the page soon sends a browser to, or nil. A page with
// an error status has none, since following it would hide the error.
func (p *Page) Refresh() *url.URL {
	if p.Reply.Status >= http.StatusMultipleChoices || p.medium == mediumFile {
		return nil
	}
	parts := refreshSyntax.FindStringSubmatch(p.refreshInstruction())
	if parts == nil {
		return nil
	}
	seconds, err := strconv.Atoi("0" + parts[1])
	link := strings.TrimLeft(parts[2], `'"`)
	if err != nil || seconds > longestRefresh || strings.TrimSpace(link) == "" {
		return nil
	}
	target, err := p.Resolve(link)
	if err != nil || !backend.IsWeb(target) {
		return nil
	}
	// After a POST, a GET of the same address is another page.
	if Key(target) == Key(p.URL) && p.Reply.Method != http.MethodPost {
		return nil
	}
	return target
}

// refreshInstruction returns the Refresh header, or else the content of the first such meta.
func (p *Page) refreshInstruction() string {
	if header := p.Reply.Header.Get("Refresh"); header != "" {
		return header
	}
	for n := range p.Root.Descendants() {
		if n.DataAtom == atom.Meta && strings.EqualFold(attributeOr(n, "http-equiv", ""), "refresh") && !isInTemplate(n) {
			return attributeOr(n, "content", "")
		}
	}
	return ""
}

// maxRefreshes bounds pages that send a browser round in a circle.
const maxRefreshes = 10

// FollowRefreshes returns the page that a browser would end at. The function get fetches each on the way.
func (p *Page) FollowRefreshes(get func(from *Page, target *url.URL) (*Page, error)) (*Page, error) {
	for hop := 0; ; hop++ {
		target := p.Refresh()
		if target == nil {
			return p, nil
		}
		if hop == maxRefreshes {
			return nil, p.Reply.Fault("the site refreshed to another page more than %d times", maxRefreshes)
		}
		next, err := get(p, target)
		if err != nil {
			return nil, backend.AfterSending(err)
		}
		p = next
	}
}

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
