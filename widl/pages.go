package widl

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"net/url"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// errStartOver follows a new login after the first page. The link to the next
// page meant something only to the old session.
var errStartOver = errors.New("logged in again")

// pages reads a service's first page, and those that NEXT leads to.
func (v *visit) pages(ctx context.Context, p *prepared) (*results, error) {
	var (
		found = &results{values: map[string][]xmltree.Fragment{}}
		// A last page often links to itself or to the first. The address alone cannot
		// show that, as a site may keep the page number in its session.
		seen      = map[[sha256.Size]byte]bool{}
		addresses = map[string]bool{}
		link      *url.URL
	)
	for count := 1; ; count++ {
		current, read, err := v.loadWithRetries(ctx, p, link)
		if err != nil {
			return nil, err
		}
		if read.binding.next != nil {
			key := fingerprint(current, read)
			if seen[key] {
				current.Release()
				return found, nil
			}
			seen[key] = true
			addresses[withoutFragment(current.URL)] = true
		}
		found.add(read)
		link, err = read.binding.nextLink(current)
		current.Release()
		if err != nil || link == nil {
			return found, err
		}
		if count >= read.binding.maxPages {
			// The list is cut short, unless each page has its own address and this link is to one of them.
			linksBack := len(addresses) == count && addresses[withoutFragment(link)]
			if !linksBack {
				v.degraded = append(v.degraded, p.signature.Name)
			}
			return found, nil
		}
	}
}

// fingerprint identifies a page by its address and its lists, and so ignores what changes
// on every request, such as a clock.
func fingerprint(p *page.Page, read reading) [sha256.Size]byte {
	hash := sha256.New()
	_, _ = io.WriteString(hash, withoutFragment(p.URL))
	for i, v := range read.binding.variables {
		if v.depth > 0 {
			_, _ = io.WriteString(hash, read.values[i].String())
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// withoutFragment returns the part of a URL that says which page it is.
func withoutFragment(u *url.URL) string { return backend.Origin(u) + u.RequestURI() }

// nextLink returns nil on the last page.
func (b *binding) nextLink(p *page.Page) (*url.URL, error) {
	if b.next == nil {
		return nil, nil
	}
	m, err := p.First(b.next, page.Match{})
	if err != nil || p.IsDeadLink(m) {
		return nil, unlessMiss(err)
	}
	link, err := p.Resolve(p.Link(m))
	if err != nil || !backend.IsWeb(link) {
		return nil, fault.Backend("the NEXT link (%s) is not an http or https address", b.next)
	}
	return link, nil
}
