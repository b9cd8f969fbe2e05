package page

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/weft/weft/internal/backend"
)

// Field is a name and a value that a form submits.
type Field struct {
	Name, Value string
	// File, unless nil, is sent in place of the value.
	File *File
}

// File is an upload. The zero value is what a file field sends if no file was chosen.
type File struct {
	Name, ContentType string
	Data              []byte
}

// Submission is a filled-in form, or a link.
type Submission struct {
	Method  string
	URL     *url.URL
	Fields  []Field
	Charset string // empty for UTF-8
	// AsBrowser escapes the very characters that a browser does. A server reads the same either way.
	AsBrowser bool

	encoding      encoding
	replacesQuery bool // a GET form drops the query of its action, as in a browser
}

// encoding is how the fields of a POST are written.
type encoding uint8

const (
	encodingURL encoding = iota
	encodingMultipart
	encodingText
)

// encodings are by enctype. Any other is the first.
var encodings = map[string]encoding{"multipart/form-data": encodingMultipart, "text/plain": encodingText}

// Get returns the submission that follows a link.
func Get(u *url.URL) *Submission { return &Submission{Method: http.MethodGet, URL: u} }

// Add adds an entry's fields to a submission that comes from no form.
func (s *Submission) Add(e Entry) {
	s.Fields = append(s.Fields, e.fields()...)
	if len(e.Files) > 0 {
		s.encoding = encodingMultipart
	}
}

// With returns a copy in which a field has one value. If there is no such field, it goes in the query.
func (s *Submission) With(name, value string) *Submission {
	changed := *s
	changed.Fields = slices.Clone(s.Fields)
	changed.URL = withoutParameter(s.URL, name)
	field := Field{Name: name, Value: value}

	i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
	switch {
	case i >= 0:
		changed.Fields[i] = field
	case s.Method == http.MethodGet:
		changed.Fields = append(changed.Fields, field)
	default:
		changed.URL = backend.AddQuery(changed.URL, url.QueryEscape(name)+"="+url.QueryEscape(value))
	}
	return &changed
}

// parameter matches one of a query, with what ends it. Old sites separate them with semicolons.
var parameter = regexp.MustCompile(`[^&;]+[&;]?`)

// withoutParameter leaves the rest of the query as it is written.
func withoutParameter(u *url.URL, name string) *url.URL {
	changed := *u
	changed.RawQuery = parameter.ReplaceAllStringFunc(u.RawQuery, func(pair string) string {
		written, _, _ := strings.Cut(pair, "=")
		if unescaped, _ := url.QueryUnescape(written); unescaped == name { // one that cannot be read is another
			return ""
		}
		return pair
	})
	changed.RawQuery = strings.TrimRight(changed.RawQuery, "&;")
	return &changed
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
	fields, err := s.encodedFields()
	if err != nil {
		return r, err
	}

	switch {
	case s.encoding == encodingMultipart:
		err = writeMultipart(&r, fields)
	case s.encoding == encodingText:
		for _, field := range fields {
			r.Body = fmt.Appendf(r.Body, "%s=%s\r\n", field.Name, field.Value)
		}
		r.Header.Set("Content-Type", "text/plain")
	case s.Method == http.MethodPost:
		r.Body = []byte(s.query(fields))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	case s.replacesQuery:
		r.URL = new(*s.URL) // a copy, since s.URL may be the page's own
		r.URL.RawQuery = s.query(fields)
		r.URL.ForceQuery = s.AsBrowser
	default:
		r.URL = backend.AddQuery(s.URL, s.query(fields))
	}
	return r, err
}

// encodedFields returns the fields with their text in the submission's charset.
func (s *Submission) encodedFields() (fields []Field, err error) {
	encode := func(text string) string {
		encoded, failure := Encode(text, s.Charset)
		err = cmp.Or(err, failure)
		return encoded
	}
	for _, field := range s.Fields {
		field.Name = encode(lineEnds.Replace(field.Name))
		field.Value = encode(lineEnds.Replace(field.Value))
		if field.File != nil {
			field.File = new(*field.File)
			field.File.Name = encode(field.File.Name)
		}
		fields = append(fields, field)
	}
	return fields, err
}

// browserEscapes are the two characters on which package url and the URL standard differ.
var browserEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

func (s *Submission) query(fields []Field) string {
	pairs := make([]string, len(fields))
	for i, field := range fields {
		pairs[i] = url.QueryEscape(field.Name) + "=" + url.QueryEscape(field.Value)
	}
	query := strings.Join(pairs, "&")
	if s.AsBrowser {
		return browserEscapes.Replace(query)
	}
	return query
}

// nameEscapes are those of the HTML standard for a name in a part's header. Package multipart uses backslashes.
var nameEscapes = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")

func writeMultipart(r *backend.Request, fields []Field) error {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for _, field := range fields {
		header := textproto.MIMEHeader{}
		disposition := `form-data; name="` + nameEscapes.Replace(field.Name) + `"`
		data := []byte(field.Value)
		if f := field.File; f != nil {
			disposition += `; filename="` + nameEscapes.Replace(f.Name) + `"`
			header.Set("Content-Type", cmp.Or(f.ContentType, "application/octet-stream"))
			data = f.Data
		}
		header.Set("Content-Disposition", disposition)

		part, err := parts.CreatePart(header)
		if err != nil {
			return err
		}
		if _, err := part.Write(data); err != nil {
			return err
		}
	}
	err := parts.Close()
	r.Body = body.Bytes()
	r.Header.Set("Content-Type", parts.FormDataContentType())
	return err
}
