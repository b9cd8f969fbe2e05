package backend

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/service"
)

// Reply is a whole HTTP reply, decompressed.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// URL is where it came from, after redirects.
	URL *url.URL
}

// MediaType returns the reply's type in lower case, and its charset.
func (r *Reply) MediaType() (mediaType, charset string) {
	header := r.Header.Get("Content-Type")
	if !strings.Contains(header, ";") {
		return strings.ToLower(header), ""
	}
	mediaType, params := ParseMediaType(header)
	return mediaType, params["charset"]
}

var mediaParameter = regexp.MustCompile(`;\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))`)

// ParseMediaType reads a Content-Type. Package mime would drop every parameter
// over one that lacks its quotes, such as action=urn:sum, and SOAP stacks send those.
func ParseMediaType(header string) (mediaType string, params map[string]string) {
	mediaType, params, err := mime.ParseMediaType(header)
	if err == nil {
		return mediaType, params
	}
	params = map[string]string{}
	for _, match := range mediaParameter.FindAllStringSubmatch(header, -1) {
		params[strings.ToLower(match[1])] = match[2] + match[3]
	}
	mediaType, _, _ = strings.Cut(header, ";")
	return strings.ToLower(strings.TrimSpace(mediaType)), params
}

// IsXML reports whether a media type is one of XML's.
func IsXML(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml")
}

// IsJSON reports whether a media type is one of JSON's.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

// Degraded returns what another gateway says that it had to stand in for.
func (r *Reply) Degraded() (names []string) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(r.Header.Get("Weft-Degraded"), ",", " ")) {
		if plain, err := url.PathUnescape(name); err == nil {
			name = plain
		}
		names = append(names, name)
	}
	return names
}

func (r *Reply) redirects() bool {
	switch r.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return r.Header.Get("Location") != ""
	}
	return false
}

func (r *Reply) cause() error { return fmt.Errorf("%s: status %d", describe(r.URL), r.Status) }

// StatusFault returns a fault unless the status is one of success.
func (r *Reply) StatusFault() error {
	if r.Status < http.StatusMultipleChoices {
		return nil
	}
	f := r.Fault("the backend answered %s", strings.TrimSpace(fmt.Sprint(r.Status, " ", http.StatusText(r.Status))))
	f.Code = fmt.Sprint(r.Status)
	f.Transient = r.Status >= http.StatusInternalServerError || r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout
	return f
}

// Fault blames this reply.
func (r *Reply) Fault(format string, args ...any) *service.Fault {
	return fault.Because(r.cause(), fault.Backend(format, args...))
}

// Unreadable blames this reply for err, unless err is a fault already.
func (r *Reply) Unreadable(format string, err error) error {
	return fault.Or(err, fault.Transient(r.Fault("the backend's reply is not %s: %v", format, err)))
}
