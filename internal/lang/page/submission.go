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
	Name, Value     string
	isFile, isRadio bool
}

// Submission is a filled-in form.
type Submission struct {
	Method  string
	URL     *url.URL
	Fields  []Field
	Charset string // empty for UTF-8

	multipart, replacesQuery bool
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

var lineEnds = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")

// Request returns what a browser would send.
func (s *Submission) Request() (r backend.Request, err error) {
	r = backend.Request{Method: s.Method, URL: s.URL, Header: http.Header{}}
	fields, pairs := make([]Field, len(s.Fields)), make([]string, len(s.Fields))
	for i, field := range s.Fields {
		if field.Name, err = Encode(field.Name, s.Charset); err != nil {
			return r, err
		}
		if field.Value, err = Encode(lineEnds.Replace(field.Value), s.Charset); err != nil {
			return r, err
		}
		fields[i], pairs[i] = field, url.QueryEscape(field.Name)+"="+url.QueryEscape(field.Value)
	}
	switch query := strings.Join(pairs, "&"); {
	case s.multipart:
		err = writeMultipart(&r, fields)
	case s.Method == http.MethodPost:
		r.Body = []byte(query)
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	case s.replacesQuery:
		r.URL = new(*s.URL)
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
