package page

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/backend"
)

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

// FollowRefreshes returns the page that a browser would end at. The function get fetches each
// on the way, or returns nil to stay. The reply counts a refresh among its redirects.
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
		if next == nil {
			return p, nil
		}
		next.Reply.FirstRedirect = cmp.Or(p.Reply.FirstRedirect, target)
		next.Reply.Redirects += p.Reply.Redirects + 1
		p = next
	}
}
