package recorder

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/xml/charsets"
)

// sensitive is a name that gives away what no setting has declared secret, such as a key
// that is written into a definition. It must end so, or a list called Tokens would lose its data.
const sensitive = `[\w.:-]*(?:authorization|cookie|token|secret(?:[-_]?key)?|passw(?:or)?d|api[-_]?key|sess(?:ion)?[-_]?id)`

var (
	sensitiveName = regexp.MustCompile(`(?i)^` + sensitive + `$`)
	// In each, the group is what comes before the value.
	sensitiveValues = []*regexp.Regexp{
		regexp.MustCompile(`(?i)((?:^|[?&;])(?:` + sensitive + `|key)=)[^&;?\s"'<>]+`),
		regexp.MustCompile(`(?i)(<` + sensitive + `(?:\s[^<>]*[^/<>])?>\s*)(?:<!\[CDATA\[(?s:.*?)\]\]>|[^<\s][^<]*)`),
		regexp.MustCompile(`(?i)(\s` + sensitive + `="|\sname=["']?` + sensitive + `["']?\s+value=["']?)[^\s"'<>]+`),
		regexp.MustCompile(`(?i)("` + sensitive + `"\s*:\s*")(?:[^"\\]|\\.)+`),
	}
)

// IsSensitive reports whether a name is like that of a password or a token.
func IsSensitive(name string) bool { return sensitiveName.MatchString(name) }

// Mask removes the run's secrets from a text.
func (p *Recorder) Mask(text string) string {
	text = secrets.Mask(p.ctx, text)
	// The patterns are slow, and most texts have none of their words.
	lower := strings.ToLower(text)
	if slices.ContainsFunc(strings.Fields("authorization cookie token secret passw key sess"), func(word string) bool { return strings.Contains(lower, word) }) {
		for _, pattern := range sensitiveValues {
			text = pattern.ReplaceAllString(text, "${1}"+secrets.Masked)
		}
	}
	return text
}

// maskBody makes UTF-8 of UTF-16, in which no secret would be found. The mark keeps it readable.
func (p *Recorder) maskBody(body []byte) []byte {
	text := string(body)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		decoded, _ := charsets.Decode(body, "") // only a label can be wrong
		text = "\ufeff" + decoded
	}
	return []byte(p.Mask(text))
}

func (p *Recorder) maskHeader(header http.Header) http.Header {
	masked := http.Header{}
	for name, values := range header {
		for _, value := range values {
			if IsSensitive(name) {
				value = secrets.Masked
			}
			masked[name] = append(masked[name], p.Mask(value))
		}
	}
	return masked
}

func (p *Recorder) masked(x *Exchange) Exchange {
	// Opaque, so that the mask is not escaped.
	address := &url.URL{Scheme: x.URL.Scheme, Opaque: p.Mask("//" + x.URL.Host + x.URL.EscapedPath()), RawQuery: p.Mask(x.URL.RawQuery)}
	return Exchange{x.Method, address, p.maskHeader(x.Header), p.maskHeader(x.ReplyHeader), p.maskBody(x.Body), p.maskBody(x.ReplyBody), x.Status}
}
