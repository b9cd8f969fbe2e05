package backend

import (
	"net/http"
	"net/mail"
	"net/url"
	"slices"
	"strings"
)

// parseSetCookie reads a Set-Cookie header by section 5.2 of RFC 6265, or returns nil.
//
// Package http holds a cookie's name and value to what a server should send. It drops those with
// quotes, brackets or accents, all of which browsers keep. So it reads only the attributes here.
func parseSetCookie(line string) *http.Cookie {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, hasValue := strings.Cut(pair, "=")
	name = strings.Trim(name, " \t")
	if !hasValue || name == "" {
		return nil
	}
	cookie, err := http.ParseSetCookie("name=value;" + attributes)
	if err != nil {
		return nil
	}
	cookie.Name = name
	cookie.Value = strings.Trim(value, " \t")

	// The jar compares this with a path that has been unescaped.
	if path, err := url.PathUnescape(cookie.Path); err == nil {
		cookie.Path = path
	}
	// Old servers delete a cookie with a date such as 01-Jan-70, which is in the form of mail.
	if cookie.Expires.IsZero() && cookie.RawExpires != "" {
		cookie.Expires, _ = mail.ParseDate(strings.ReplaceAll(cookie.RawExpires, "-", " ")) // or else it lasts
	}
	return cookie
}

// addCookies writes names and values byte for byte, after any that the header has.
func addCookies(header http.Header, cookies []*http.Cookie) {
	if len(cookies) == 0 {
		return
	}
	pairs := slices.Clone(header["Cookie"])
	for _, cookie := range cookies {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	header.Set("Cookie", strings.Join(pairs, "; "))
}
