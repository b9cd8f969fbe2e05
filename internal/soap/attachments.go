package soap

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Attachment is a MIME part beside the XML of a message.
type Attachment struct {
	// ID is its Content-ID, without the angle brackets.
	ID string
	// File has it in base64, as it will stand in the XML.
	types.File
	// location is its Content-Location, by which a message may refer to it too.
	location string
	// received is nil for one that Weft has made. Any other is handed on with these headers.
	received textproto.MIMEHeader
}

// PartName returns the name of the WSDL part that the attachment is for, if its ID tells. WS-I has
// that before an equals sign.
func (a Attachment) PartName() string {
	name, _, _ := strings.Cut(a.ID, "=")
	return name
}

// unpacked is the parts of a multipart/related body.
type unpacked struct {
	root        []byte
	rootType    string
	attachments []Attachment
}

// partSize is about what a part costs beside its content.
const partSize = 128

// unpack takes as the root the part named start, else the first. It measures the parts before
// it keeps them, because a buffer that grew to hold one would leave twice its size as garbage.
func unpack(body []byte, boundary, start string, meter xmltree.Meter) (unpacked, error) {
	var sizes []int
	err := eachPart(body, boundary, func(_ textproto.MIMEHeader, content io.Reader) error {
		size, err := io.Copy(io.Discard, content)
		if err != nil {
			return err
		}
		sizes = append(sizes, int(size))
		return meter.Spend(partSize + base64.StdEncoding.EncodedLen(int(size)))
	})
	if err != nil {
		return unpacked{}, err
	}

	var u unpacked
	err = eachPart(body, boundary, func(header textproto.MIMEHeader, content io.Reader) (err error) {
		size := sizes[0]
		sizes = sizes[1:]
		id := contentID(header.Get("Content-ID"))
		if isRoot := u.root == nil && (start == "" || id == start); !isRoot {
			_, params := mediatype.Parse(header.Get("Content-Disposition"))
			a := Attachment{ID: id, location: header.Get("Content-Location"), received: header}
			a.Name = params["filename"]
			a.ContentType = header.Get("Content-Type")
			a.Base64, err = toBase64(content, size)
			u.attachments = append(u.attachments, a)
			return err
		}
		u.rootType = header.Get("Content-Type")
		u.root = make([]byte, size)
		_, err = io.ReadFull(content, u.root)
		return err
	})
	if err == nil && u.root == nil {
		err = errors.New("the root part is missing")
	}
	return u, err
}

// eachPart visits the parts in order, with their transfer encoding undone.
func eachPart(body []byte, boundary string, visit func(header textproto.MIMEHeader, content io.Reader) error) error {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		next, err := parts.NextPart()
		// Not errors.Is: a wrapped EOF is a body cut short.
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		var content io.Reader = next
		if strings.EqualFold(next.Header.Get("Content-Transfer-Encoding"), "base64") {
			content = base64.NewDecoder(base64.StdEncoding, next)
		}
		if err := visit(next.Header, content); err != nil {
			return err
		}
	}
}

func toBase64(content io.Reader, size int) (string, error) {
	var text strings.Builder
	text.Grow(base64.StdEncoding.EncodedLen(size))
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	_, err := io.CopyN(encoder, content, int64(size))
	_ = encoder.Close() // it writes to memory
	return text.String(), err
}

func contentID(header string) string { return strings.Trim(header, "<> \t") }
