package widl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
)

// fetch gets the page that a move leads to, whatever its status.
func (v *visit) fetch(ctx context.Context, p *prepared, next move) (*page.Page, error) {
	current, err := v.fetchOnce(ctx, p, next)
	if err != nil {
		return nil, err
	}
	if !p.asBrowser {
		if current.Refresh() != nil {
			v.degrade(ctx, p, `the page refreshes to another address, which is followed only under MODE="browser"`)
		}
		return current, nil
	}
	return current.FollowRefreshes(func(from *page.Page, target *url.URL) (*page.Page, error) {
		if p.output.seesRefusal(from) {
			return nil, nil
		}
		return v.fetchOnce(ctx, p, move{Submission: page.Get(target), from: from})
	})
}

// isCutShort reports whether a status may leave something of this call in the session: a proxy has
// given up on the site behind it, or the page that would have shown the result of a write has failed.
func (v *visit) isCutShort(status int) bool {
	isFromProxy := status >= http.StatusBadGateway && status != http.StatusServiceUnavailable
	return isFromProxy || !v.safe && status >= http.StatusInternalServerError
}

// fetchOnce makes one request with the visit's cookies, and follows its redirects.
func (v *visit) fetchOnce(ctx context.Context, p *prepared, next move) (*page.Page, error) {
	req, err := p.request(next)
	if err != nil {
		return nil, err
	}
	req.Jar = v.jar

	reply, err := v.client.Do(ctx, req)
	if !errors.Is(err, backend.ErrNotSent) {
		v.sent = true
		v.inDoubt = v.inDoubt || err != nil || v.isCutShort(reply.Status)
	}
	if err != nil {
		return nil, err
	}
	current, err := page.Parse(ctx, reply, p.options)
	if err != nil {
		return nil, cmp.Or(reply.StatusFault(), err)
	}
	return current, nil
}

// request adds the headers to a move.
func (p *prepared) request(next move) (backend.Request, error) {
	req, err := next.Request()
	if err != nil {
		return req, err
	}
	req.Operation = p.signature.Name
	req.Header.Set("Accept", "text/html, application/xml;q=0.9, */*;q=0.8")
	if next.from != nil {
		p.addReferrer(&req, next.from.Reply)
	}
	if backend.Origin(req.URL) == backend.Origin(p.url) {
		maps.Copy(req.Header, p.header)
	}
	return req, nil
}

// addReferrer says which page a request has come from, if it stays on that page's site.
func (p *prepared) addReferrer(req *backend.Request, from *backend.Reply) {
	// Behind an upstream that adds TLS, the site knows itself by https and links to itself so.
	// Such a link must go through the upstream again.
	origin := &url.URL{Scheme: from.URL.Scheme, Host: from.URL.Host}
	if from.IsSecure {
		origin.Scheme = "https"
	}
	if backend.Origin(req.URL) == backend.Origin(origin) {
		req.URL = new(*req.URL)
		req.URL.Scheme = from.URL.Scheme
		req.URL.Host = from.URL.Host
	}

	if backend.Origin(req.URL) != backend.Origin(from.URL) {
		return
	}
	req.Header.Set("Referer", origin.String()+backend.EscapeStrays(from.URL.RequestURI()))
	if p.asBrowser && req.Method == http.MethodPost {
		req.Header.Set("Origin", origin.String())
	}
}
