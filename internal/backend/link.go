package backend

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/weft/weft/internal/request/limits"
)

// maxLink bounds an address that a backend gives. Servers refuse far shorter ones.
const maxLink = 64 << 10

// Link is an absolute address as a browser has it, by the WHATWG URL standard. Package url
// refuses or changes some that browsers take, such as /50%-off and /a%2Fb/blå.
type Link struct{ parsed *whatwg.Url }

// LinkTo returns the Link for an absolute URL.
func LinkTo(u *url.URL) (Link, error) {
	parsed, err := whatwg.Parse(u.String())
	return Link{parsed}, err
}

// Resolve returns where a reference leads from l.
func (l Link) Resolve(reference string) (Link, error) {
	if len(reference) > maxLink {
		return Link{}, fmt.Errorf("the address is longer than %s", limits.Size(maxLink))
	}
	parsed, err := l.parsed.Parse(reference)
	return Link{parsed}, err
}

// IsOpaque reports whether the link is one such as mailto: or javascript:, which has no host or path.
func (l Link) IsOpaque() bool { return l.parsed.OpaquePath() }

// String leaves out any user and password.
func (l Link) String() string {
	if l.parsed.Username() == "" && l.parsed.Password() == "" {
		return l.parsed.String()
	}
	public := l.parsed.Clone()
	public.SetUsername("")
	public.SetPassword("")
	return public.String()
}

// unfitForPath matches what the standard leaves in a path and package url does not. A % is
// taken with the escape that it starts, if there is one.
var unfitForPath = regexp.MustCompile(`%(?:[[:xdigit:]]{2})?|[|^]`)

// URL returns the address to send a request to.
func (l Link) URL() (*url.URL, error) {
	address, query, hasQuery := strings.Cut(l.parsed.Href(true), "?")
	address = unfitForPath.ReplaceAllStringFunc(address, func(found string) string {
		if len(found) > 1 {
			return found
		}
		return url.QueryEscape(found)
	})
	if hasQuery {
		address += "?" + query
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	u.Fragment = l.parsed.Fragment()
	if fragment, err := url.PathUnescape(u.Fragment); err == nil {
		u.Fragment = fragment
	}
	return u, nil
}

// locate returns where a Location header leads. Its bytes go back as they came, whatever their charset.
func locate(from *url.URL, location string) (*url.URL, error) {
	base, err := LinkTo(from)
	if err != nil {
		return nil, err
	}
	target, err := base.Resolve(EscapeStrays(location))
	if err != nil {
		return nil, err
	}
	return target.URL()
}

// EscapeStrays percent-encodes the bytes of a query that browsers encode and net/url leaves alone.
func EscapeStrays(query string) string {
	var out strings.Builder
	for _, c := range []byte(query) {
		if c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
