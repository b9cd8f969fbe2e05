package secrets

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/service"
)

func setOf(values ...string) *Set {
	s := new(Set)
	s.Add(values...)
	return s
}

func TestASecretIsFoundHoweverItWasSent(t *testing.T) {
	s := setOf(` p&ss "wörd"<1> `)
	for _, spelling := range []string{
		`p&ss "wörd"<1>`,
		`p%26ss+%22w%C3%B6rd%22%3C1%3E`,
		`p%26ss%20%22w%C3%B6rd%22%3C1%3E`,
		`p%26ss+%22w%F6rd%22%3C1%3E`,
		`p&amp;ss "wörd"&lt;1&gt;`,
		`p&amp;ss &quot;wörd&quot;&lt;1>`,
		`p&amp;ss &#34;wörd&#34;&lt;1&gt;`,
		`p&ss \"wörd\"<1>`,
	} {
		if got := s.Mask("x" + spelling + "x"); got != "x[redacted]x" {
			t.Errorf("%s: got %s", spelling, got)
		}
	}
}

func TestMasking(t *testing.T) {
	const long = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, c := range []struct{ secrets, text, inFault, inData string }{
		{"1", "1 of 15", "* of 15", "1 of 15"},
		{"cat", "cat, category", "*, category", "*, category"},
		{"secret", "topsecrets", "top*s", "top*s"},
		{"abcdef defghi", "abcdefghi!", "*!", "*!"},
		{long, "got " + long[:48] + "...", "got *...", "got *..."},
		{"", "nothing", "nothing", "nothing"},
	} {
		s := setOf(strings.Split(c.secrets, " ")...)
		if got := s.Redact(errors.New(c.text)).Message; got != strings.ReplaceAll(c.inFault, "*", Masked) {
			t.Errorf("%s in the fault %q: got %q", c.secrets, c.text, got)
		}
		if got := s.Mask(c.text); got != strings.ReplaceAll(c.inData, "*", Masked) {
			t.Errorf("%s in the data %q: got %q", c.secrets, c.text, got)
		}
	}
}

func TestAreIn(t *testing.T) {
	s := setOf("ab", "cde", "fghi")
	for text, want := range map[string]bool{"ab": false, "cde": true, "a cde": false, "a fghi": true, "fghij": false, "": false} {
		if s.AreIn(text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func TestASecretThatIsAddedLaterIsMaskedToo(t *testing.T) {
	s := setOf("first-secret")
	s.Mask("anything")
	s.Add("second-secret")
	if got := s.Mask("first-secret second-secret"); got != "[redacted] [redacted]" {
		t.Error(got)
	}
}

func TestRedactMasksEveryPartOfACopy(t *testing.T) {
	nodes, err := service.ParseXML([]byte(`<d key="hunter2">hunter2<!--hunter2--><e>hunter2</e></d>`))
	if err != nil {
		t.Fatal(err)
	}
	original := &service.Fault{
		Code:       "hunter2",
		Message:    "hunter2",
		Cause:      fmt.Errorf("hunter2: %w", io.EOF),
		Detail:     nodes,
		Header:     nodes,
		HTTPHeader: &http.Header{"Location": {"/?key=hunter2"}},
	}
	show := func(f *service.Fault) string {
		return fmt.Sprint(f.Code, f.Message, f.Cause, f.Detail, f.Header, *f.HTTPHeader)
	}
	before := show(original)

	masked := setOf("hunter2").Redact(original)
	if got, want := show(masked), strings.ReplaceAll(before, "hunter2", Masked); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !errors.Is(masked, io.EOF) {
		t.Error("the cause is lost")
	}
	if show(original) != before {
		t.Error("the original, which others may hold, has changed")
	}
}

func TestALongFaultIsCutWithoutShowingTheStartOfASecret(t *testing.T) {
	text := strings.Repeat("x", maxFaultText-4) + "hunter2 and more"
	got := setOf("hunter2").Redact(errors.New(text)).Message
	if want := strings.Repeat("x", maxFaultText-4) + Masked; got != want {
		t.Errorf("it ends with %q", got[maxFaultText-8:])
	}
}

func TestASecretIsFoundHoweverItIsQuoted(t *testing.T) {
	const secret = `Tom&Jérry<%41>/"😀`
	asXML := html.EscapeString
	asNumbers := strings.NewReplacer("&", "&#38;", "<", "&#x3C;", "é", "&eacute;").Replace
	asPHP := strings.NewReplacer("/", `\/`, `"`, `\"`, `\`, `\\`, "é", `\u00e9`, "😀", `\ud83d\ude00`, "&", `\u0026`).Replace
	quotings := []func(string) string{asXML, asNumbers, asPHP, url.QueryEscape}
	var s Set
	s.Add(secret)
	for _, inner := range quotings {
		for _, outer := range quotings {
			text := "sent " + outer(inner(secret)) + " &amp; more"
			if got := s.Mask(text); got != "sent [redacted] &amp; more" {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("a&b<c>d", `x&amp;amp; \ud83d %zz &#0; \`)
	f.Fuzz(func(t *testing.T, secret, around string) {
		secret = strings.TrimSpace(secret)
		var s Set
		s.Add(secret)
		got := s.Mask(around + secret + around)
		if len(secret) >= shortSecret && !strings.ContainsAny(secret, Masked) && strings.Contains(got, secret) {
			t.Errorf("%q is still in %q", secret, got)
		}
	})
}
