package backend

import (
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/request/limits"
)

func cookiesAfter(t *testing.T, path string, lines ...string) string {
	t.Helper()
	u, err := url.Parse("http://site.invalid" + path)
	if err != nil {
		t.Fatal(err)
	}
	j := jars{own: new(Jar)}
	j.receive(&http.Response{Header: http.Header{"Set-Cookie": lines}}, u)
	req := &http.Request{Header: http.Header{}}
	jars{own: j.own.Clone()}.send(req, u)
	return req.Header.Get("Cookie")
}

func TestCookiesGoBackByteForByte(t *testing.T) {
	for _, pair := range []string{`s={"id":7}`, `u=DOM\bob`, "user[id]=7", "town=Malmö", "town=Malm\xf6", "ids=1,2", `q="a b"`, "a b=c d", "e=", "b64=YQ=="} {
		if got := cookiesAfter(t, "/", " "+pair+" ; Path=/; HttpOnly"); got != pair {
			t.Errorf("%q came back as %q", pair, got)
		}
	}
	for want, lines := range map[string][]string{
		"a=2; b=1": {"a=1", "b=1", "a=2"},
		"": {"a=1", "a=deleted; expires=Thu, 01-Jan-70 00:00:01 GMT", "d=1; expires=Thursday, 01-Jan-1970 00:00:01 GMT", "e=1; expires=Thu Jan 01 1970 00:00:00 GMT+0100",
			"nameless", "=1", "b=1; Secure", "c=1; Path=/other"},
		"a=1": {"a=1; Path=/my%20app"},
	} {
		if got := cookiesAfter(t, "/my%20app/page", lines...); got != want {
			t.Errorf("%q gave %q, want %q", lines, got, want)
		}
	}
}

func TestARenewedJarGainsOnlyNewValues(t *testing.T) {
	u := &url.URL{Scheme: "http", Host: "site.invalid", Path: "/login"}
	give := func(j *Jar, lines ...string) {
		jars{own: j}.receive(&http.Response{Header: http.Header{"Set-Cookie": lines}}, u)
	}
	login := new(Jar)
	give(login, "sid=1", "kept=1", "flash=welcome", "flash=; Max-Age=0")
	call := login.Clone()
	give(call, "sid=2; Path=/; Domain=site.invalid", "kept=; Max-Age=0", "flash=saved", "search=private")

	if got := fmt.Sprint(login.Renewed(call).get(u)); got != "[sid=2 kept=1]" {
		t.Error(got)
	}
}

func FuzzSetCookie(f *testing.F) {
	f.Add(`a[1]="b; c"; Path=/%; Expires=Thu, 01-Jan-70 00:00:01 GMT`)
	f.Fuzz(func(t *testing.T, line string) {
		if c := parseSetCookie(line); c != nil && (c.Name == "" || strings.Contains(c.Name+c.Value, ";") || !strings.Contains(line, c.Value)) {
			t.Errorf("%q gave %q and %q", line, c.Name, c.Value)
		}
	})
}

func TestRedirectsAreResolvedAsABrowserDoes(t *testing.T) {
	from := &url.URL{Scheme: "http", Host: "site.invalid", Path: "/dir/page"}
	for location, want := range map[string]string{
		"/sale/50%-off?x=100%":     "http://site.invalid/sale/50%25-off?x=100%",
		"/a%2Fb/blå|c^":            "http://site.invalid/a%2Fb/bl%C3%A5%7Cc%5E",
		"bl\xe5 x?q=\xe5#top":      "http://site.invalid/dir/bl%E5%20x?q=%E5#top",
		`..\up/./x`:                "http://site.invalid/up/x",
		"HTTP://Other.Invalid:80/": "http://other.invalid/",
	} {
		if got, err := locate(from, location); err != nil || got.String() != want {
			t.Errorf("%q leads to %v, %v; want %s", location, got, err, want)
		}
	}
	if _, err := locate(from, strings.Repeat("a", maxLink+1)); err == nil {
		t.Error("an endless address was taken")
	}
}

func TestBodiesThatBrowsersRead(t *testing.T) {
	compress := func(start func(io.Writer) io.WriteCloser, text string) string {
		var out strings.Builder
		w := start(&out)
		if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	gzipped := compress(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }, "page")
	wrapped := compress(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }, "page")
	for _, c := range []struct{ coding, body, want string }{
		{"gzip", gzipped + "\n", "page"},
		{"gzip", gzipped + "<!-- made in 0.1 s -->", "page"},
		{"gzip", gzipped + gzipped, "pagepage"},
		{"gzip", gzipped[:len(gzipped)-9], ""},
		{"deflate", wrapped, "page"},
		{"deflate", wrapped[2 : len(wrapped)-4], "page"},
		{"deflate", "not compressed", ""},
	} {
		got, err := Decompress([]byte(c.body), http.Header{"Content-Encoding": {c.coding}}, limits.NewBudget(limits.Limits{}))
		if string(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s %q gave %q, %v", c.coding, c.body, got, err)
		}
	}
}
