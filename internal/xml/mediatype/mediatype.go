// Package mediatype reads Content-Type headers as old servers and clients write them.
//
// [Parse] tries package mime first, and falls back on a looser reading of a header
// that mime refuses. [IsXML] and [IsJSON] sort the media types that it returns.
package mediatype

import (
	"mime"
	"regexp"
	"strings"
)

// parameter matches "; name=value", where the value may lack the quotes that it needs.
var parameter = regexp.MustCompile(`;\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))`)

// Parse returns a Content-Type's media type in lower case, and its parameters.
//
// Package mime would drop every parameter over one that lacks its quotes, such
// as action=urn:sum, and SOAP stacks send those.
func Parse(header string) (mediaType string, params map[string]string) {
	mediaType, params, err := mime.ParseMediaType(header)
	if err == nil {
		return mediaType, params
	}
	params = map[string]string{}
	for _, match := range parameter.FindAllStringSubmatch(header, -1) {
		name := strings.ToLower(match[1])
		params[name] = match[2] + match[3] // the value is either quoted or bare, and the other is empty
	}
	mediaType, _, _ = strings.Cut(header, ";")
	return strings.ToLower(strings.TrimSpace(mediaType)), params
}

// IsXML reports whether a media type is one of XML's.
func IsXML(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml")
}

// IsJSON reports whether a media type is one of JSON's.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}
