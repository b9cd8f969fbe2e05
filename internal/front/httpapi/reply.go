package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Format is a form of reply to a client that does not speak SOAP.
type Format string

// The formats.
const (
	XML    Format = "xml"
	JSON   Format = "json"
	CSV    Format = "csv"
	NDJSON Format = "ndjson"
)

// Formats lists what a route's format may be.
var Formats = []Format{XML, JSON, CSV, NDJSON}

const contentTypeXML = "application/xml; charset=utf-8"

// negotiate picks the format that the client rates highest. Naming a type counts
// for more than a wildcard, and XML is the answer when nothing fits.
func negotiate(accept []string) Format {
	if len(accept) == 0 {
		return XML
	}
	best, bestQuality := XML, 0.0
	for entry := range strings.SplitSeq(strings.Join(accept, ","), ",") {
		mediaType, params := mediatype.Parse(entry)
		quality, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			quality = 1
		}
		format := XML
		switch {
		case mediaType == "text/csv":
			format = CSV
		case mediaType == contentTypeNDJSON:
			format = NDJSON
		case mediatype.IsJSON(mediaType):
			format = JSON
		case mediaType == "*/*":
			quality -= 0.0001
		case !mediatype.IsXML(mediaType):
			continue
		}
		if quality > bestQuality {
			best, bestQuality = format, quality
		}
	}
	return best
}

var replyBuffers = sync.Pool{New: func() any { return new([]byte) }}

// maxKeptBuffer keeps one huge reply from holding its memory for as long as there is traffic.
const maxKeptBuffer = 4 << 20

func (x *exchange) reply(op *operation, reply service.Message) error {
	if x.rows != nil {
		return x.rows.finish(reply)
	}
	buffer := replyBuffers.Get().(*[]byte)
	defer replyBuffers.Put(buffer)
	contentType, body, err := x.marshal(op, reply, (*buffer)[:0])
	if err != nil {
		return err
	}
	if cap(body) <= maxKeptBuffer {
		*buffer = body
	}
	x.noteDegraded(degradedHeader, reply.Degraded)
	x.send(http.StatusOK, contentType, body)
	return nil
}

const degradedHeader = "Weft-Degraded"

func (x *exchange) noteDegraded(header string, degraded []string) {
	if len(degraded) > 0 {
		x.w.Header().Set(header, strings.Join(append(x.w.Header().Values(header), escapeAll(degraded)...), ", "))
	}
}

func escapeAll(names []string) (escaped []string) {
	for _, name := range names {
		escaped = append(escaped, url.PathEscape(name))
	}
	return escaped
}

func (x *exchange) marshal(op *operation, reply service.Message, buffer []byte) (contentType string, body []byte, err error) {
	signature, contents := op.service.Signature(), xmltree.Fragment(reply.Contents)
	switch {
	case x.soap != "" && x.handled != nil:
		body, err = x.handled.Marshal(x.budget)
		return x.soap.ContentType(), body, err
	case x.soap != "":
		// A prefix, so that contents in no namespace stay in none without an xmlns="" each.
		wrapper := xmltree.Name{Prefix: "weft", Local: op.name + "Response", Namespace: x.Namespace}
		if contents, err = xmltree.Wrap(wrapper, contents, x.budget); err == nil {
			body, err = soap.Marshal(x.soap, xmltree.Fragment(reply.Header), contents, x.budget)
		}
		return x.soap.ContentType(), body, err
	case x.format == JSON:
		body, err = jsonxml.Marshal(contents, signature.Outputs, x.budget)
		return "application/json", append(body, '\n'), err
	case signature.Bare:
		var isOne bool
		if contents, isOne = contents.SoleElement(); !isOne {
			err = errors.New(`root="" needs a reply that is exactly one element`)
		}
	default:
		contents, err = xmltree.Wrap(xmltree.Name{Local: cmp.Or(signature.Root, "result")}, contents, x.budget)
	}
	if err == nil {
		body, err = xmltree.Append(append(buffer, xmltree.Declaration...), contents, x.budget)
	}
	return contentTypeXML, append(body, '\n'), err
}

// sendXML sends a small document of our own.
func (x *exchange) sendXML(status int, contentType string, root xmltree.Fragment) error {
	body, err := xmltree.Append([]byte(xmltree.Declaration), root, xmltree.Unmetered)
	if err == nil {
		x.send(status, contentType, append(body, '\n'))
	}
	return err
}

func (x *exchange) send(status int, contentType string, body []byte) {
	x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.sendHeader(status, contentType)
	_, _ = x.w.Write(body) // if the client has gone, there is nobody to tell
}

func (x *exchange) sendHeader(status int, contentType string) {
	header := x.w.Header()
	header.Set("Content-Type", contentType)
	// A browser would run an XHTML script that a backend or client slipped into the XML.
	header.Set("Content-Security-Policy", "script-src 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	x.heard.Send(header)
	x.w.WriteHeader(status)
}
