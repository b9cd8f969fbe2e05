package probe

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/secrets"
)

// These catch what no setting has declared secret, such as a key written into a definition.
const sensitive = `(?:authorization|cookie|token|secret|passw(?:or)?d|api[-_]?key|session)`

var (
	sensitiveName = regexp.MustCompile(`(?i)` + sensitive)
	sensitivePair = regexp.MustCompile(`(?i)((?:^|[?&])(?:[\w.-]*` + sensitive + `[\w.-]*|key)=)[^&\s"'<>]+`)
	// Only a name that ends so, or a list called Tokens would lose its data.
	sensitiveElement = regexp.MustCompile(`(?i)(<[\w.:-]*` + sensitive + `(?:\s[^<>]*[^/<>])?>)[^<\s][^<]*`)
	sensitiveMember  = regexp.MustCompile(`(?i)("[\w.-]*` + sensitive + `"\s*:\s*")(?:[^"\\]|\\.)+`)
)

// Mask removes the run's secrets from a text.
func (p *Probe) Mask(text string) string {
	text = sensitiveElement.ReplaceAllString(secrets.Mask(p.ctx, text), "${1}"+secrets.Masked)
	return sensitiveMember.ReplaceAllString(text, "${1}"+secrets.Masked)
}

func (p *Probe) maskPairs(text string) string {
	return sensitivePair.ReplaceAllString(p.Mask(text), "${1}"+secrets.Masked)
}

func (p *Probe) maskHeader(header http.Header) http.Header {
	masked := http.Header{}
	for name, values := range header {
		for _, value := range values {
			if sensitiveName.MatchString(name) {
				value = secrets.Masked
			}
			masked[name] = append(masked[name], p.maskPairs(value))
		}
	}
	return masked
}

func (p *Probe) masked(x *Exchange) Exchange {
	// Opaque, so that the mask is not escaped.
	address := &url.URL{Scheme: x.URL.Scheme, Opaque: p.Mask("//" + x.URL.Host + x.URL.EscapedPath()), RawQuery: p.maskPairs(x.URL.RawQuery)}
	body := p.Mask(string(x.Body))
	if strings.HasPrefix(x.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		body = p.maskPairs(body)
	}
	return Exchange{x.Method, address, p.maskHeader(x.Header), p.maskHeader(x.ReplyHeader), []byte(body), []byte(p.Mask(string(x.ReplyBody))), x.Status}
}
