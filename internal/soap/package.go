package soap

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Package says how a message travels: as XML alone, which the zero value does, or with MIME parts beside it.
type Package struct {
	// IsMTOM means that binary values leave the XML, for parts of their own.
	IsMTOM bool
	// IsSigned keeps in the XML any value that its receiver would spell otherwise when it puts it back.
	IsSigned bool
	// Attachments are those of SOAP with Attachments, which the XML refers to or not at all.
	Attachments []Attachment
	// binaries has the media type of each binary value. A value is known by its text, so that it is found
	// again after a handler has read and written the message.
	binaries map[binaryValue]string
}

type binaryValue struct{ element, base64 string }

// MarkBinary says that elements of a local name hold bytes if they have the file's text.
func (p *Package) MarkBinary(element string, file types.File) {
	if p.binaries == nil {
		p.binaries = map[binaryValue]string{}
	}
	p.binaries[binaryValue{element: element, base64: file.Base64}] = file.ContentType
}

// Attach adds a file, and returns the reference to it. The name is that of its WSDL part or its element.
func (p *Package) Attach(name string, file types.File) string {
	// An id is ASCII, and a reference is a URL.
	id := fmt.Sprintf("%s=%d@weft.invalid", url.PathEscape(name), len(p.Attachments)+1)
	p.Attachments = append(p.Attachments, Attachment{ID: id, File: file})
	return "cid:" + strings.ReplaceAll(id, "%", "%25")
}

// IsMultipart is false for XML alone.
func (p Package) IsMultipart() bool { return p.IsMTOM || len(p.Attachments) > 0 }

// Marshal returns the body for a root element, and its Content-Type. The one that is given is what
// the XML would have alone.
func (p Package) Marshal(root xmltree.Fragment, contentType string, meter xmltree.Meter) (string, []byte, error) {
	p.Attachments = slices.Clip(p.Attachments)
	var err error
	if p.IsMTOM {
		if root, err = p.optimize(root, meter); err != nil {
			return "", nil, err
		}
	}
	xml, err := xmltree.Append([]byte(xmltree.Declaration), root, meter)
	if err != nil {
		return "", nil, err
	}
	return p.around(xml, contentType, meter)
}

// optimize moves the binary values out to attachments.
func (p *Package) optimize(root xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	name := "mtom"
	if len(p.Attachments) > 0 {
		name = p.digest(nil)
	}
	r := rewriter{isChosen: func(n *xmltree.Node) bool { return p.binaryAt(n).Base64 != "" }}
	r.fill = func(n *xmltree.Node) {
		r.Start(xmltree.Name{Prefix: "xop", Local: "Include", Namespace: namespaceXOP})
		r.Attr(xmltree.Name{Local: "href"}, p.Attach(name, p.binaryAt(n)))
		r.End()
	}
	return r.rewrite(root, meter)
}

// binaryAt returns an empty file unless an element is marked as binary, or says so itself.
func (p *Package) binaryAt(n *xmltree.Node) types.File {
	text, isLeaf := xmltree.LeafText(n)
	if !isLeaf || text == "" {
		return types.File{}
	}
	marked, isMarked := p.binaries[binaryValue{element: n.Data, base64: text}]
	xsiType, _ := xmltree.Attribute(n, xmltree.NamespaceXSI, "type")
	stated, _ := xmltree.Attribute(n, "http://www.w3.org/2005/05/xmlmime", "contentType")
	file := types.FileAt(n, text)
	if !isMarked && stated == "" && !file.IsLabelled() && types.LocalPart(xsiType) != "base64Binary" {
		return types.File{}
	}
	if _, isBase64 := types.Normal(service.Binary, text); !isBase64 || p.IsSigned && !isCanonical(text) {
		return types.File{}
	}
	file.ContentType = cmp.Or(stated, file.ContentType, marked)
	return file
}

// isCanonical reports whether valid base64 is spelt as an encoder would spell it.
func isCanonical(text string) bool {
	const quantum = 4
	if len(text) < quantum || strings.ContainsAny(text, " \t\r\n") {
		return false
	}
	_, err := base64.StdEncoding.Strict().DecodeString(text[len(text)-quantum:])
	return err == nil
}

// around is Marshal for XML that is written already, and keeps any binary values that it has.
func (p Package) around(xml []byte, contentType string, meter xmltree.Meter) (string, []byte, error) {
	if !p.IsMultipart() {
		return contentType, xml, nil
	}
	mediaType, params := mediatype.Parse(contentType)
	digest := p.digest(xml)
	rootID := "<root." + digest + "@weft.invalid>"
	outer := map[string]string{"type": mediaType, "start": rootID, "boundary": "weft-" + digest}
	if action := params["action"]; action != "" {
		outer["action"] = action
	}
	if p.IsMTOM {
		outer["type"] = mediaTypeXOP
		outer["start-info"] = mediaType
		contentType = mime.FormatMediaType(mediaTypeXOP, map[string]string{"charset": "utf-8", "type": mediaType})
	}

	size := len(xml)
	for _, a := range p.Attachments {
		size += 4*partSize + base64.StdEncoding.DecodedLen(len(a.Base64))
	}
	if err := meter.Spend(size); err != nil {
		return "", nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, size+4*partSize))
	parts := multipart.NewWriter(body)
	// The writer cannot fail: it writes to memory, and the boundary is sound.
	_ = parts.SetBoundary(outer["boundary"])
	part, _ := parts.CreatePart(partHeader(rootID, contentType))
	_, _ = part.Write(xml)
	for _, a := range p.Attachments {
		data, err := a.Bytes(meter)
		if err != nil {
			return "", nil, err
		}
		part, _ = parts.CreatePart(a.header())
		_, _ = part.Write(data)
	}
	_ = parts.Close()
	return mime.FormatMediaType("multipart/related", outer), body.Bytes(), nil
}

// digest is a hash of the parts, for a boundary or an id. So no part that a sender has made can have it, and
// pass for another. Unlike a random text, it lets a test expect the bytes of a request.
func (p Package) digest(xml []byte) string {
	hash := sha256.New()
	hash.Write(xml)
	for _, a := range p.Attachments {
		fmt.Fprintln(hash, a.header())
		_, _ = io.WriteString(hash, a.Base64)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// partHeader spells Content-ID as some servers need it, which is not as Go would.
func partHeader(id, contentType string) textproto.MIMEHeader {
	return textproto.MIMEHeader{"Content-ID": {id}, "Content-Type": {contentType}, "Content-Transfer-Encoding": {"binary"}}
}

var rewrittenHeaders = []string{"Content-Id", "Content-Type", "Content-Transfer-Encoding", "Content-Length"}

func (a Attachment) header() textproto.MIMEHeader {
	header := partHeader("<"+a.ID+">", a.MediaType())
	if a.ID == "" {
		delete(header, "Content-ID")
	}
	if a.BaseName() != "" {
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.BaseName()}))
	}
	for name, values := range a.received {
		if !slices.Contains(rewrittenHeaders, name) {
			header[name] = values
		}
	}
	return header
}

// XMLType returns the Content-Type that the XML of a message has by itself, with the action
// that the message has in any of the places for one.
func XMLType(contentType string) (mediaType string, params map[string]string) {
	mediaType, params = mediatype.Parse(contentType)
	if mediaType != "multipart/related" {
		return mediaType, params
	}
	action := params["action"]
	mediaType, params = mediatype.Parse(cmp.Or(params["start-info"], params["type"]))
	if action != "" {
		params["action"] = action
	}
	if mediaType == mediaTypeXOP {
		mediaType = "text/xml"
	}
	return mediaType, params
}

// isMTOM reports whether a Content-Type is that of MTOM.
func isMTOM(contentType string) bool {
	mediaType, params := mediatype.Parse(contentType)
	return mediaType == "multipart/related" && strings.EqualFold(params["type"], mediaTypeXOP)
}
