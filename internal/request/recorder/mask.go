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

// sensitive matches the names of secrets that no setting declares, such as a key that is
// written into a definition. The word must end the name, or a list called Tokens would lose its data.
// It may be in brackets, as in user[password], and those may be escaped for a query.
const sensitive = `[\w.:%[\]-]*(?:authorization|cookie|token|secret(?:[-_]?key)?|passw(?:or)?d|api[-_]?key|sess(?:ion)?[-_]?id)(?:\]|%5D)?`

// sensitiveField matches a form's field with such a name, up to its value.
const sensitiveField = `\sname=["']?` + sensitive + `["']?\s+value=`

var (
	sensitiveName = regexp.MustCompile(`(?i)^@?` + sensitive + `$`)
	// These find such a value in a query, an element that is quoted, an element, a pair, an attribute or
	// form field with each kind of quotes, a text area, a part of a multipart form, and JSON.
	// In each, the group is what comes before the value.
	sensitiveValues = []*regexp.Regexp{
		regexp.MustCompile(`(?i)((?:^|[?&;])(?:` + sensitive + `|key)=)[^&;?\s"'<>\\]+`),
		regexp.MustCompile(`(?i)(&lt;` + sensitive + `(?:&gt;|>))(?:[^&<]|&amp;)+`),
		regexp.MustCompile(`(?i)(<` + sensitive + `(?:\s[^<>]*[^/<>])?>\s*)(?:<!\[CDATA\[(?s:.*?)\]\]>|[^<\s][^<]*)`),
		regexp.MustCompile(`(?i)(<(?:\w+:)?namevaluepair\s+name=["']` + sensitive + `["']\s*>)(?:<!\[CDATA\[(?s:.*?)\]\]>|[^<])+`),
		regexp.MustCompile(`(?i)(\s` + sensitive + `="|` + sensitiveField + `")[^"<]+`),
		regexp.MustCompile(`(?i)(\s` + sensitive + `='|` + sensitiveField + `')[^'<]+`),
		regexp.MustCompile(`(?i)(` + sensitiveField + `)[^\s"'<>]+`),
		regexp.MustCompile(`(?i)(<textarea\s(?:[^<>]*\s)?name=["']?` + sensitive + `["']?(?:\s[^<>]*)?>)[^<]+`),
		regexp.MustCompile(`(?i)(form-data; name="` + sensitive + `"\r\n\r\n)[^\r]+`),
		regexp.MustCompile(`(?i)("@?` + sensitive + `"\s*:\s*")(?:[^"\\]|\\.)+`),
	}
)

// These are for a field of a form, whose attributes may come in any order.
var (
	inputTag        = regexp.MustCompile(`(?i)<input\s(?:"[^"]*"|'[^']*'|[^<>"'])*>`)
	marksSensitive  = regexp.MustCompile(`(?i)\sname\s*=\s*["']?` + sensitive + `["'\s/>]`)
	valueAttributes = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(\svalue\s*=\s*")[^"]+`),
		regexp.MustCompile(`(?i)(\svalue\s*=\s*')[^']+`),
		regexp.MustCompile(`(?i)(\svalue\s*=\s*)[^\s"'>]+`),
	}
)

// IsSensitive reports whether a name is like that of a password or a token.
func IsSensitive(name string) bool { return sensitiveName.MatchString(name) }

// sensitiveWords are found in any text that a pattern matches.
var sensitiveWords = []string{"authorization", "cookie", "token", "secret", "passw", "key", "sess"}

// Mask removes from a text the run's secrets, and values that have sensitive names.
func (r *Recorder) Mask(text string) string { return maskSensitive(r.secrets.Mask(text)) }

func maskSensitive(text string) string {
	// The patterns are slow, and most texts have none of their words.
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(sensitiveWords, func(word string) bool { return strings.Contains(lower, word) }) {
		return text
	}
	text = inputTag.ReplaceAllStringFunc(text, maskInput)
	return maskValues(text, sensitiveValues)
}

func maskInput(tag string) string {
	if !marksSensitive.MatchString(tag) {
		return tag
	}
	return maskValues(tag, valueAttributes)
}

// maskValues masks what each pattern matches after its group.
func maskValues(text string, patterns []*regexp.Regexp) string {
	for _, pattern := range patterns {
		text = pattern.ReplaceAllString(text, "${1}"+secrets.Masked)
	}
	return text
}

// maskBody first turns UTF-16 into UTF-8, as no secret would be found in it. The new
// byte-order mark overrides the charset in the headers, so the body stays readable.
func (r *Recorder) maskBody(body []byte) []byte {
	text := string(body)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		decoded, _ := charsets.Decode(body, "") // only a label can be wrong
		text = "\ufeff" + decoded
	}
	return []byte(r.Mask(text))
}

// MaskHeader returns a copy.
func (r *Recorder) MaskHeader(header http.Header) http.Header {
	masked := http.Header{}
	for name, values := range header {
		for _, value := range values {
			masked[name] = append(masked[name], r.MaskValue(name, value))
		}
	}
	return masked
}

func (r *Recorder) maskExchange(x Exchange) Exchange {
	x.URL = &url.URL{
		Scheme:   x.URL.Scheme,
		Opaque:   r.Mask("//" + x.URL.Host + x.URL.EscapedPath()), // a Path would escape the mask
		RawQuery: r.Mask(x.URL.RawQuery),
	}
	x.Header = r.MaskHeader(x.Header)
	x.Body = r.maskBody(x.Body)
	x.ReplyHeader = r.MaskHeader(x.ReplyHeader)
	x.ReplyBody = r.maskBody(x.ReplyBody)
	return x
}
