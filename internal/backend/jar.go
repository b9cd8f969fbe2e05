package backend

import (
	"cmp"
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/net/publicsuffix"
)

// Jar keeps cookies as a browser does. It is safe for concurrent use, and the zero value is empty.
type Jar struct {
	mu sync.Mutex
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

// Clone returns a jar that starts with the same cookies, and then goes its own way.
func (j *Jar) Clone() *Jar {
	j.mu.Lock()
	defer j.mu.Unlock()
	clone := new(Jar)
	for _, update := range j.received {
		clone.set(update.from, update.cookies)
	}
	return clone
}

// Values returns those of all the cookies that the jar has been given.
func (j *Jar) Values() (values []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, update := range j.received {
		for _, cookie := range update.cookies {
			values = append(values, cookie.Value)
		}
	}
	return values
}

// at returns the cookies for u's port. The two default ports count as one, so that a
// session survives a redirect from http to https. The caller holds the lock.
func (j *Jar) at(u *url.URL) *cookiejar.Jar {
	port := u.Port()
	if port == "80" || port == "443" {
		port = ""
	}
	if j.byPort == nil {
		j.byPort = map[string]*cookiejar.Jar{}
	}
	if j.byPort[port] == nil {
		j.byPort[port], _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	}
	return j.byPort[port]
}

func (j *Jar) set(u *url.URL, cookies []*http.Cookie) {
	if j == nil || len(cookies) == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.at(u).SetCookies(u, cookies)
	j.received = append(j.received, cookieUpdate{from: u, cookies: cookies})
}

func (j *Jar) get(u *url.URL) []*http.Cookie {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.at(u).Cookies(u)
}

type jarKey struct{}

// WithJar returns a context all of whose requests use a jar, also those of services that are called under it.
func WithJar(ctx context.Context, jar *Jar) context.Context {
	return context.WithValue(ctx, jarKey{}, jar)
}

// JarOf returns that of WithJar, or nil. Replies that are fetched under one are not for other callers.
func JarOf(ctx context.Context) *Jar {
	jar, _ := ctx.Value(jarKey{}).(*Jar)
	return jar
}

// jars are those that concern one request. Any may be nil.
type jars struct{ own, around, login *Jar }

func jarsOf(ctx context.Context, r Request) jars {
	return jars{own: r.Jar, around: JarOf(ctx), login: callerOf(ctx).Session.cookies()}
}

// send adds the cookies for u. A request with a jar of its own is not sent those from around it,
// since it may be a login that others come to share.
func (j jars) send(req *http.Request, u *url.URL) {
	cookies := cmp.Or(j.own, j.around).get(u)
	for _, cookie := range j.login.get(u) {
		if !slices.ContainsFunc(cookies, func(other *http.Cookie) bool { return other.Name == cookie.Name }) {
			cookies = append(cookies, cookie)
		}
	}
	for _, cookie := range cookies {
		req.AddCookie(cookie)
	}
}

// receive keeps the cookies that the reply from u has set.
func (j jars) receive(response *http.Response, u *url.URL) {
	if j == (jars{}) {
		return
	}
	cookies := response.Cookies()
	// An upstream has added TLS, and will again. That holds for this host alone.
	if u.Scheme == "http" && response.TLS != nil {
		for _, cookie := range cookies {
			if cookie.Secure {
				cookie.Secure = false
				cookie.Domain = ""
			}
		}
	}
	j.own.set(u, cookies)
	j.around.set(u, cookies)
	j.login.set(u, cookies)
}
