package backend

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Reply is a whole HTTP reply, decompressed.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// Method and URL are those of the request that it answers, which is the last after redirects.
	Method string
	URL    *url.URL
	// FirstRedirect is where the request was first sent on to, or nil, and Redirects how often.
	FirstRedirect *url.URL
	Redirects     int
	// IsSecure means that it came over TLS, which an upstream may have added to an http URL.
	IsSecure bool

	// These are of the service and the request that have asked. Both may be nil.
	rules   FaultRules
	secrets *secrets.Set

	counted counted
}

// MediaType returns the reply's type in lower case, and its charset.
func (r *Reply) MediaType() (mediaType, charset string) {
	header := r.Header.Get("Content-Type")
	if !strings.Contains(header, ";") { // the usual case, which needs no parser
		return strings.ToLower(header), ""
	}
	mediaType, params := mediatype.Parse(header)
	return mediaType, params["charset"]
}

// DegradedHeader lists, on a reply, what failed and had something stand in for it.
const DegradedHeader = "Weft-Degraded"

// AddDegraded adds names to that header.
func AddDegraded(header http.Header, names []string) {
	if len(names) == 0 {
		return
	}
	all := header.Values(DegradedHeader)
	for _, name := range names {
		all = append(all, url.PathEscape(name))
	}
	header.Set(DegradedHeader, strings.Join(all, ", "))
}

// Degraded returns what another gateway says that it had to stand in for.
func (r *Reply) Degraded() []string {
	var names []string
	for name := range strings.FieldsSeq(strings.ReplaceAll(r.Header.Get(DegradedHeader), ",", " ")) {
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
	code := strconv.Itoa(r.Status)
	f := r.Fault("the backend answered %s", strings.TrimSpace(code+" "+http.StatusText(r.Status)))
	f.Code = code
	f.Transient = r.Status >= http.StatusInternalServerError ||
		r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout
	return r.Refusal(f, Refusal{})
}

// Fault blames this reply.
func (r *Reply) Fault(format string, args ...any) *service.Fault {
	return fault.Because(r.cause(), fault.Backend(format, args...))
}

// Unreadable blames this reply for err, unless err is a fault already.
func (r *Reply) Unreadable(format string, err error) error {
	return fault.Or(err, fault.Transient(r.Fault("the backend's reply is not %s: %v", format, err)))
}

// Disposition returns the name that the reply gives itself as a file, which may be empty,
// and whether a browser would save it and not show it.
func (r *Reply) Disposition() (filename string, isAttachment bool) {
	kind, params := mediatype.Parse(r.Header.Get("Content-Disposition"))
	return params["filename"], kind == "attachment"
}

// AddAsFile adds the reply's body to b as one binary element, with its name and type.
func (r *Reply) AddAsFile(b *xmltree.Builder, element string) {
	filename, _ := r.Disposition()
	file := types.File{Name: filename, ContentType: r.Header.Get("Content-Type")}
	file.Name = file.BaseName()

	b.Start(xmltree.Name{Local: element})
	file.Label(b)
	// The builder charges for the text, which is no more than a third larger than the body.
	b.Text(base64.StdEncoding.EncodeToString(r.Body))
	b.End()
}
