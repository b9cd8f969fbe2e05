package recorder

import (
	"html"
	"regexp"
	"strings"
)

// shortestToken keeps a field such as token=1 from masking data.
const shortestToken = 8

var (
	// tokenTag matches a field or a meta with the name of a token against cross-site request
	// forgery, in Django, Rails, ASP.NET, DokuWiki, WordPress and their kin.
	tokenTag = regexp.MustCompile(`(?i)<(?:input|meta)\s(?:[^<>]*\s)?name\s*=\s*["']?` +
		`(?:[\w.:$\[-]*(?:csrf|xsrf|nonce|token)[\w\]-]*|sectok|sesskey|form_?key)["'\s/>][^<>]*`)
	tokenValue = regexp.MustCompile(`(?i)\s(?:value|content)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))`)
	// namesToken matches a meta that says what the token is called, and does not hold it.
	namesToken = regexp.MustCompile(`(?i)csrf[-_](?:param|header)`)
)

// keepTokensSecret makes secrets of the CSRF tokens in a page. They are then masked wherever
// they turn up, as in the links of the page and in the form that is sent next.
func (r *Recorder) keepTokensSecret(x *Exchange) {
	if !strings.Contains(x.ReplyHeader.Get("Content-Type"), "html") {
		return
	}
	for _, tag := range tokenTag.FindAllString(string(x.ReplyBody), -1) {
		quoted := tokenValue.FindStringSubmatch(tag)
		if quoted == nil || namesToken.MatchString(tag) {
			continue
		}
		if token := quoted[1] + quoted[2] + quoted[3]; len(token) >= shortestToken {
			r.secrets.Add(token, html.UnescapeString(token))
		}
	}
}
