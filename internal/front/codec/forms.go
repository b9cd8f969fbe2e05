package codec

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// inputSize is about what an Input costs, with room for its list to grow.
const inputSize = 128

// DecodeQuery reads the inputs in a query string.
func DecodeQuery(query string, meter xmltree.Meter) (inputs.List, error) {
	return pairs(query, "", meter)
}

// pairs reads a query or form. Unlike url.ParseQuery it keeps their order, and
// does not drop one that holds a semicolon.
func pairs(encoded, charset string, meter xmltree.Meter) (given inputs.List, err error) {
	unescape := func(text string) (string, error) {
		text, err := url.QueryUnescape(text)
		if err != nil || charset == "" {
			return text, err
		}
		return charsets.Decode([]byte(text), charset)
	}
	for pair := range strings.SplitSeq(encoded, "&") {
		if pair == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := unescape(rawName)
		value, valueErr := unescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return nil, fault.Input("the input %+.40q has a %% that starts no escape, or an unknown charset", rawName)
		}
		if err := meter.Spend(inputSize); err != nil {
			return nil, err
		}
		given = append(given, inputs.Input{Name: name, Value: value})
	}
	return given, nil
}

func decodeForm(data []byte, charset string, meter xmltree.Meter) (inputs.List, error) {
	text, err := charsets.Decode(data, "") // for a byte-order mark; charset is that of the escapes
	if err != nil {
		return nil, fault.Input("the form cannot be read: %v", err)
	}
	text = strings.Trim(text, "\r\n")
	// curl labels any body as a form unless told otherwise.
	if strings.HasPrefix(text, "<") || strings.HasPrefix(text, "{") {
		return nil, fault.New(http.StatusUnsupportedMediaType, "the body looks like XML or JSON, but its Content-Type is that of a form")
	}
	return pairs(text, charset, meter)
}

// decodeMultipart reads each part as text, unless it is a file for a declared input that holds bytes.
func decodeMultipart(data []byte, boundary string, declared []service.Field, meter xmltree.Meter) (given inputs.List, err error) {
	parts := multipart.NewReader(bytes.NewReader(data), boundary)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body cut short
			return given, nil
		}
		if err != nil {
			return nil, fault.Input("the multipart form cannot be read: %v", err)
		}
		in, err := readPart(part, jsonxml.FieldNamed(declared, part.FormName()), meter)
		if err != nil {
			return nil, fault.Or(err, fault.Input("the input %+.40q cannot be read: %v", part.FormName(), err))
		}
		given = append(given, in)
	}
}

// readPart takes a nil field if the input is not declared.
func readPart(part *multipart.Part, field *service.Field, meter xmltree.Meter) (in inputs.Input, err error) {
	content, err := io.ReadAll(part)
	if err != nil {
		return in, err
	}
	if err := meter.Spend(inputSize + len(content)); err != nil {
		return in, err
	}
	file := types.File{Name: part.FileName(), ContentType: part.Header.Get("Content-Type")}
	mediaType, params := mediatype.Parse(file.ContentType)
	isFile := file.Name != "" || mediaType != "" && mediaType != "text/plain"
	if isFile && types.HoldsBytes(field) {
		file.Name = file.BaseName()
		file.Base64, err = types.Encode(content, meter)
		return inputs.FromFile(part.FormName(), file), err
	}
	in.Name = part.FormName()
	in.Value, err = charsets.Decode(content, params["charset"])
	return in, err
}
