// Package codec reads requests and writes replies in the forms that clients use: SOAP, plain
// XML, JSON and HTML forms. The fronts share it.
//
// A [Codec] serves one request. [Codec.Decode] turns the body into a gateway.Call, and notes
// whether the client speaks SOAP. [Codec.Reply] and [Codec.Fault] then answer in kind, with a
// [Response] that the front sends in its own way.
package codec

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/mediatype"
)

// Format is a form of reply to a client that does not speak SOAP.
type Format string

// The formats. CSV and NDJSON are rows, which the HTTP front streams itself.
const (
	XML    Format = "xml"
	JSON   Format = "json"
	CSV    Format = "csv"
	NDJSON Format = "ndjson"
	// Raw is a reply's one binary value, as a download.
	Raw Format = "raw"
)

// Formats lists what a route's format may be.
var Formats = []Format{XML, JSON, CSV, NDJSON, Raw}

// MediaType returns the format's, and "" for no format.
func (f Format) MediaType() string {
	switch f {
	case XML:
		return "application/xml"
	case JSON:
		return "application/json"
	case CSV:
		return "text/csv"
	case NDJSON:
		return "application/x-ndjson"
	case Raw:
		return "*/*"
	}
	return ""
}

// DefaultNamespace is that of a route that gives none.
const DefaultNamespace = "urn:weft"

// Codec is how one client is understood and answered.
type Codec struct {
	Format Format
	// SOAP is the version that the client speaks, or empty. It overrides Format.
	SOAP soap.Version
	// Package is how a SOAP request has come. One in MTOM is answered in MTOM.
	Package soap.Package
	// Namespace is that of the operations' elements in SOAP.
	Namespace string
	// Unwrap is as in [jsonxml.Style], for requests too.
	Unwrap bool
	// NeedsInputs refuses a JSON object none of whose members is an input.
	NeedsInputs bool
	// PathInputs are the names of the request's params that its path has given.
	PathInputs []string

	Security Security
	// NeedsTimestamp means that the policy of a contract asks for one.
	NeedsTimestamp bool
	// Signer is the subject of the certificate that has signed the request, once that is verified.
	Signer     string
	isVerified bool
}

// AnnouncedSOAP returns the version that a request's headers suggest, or "". It is the one to
// fault in if the body cannot be read.
func AnnouncedSOAP(header http.Header) soap.Version {
	if strings.Contains(header.Get("Content-Type"), "application/soap+xml") {
		return soap.V12
	}
	if header["Soapaction"] != nil {
		return soap.V11
	}
	return ""
}

// HoldsXML reports whether a Content-Type is that of XML, or of XML with attachments.
func HoldsXML(contentType string) bool {
	mediaType, _ := soap.XMLType(contentType)
	return mediatype.IsXML(mediaType)
}

// Negotiate picks the format that a request's Accept header rates highest. Naming a type
// counts for more than a wildcard, and the usual format is the answer to that, or when nothing fits.
func Negotiate(header http.Header, usual Format) Format {
	best := usual
	bestQuality := 0.0
	for _, line := range header.Values("Accept") {
		for entry := range strings.SplitSeq(line, ",") {
			if format, quality := rate(entry, usual); quality > bestQuality {
				best = format
				bestQuality = quality
			}
		}
	}
	return best
}

// rate reads one entry of an Accept header. Its quality is zero if it is no format of ours.
func rate(entry string, usual Format) (Format, float64) {
	mediaType, params := mediatype.Parse(entry)
	quality, err := strconv.ParseFloat(params["q"], 64)
	if err != nil {
		quality = 1
	}
	switch {
	case mediaType == CSV.MediaType():
		return CSV, quality
	case mediaType == NDJSON.MediaType():
		return NDJSON, quality
	case mediatype.IsJSON(mediaType):
		return JSON, quality
	case mediatype.IsXML(mediaType):
		return XML, quality
	case mediaType == "*/*":
		return usual, quality - 0.0001
	}
	return "", 0
}
