package backend

import (
	"cmp"
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"
)

// Jar keeps cookies as a browser does. It is safe for concurrent use, and the zero value is empty.
type Jar struct {
	mu sync.Mutex
	// Cookies ignore ports, but a server on another port is another origin.
	byPort   map[string]*cookiejar.Jar
	received []cookieUpdate
}

// cookieUpdate is a cookie that a reply has set. A cookiejar.Jar cannot be copied, so a
// new jar is made by replaying these.
type cookieUpdate struct {
	from   *url.URL
	cookie *http.Cookie
}

// cookieKey is equal for a cookie and one that replaces it.
type cookieKey struct{ host, path, name string }

func (u cookieUpdate) key() cookieKey {
	// With no path of its own, a cookie is for the folder of its page.
	folder := cmp.Or(u.cookie.Path, path.Dir(cmp.Or(u.from.Path, "/")))
	return cookieKey{host: u.from.Host, path: folder, name: u.cookie.Name}
}

// deletes reports whether the update takes its cookie away.
func (u cookieUpdate) deletes() bool {
	c := u.cookie
	return c.MaxAge < 0 || c.MaxAge == 0 && !c.Expires.IsZero() && c.Expires.Before(time.Now())
}

// Clone returns a jar that starts with the same cookies, and then goes its own way.
func (j *Jar) Clone() *Jar { return j.Renewed(new(Jar)) }

// Renewed returns a jar with the same cookies, but with the values that they have in a later
// jar. So a login follows a site that changes its session id, and gains nothing else.
func (j *Jar) Renewed(later *Jar) *Jar {
	latest := map[cookieKey]cookieUpdate{}
	for _, update := range later.updates() {
		latest[update.key()] = update
	}

	renewed := new(Jar)
	for _, update := range j.updates() {
		newer, found := latest[update.key()]
		if found && !newer.deletes() && !update.deletes() {
			update = newer
		}
		renewed.set(update.from, update.cookie)
	}
	return renewed
}

func (j *Jar) updates() []cookieUpdate {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.received)
}

// Values returns those of all the cookies that the jar has been given.
func (j *Jar) Values() (values []string) {
	for _, update := range j.updates() {
		values = append(values, strings.Trim(update.cookie.Value, `"`))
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

func (j *Jar) set(u *url.URL, cookie *http.Cookie) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.at(u).SetCookies(u, []*http.Cookie{cookie})
	j.received = append(j.received, cookieUpdate{from: u, cookie: cookie})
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
	addCookies(req.Header, cookies)
}

// receive keeps the cookies that the reply from u has set.
func (j jars) receive(response *http.Response, u *url.URL) {
	if j == (jars{}) {
		return
	}
	for _, line := range response.Header["Set-Cookie"] {
		cookie := parseSetCookie(line)
		if cookie == nil {
			continue
		}
		// An upstream has added TLS, and will again. That holds for this host alone.
		if cookie.Secure && u.Scheme == "http" && response.TLS != nil {
			cookie.Secure = false
			cookie.Domain = ""
		}
		j.own.set(u, cookie)
		j.around.set(u, cookie)
		j.login.set(u, cookie)
	}
}
