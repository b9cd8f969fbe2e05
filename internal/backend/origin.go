package backend

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// IsWeb reports whether u is an absolute http or https URL.
func IsWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// Origin returns scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), portOf(u))
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// Allowed is a list of origins. A host may start with "*.", which stands for
// one or more labels.
type Allowed []*url.URL

// ParseAllowed reads the entries of the allow option.
func ParseAllowed(entries []string) (Allowed, error) {
	var allowed Allowed
	for _, entry := range entries {
		u, err := url.Parse(entry)
		if err != nil || !isOriginPattern(u) {
			return nil, fmt.Errorf("allow %s: want an origin with no path, such as https://api.example.com or https://*.example.com:8443", entry)
		}
		allowed = append(allowed, u)
	}
	return allowed, nil
}

func isOriginPattern(u *url.URL) bool {
	hasStrayStar := strings.Contains(strings.TrimPrefix(u.Host, "*."), "*")
	return IsWeb(u) && u.User == nil && u.RequestURI() == "/" && !hasStrayStar
}

// Has reports whether u's origin is on the list.
func (a Allowed) Has(u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	return slices.ContainsFunc(a, func(entry *url.URL) bool {
		wanted, wild := strings.CutPrefix(strings.ToLower(entry.Hostname()), "*")
		hostMatches := host == wanted || wild && strings.HasSuffix(host, wanted)
		return hostMatches && entry.Scheme == u.Scheme && portOf(entry) == portOf(u)
	})
}
