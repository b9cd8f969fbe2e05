package types

import (
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// BinaryElement is the name of a file that no signature has named, such as a backend's reply.
const BinaryElement = "binary"

// These are the attributes of a binary value.
const (
	filenameAttribute    = "filename"
	contentTypeAttribute = "content-type"
)

// HoldsBytes reports whether the values of a field, which may be nil, are base64.
func HoldsBytes(field *service.Field) bool {
	return field != nil && (field.Type == service.Binary || field.Base64)
}

// File is a binary value. Its name and type may be empty.
type File struct {
	Name, ContentType string
	Base64            string
}

// Encode returns the text of a binary value, and charges for it first.
func Encode(data []byte, meter xmltree.Meter) (string, error) {
	if err := meter.Spend(base64.StdEncoding.EncodedLen(len(data))); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(data), nil
}

// FileAt returns the name and type that an element gives its value. The element may be nil.
func FileAt(n *xmltree.Node, text string) File {
	f := File{Base64: text}
	if n != nil {
		f.Name, _ = xmltree.Attribute(n, "", filenameAttribute)
		f.ContentType, _ = xmltree.Attribute(n, "", contentTypeAttribute)
	}
	return f
}

// IsLabelled reports whether the file has a name or a type.
func (f File) IsLabelled() bool { return f.Name != "" || f.ContentType != "" }

// Label gives the open element of b the file's attributes.
func (f File) Label(b *xmltree.Builder) {
	// They come from HTTP headers, which can hold what XML cannot.
	if f.Name != "" {
		b.Attr(xmltree.Name{Local: filenameAttribute}, printable(f.Name))
	}
	if f.ContentType != "" {
		b.Attr(xmltree.Name{Local: contentTypeAttribute}, printable(f.ContentType))
	}
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '_'
		}
		return r
	}, text)
}

// ErrNotBase64 is the error of [File.Bytes].
var ErrNotBase64 = errors.New("it is not base64")

// Bytes decodes the file. It fails with ErrNotBase64, or if the meter refuses.
func (f File) Bytes(meter xmltree.Meter) ([]byte, error) {
	if err := meter.Spend(base64.StdEncoding.DecodedLen(len(f.Base64))); err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(withoutSpace(f.Base64))
	if err != nil {
		return nil, ErrNotBase64
	}
	return data, nil
}

// MediaType returns the file's type in a form that is fit for a header.
func (f File) MediaType() string {
	mediaType, params := mediatype.Parse(f.ContentType)
	formatted := mime.FormatMediaType(mediaType, params)
	if !strings.Contains(formatted, "/") {
		return "application/octet-stream"
	}
	return formatted
}

// BaseName returns the file's name without any folders, which would tell its receiver where to put it.
func (f File) BaseName() string { return printable(f.Name[strings.LastIndexAny(f.Name, `/\`)+1:]) }

// withoutSpace takes out the line breaks and indents that XML Schema allows in base64.
func withoutSpace(text string) string {
	if !strings.ContainsAny(text, " \t\r\n") {
		return text
	}
	return strings.Join(strings.Fields(text), "")
}

func normalBase64(text string) (string, bool) {
	text = withoutSpace(text)
	// Padding ends a value, and a decoder of streams would read on after it.
	isPaddedWithin := strings.Contains(strings.TrimRight(text, "="), "=")
	_, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	return text, err == nil && !isPaddedWithin
}
