package page

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/weft/weft/internal/backend"
)

// Field is a name and value that a form submits.
type Field struct {
	Name, Value string

	isFile  bool // sent as an empty upload
	isRadio bool
}

// Submission is a filled-in form.
type Submission struct {
	Method  string
	URL     *url.URL
	Fields  []Field
	Charset string // empty for UTF-8

	multipart     bool
	replacesQuery bool // a GET form drops the query of its action, as in a browser
}

// Encode returns text in a charset. Like a browser, it writes a character that
// the charset lacks as &#NNN;.
func Encode(text, label string) (string, error) {
	encoding, _ := charset.Lookup(cmp.Or(label, "utf-8"))
	if encoding == nil {
		return "", fmt.Errorf("unknown charset %q", label)
	}
	return encoding.NewEncoder().String(text)
}

// lineEnds makes every line end CRLF, as browsers do.
var lineEnds = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")

// Request returns what a browser would send.
func (s *Submission) Request() (r backend.Request, err error) {
	r = backend.Request{Method: s.Method, URL: s.URL, Header: http.Header{}}
	fields := make([]Field, len(s.Fields))
	pairs := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		if field.Name, err = Encode(field.Name, s.Charset); err != nil {
			return r, err
		}
		if field.Value, err = Encode(lineEnds.Replace(field.Value), s.Charset); err != nil {
			return r, err
		}
		fields[i] = field
		pairs[i] = url.QueryEscape(field.Name) + "=" + url.QueryEscape(field.Value)
	}

	query := strings.Join(pairs, "&")
	switch {
	case s.multipart:
		err = writeMultipart(&r, fields)
	case s.Method == http.MethodPost:
		r.Body = []byte(query)
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	case s.replacesQuery:
		r.URL = new(*s.URL) // a copy, since s.URL may be the page's own
		r.URL.RawQuery = query
	default:
		r.URL = backend.AddQuery(s.URL, query)
	}
	return r, err
}

func writeMultipart(r *backend.Request, fields []Field) (err error) {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for _, field := range fields {
		if field.isFile {
			_, err = parts.CreateFormFile(field.Name, "")
		} else {
			err = parts.WriteField(field.Name, field.Value)
		}
		if err != nil {
			return err
		}
	}
	err = parts.Close()
	r.Body = body.Bytes()
	r.Header.Set("Content-Type", parts.FormDataContentType())
	return err
}
