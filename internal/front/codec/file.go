package codec

import (
	"cmp"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xslt/output"
	"github.com/weft/weft/service"
)

// renderFile makes the reply's one binary value the body. It goes as a download, since a
// browser would run a page that a backend or another client has supplied.
func renderFile(r *Response, signature service.Signature, contents xmltree.Fragment, meter xmltree.Meter) error {
	if isSent, err := renderTransformed(r, contents, meter); isSent || err != nil {
		return err
	}
	nodes, err := contents.Nodes(meter)
	if err != nil {
		return err
	}
	found := BinariesIn(nodes, signature.Outputs)
	if len(found) == 0 && r.Status != http.StatusOK {
		r.ContentType = types.File{}.MediaType()
		return nil // such as a redirect
	}
	if len(found) != 1 {
		return fault.Backend("format raw needs a reply with one binary value, and this has %d", len(found))
	}
	file := types.FileAt(found[0], xmltree.Text(found[0]))
	r.Body, err = file.Bytes(meter)
	if err != nil {
		return fault.Or(err, fault.Backend("the output %s cannot be sent as a file: %v", found[0].Data, err))
	}

	file.ContentType = cmp.Or(r.Header.Get("Content-Type"), file.ContentType)
	r.ContentType = file.MediaType()
	if r.Header.Get("Content-Disposition") == "" {
		header := http.Header{"Content-Disposition": {dispositionOf(file)}}
		AddHeader(header, r.Header)
		r.Header = header
	}
	return nil
}

// renderTransformed sends the text or the page that a stylesheet has written, if the contents are
// that. It is no download, since its markup is the author's own.
func renderTransformed(r *Response, contents xmltree.Fragment, meter xmltree.Meter) (isSent bool, err error) {
	contentType, body, err := output.Noted(contents, r.Header.Get("Content-Type"))
	if contentType == "" || err != nil {
		return false, err
	}
	r.ContentType = contentType
	r.Body = body
	r.isOwnPage = strings.HasPrefix(contentType, "text/html")
	return true, meter.Spend(len(body))
}

func dispositionOf(file types.File) string {
	if file.BaseName() == "" {
		return "attachment"
	}
	return mime.FormatMediaType("attachment", map[string]string{"filename": file.BaseName()})
}

// BinariesIn finds the elements that are declared to hold bytes, and undeclared ones that look like a backend's file.
func BinariesIn(nodes []*xmltree.Node, fields []service.Field) (found []*xmltree.Node) {
	var runtime types.Runtime
	for _, n := range nodes {
		if !xmltree.IsElement(n) || xmltree.IsNil(n) {
			continue
		}
		field := jsonxml.FieldNamed(fields, n.Data)
		if len(fields) == 1 && fields[0].Inline { // whose elements may have any name
			field = &fields[0]
		}
		var parts []service.Field
		if field != nil {
			if subtype := runtime.Subtype(n, field.Subtypes); subtype != nil {
				field = &subtype.Field
			}
			parts = field.Fields
		}
		isUndeclaredFile := field == nil && (n.Data == types.BinaryElement || types.FileAt(n, "").ContentType != "")
		isDeclaredFile := types.HoldsBytes(field) || types.HoldsBytes(jsonxml.FieldNamed(parts, "#text"))
		if xmltree.FirstElement(n) == nil && (isDeclaredFile || isUndeclaredFile) {
			found = append(found, n)
			continue
		}
		found = append(found, BinariesIn(slices.Collect(xmltree.Elements(n)), parts)...)
	}
	return found
}
