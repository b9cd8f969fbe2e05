package widl

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"golang.org/x/net/publicsuffix"
)

// jar holds the cookies of one visit, and can start another with the same.
type jar struct {
	// Cookies ignore ports, but a server on another port is another origin.
	byPort   map[string]*cookiejar.Jar
	received []cookieUpdate
}

// cookieUpdate is the cookies that one reply set. A cookiejar.Jar cannot be copied, so a
// new jar is made by replaying these.
type cookieUpdate struct {
	from    *url.URL
	cookies []*http.Cookie
}

// newJar returns a jar that starts with the cookies of a login, or with none.
func newJar(received []cookieUpdate) *jar {
	j := &jar{byPort: map[string]*cookiejar.Jar{}}
	for _, r := range received {
		j.SetCookies(r.from, r.cookies)
	}
	return j
}

// at returns the cookies for u's port. The two default ports count as one, so that a
// session survives a redirect from http to https.
func (j *jar) at(u *url.URL) *cookiejar.Jar {
	port := u.Port()
	if port == "80" || port == "443" {
		port = ""
	}
	if j.byPort[port] == nil {
		j.byPort[port], _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	}
	return j.byPort[port]
}

// SetCookies and Cookies make the jar an http.CookieJar.
func (j *jar) SetCookies(u *url.URL, cookies []*http.Cookie) {
	if len(cookies) > 0 {
		j.at(u).SetCookies(u, cookies)
		j.received = append(j.received, cookieUpdate{from: u, cookies: cookies})
	}
}

func (j *jar) Cookies(u *url.URL) []*http.Cookie { return j.at(u).Cookies(u) }
