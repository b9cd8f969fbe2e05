package soap

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"strings"

	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Document is the XML of a message, with any attachments.
type Document struct {
	Root        *xmltree.Node
	attachments map[string][]byte // by Content-ID
}

// Parse reads a body that is XML or, as with MTOM, multipart/related.
func Parse(contentType string, body []byte, limits xmltree.Limits) (*Document, error) {
	d := &Document{}
	mediaType, params := mediatype.Parse(contentType)
	if mediaType == "multipart/related" {
		root, err := d.unpack(body, params["boundary"], contentID(params["start"]), limits.OrDefault().Meter)
		if err != nil {
			return nil, fmt.Errorf("its MIME parts cannot be read: %w", err)
		}
		_, params = mediatype.Parse(root.contentType)
		body = root.data
	}
	parsed, err := xmltree.Parse(body, params["charset"], limits)
	if err != nil {
		return nil, err
	}
	d.Root = parsed.Root
	return d, nil
}

type part struct {
	contentType string
	data        []byte
}

// unpack keeps the attachments and returns the part named start, else the first.
func (d *Document) unpack(body []byte, boundary, start string, meter xmltree.Meter) (root *part, err error) {
	if err := meter.Spend(len(body)); err != nil {
		return nil, err
	}
	d.attachments = map[string][]byte{}
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		next, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body cut short
			if root == nil {
				return nil, errors.New("the root part is missing")
			}
			return root, nil
		}
		if err != nil {
			return nil, err
		}
		var content io.Reader = next
		if strings.EqualFold(next.Header.Get("Content-Transfer-Encoding"), "base64") {
			content = base64.NewDecoder(base64.StdEncoding, next)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return nil, err
		}
		id := contentID(next.Header.Get("Content-ID"))
		if root == nil && (start == "" || id == start) {
			root = &part{contentType: next.Header.Get("Content-Type"), data: data}
		} else {
			d.attachments[id] = data
		}
	}
}

func contentID(header string) string { return strings.Trim(header, "<> \t") }
