package backend

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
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
	if cookie.Expires.IsZero() && cookie.RawExpires != "" {
		cookie.Expires = parseCookieDate(cookie.RawExpires)
	}
	return cookie
}

var (
	cookieClock  = regexp.MustCompile(`\d\d?:\d\d?:\d\d?`)
	cookieMonth  = regexp.MustCompile(`(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
	cookieNumber = regexp.MustCompile(`\d+`)
)

// parseCookieDate takes the parts of a date in any order, after section 5.1.1. Old servers delete
// a cookie with one such as 01-Jan-70, which package http does not read. It returns zero for none.
func parseCookieDate(text string) time.Time {
	clock := cookieClock.FindString(text)
	dayAndYear := cookieNumber.FindAllString(strings.Replace(text, clock, " ", 1), 2)
	parts := strings.Join(append(dayAndYear, cookieMonth.FindString(text), clock), " ")
	for _, layout := range []string{"2 2006 Jan 15:4:5", "2 06 Jan 15:4:5"} {
		if date, err := time.Parse(layout, parts); err == nil {
			return date
		}
	}
	return time.Time{}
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
