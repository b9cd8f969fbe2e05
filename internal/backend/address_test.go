package backend

import (
	"fmt"
	"strings"
	"testing"
)

func TestAValueStaysInItsGap(t *testing.T) {
	for _, c := range []struct{ address, value, want string }{
		{"http://a.test/users/{}/orders", "a/b c?d#e", "http://a.test/users/a%2Fb%20c%3Fd%23e/orders"},
		{"http://a.test/?q={}&n=1", "x&n=2", "http://a.test/?q=x%26n%3D2&n=1"},
		{"http://a.test/?q={}", "", "http://a.test/?q="},
		{"http://a.test/{}.xml", "", "http://a.test/.xml"},
		{"http://a.test/users/{}", "..", "a value would make a . or .. segment in a backend's URL"},
		{"http://a.test/users/.{}?a", ".", "a value would make a . or .. segment in a backend's URL"},
		{"http://a.test/users/{}", "", "an empty value would leave out a segment of a backend's URL"},
		{"http://{}.a.test/", "b.test/", "a value does not fit in a backend's URL"},
	} {
		address, err := NewAddress(strings.Split(c.address, "{}"))
		if err != nil {
			t.Fatal(err)
		}
		u, err := address.Fill([]string{c.value})
		got := fmt.Sprint(err)
		if err == nil {
			got = u.String()
		}
		if got != c.want {
			t.Errorf("%q in %s: got %s", c.value, c.address, got)
		}
	}
}

func TestAllowed(t *testing.T) {
	allowed, err := ParseAllowed([]string{"https://*.Partner.test", "http://a.test:8080"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"https://x.y.partner.test:443/path": true,
		"https://partner.test":              false,
		"https://notpartner.test":           false,
		"http://x.partner.test":             false,
		"http://A.test:8080":                true,
		"http://a.test":                     false,
	} {
		if allowed.Has(mustParse(address)) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
	for _, entry := range []string{"a.test", "https://a.test/path", "https://*", "https://a*.test", "https://user@a.test", "ftp://a.test"} {
		if _, err := ParseAllowed([]string{entry}); err == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
}
