// Package mediatype reads Content-Type headers as old servers and clients write them.
package mediatype

import (
	"mime"
	"regexp"
	"strings"
)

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
		name, quoted, bare := match[1], match[2], match[3]
		params[strings.ToLower(name)] = quoted + bare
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
