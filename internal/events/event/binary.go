package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// headerPrefix starts the name of each header that holds an attribute, in HTTP's binary mode.
const headerPrefix = "Ce-"

// IsBinary reports whether a request has a CloudEvent's required attributes, or some of them, in its headers.
func IsBinary(header http.Header) bool {
	for _, attr := range requiredAttributes {
		if len(header.Values(headerPrefix+attributeNames[attr])) > 0 {
			return true
		}
	}
	return false
}

// FromBinary returns the JSON of a CloudEvent that came in binary mode, for Parse to check.
// The data is the request's body, and may be empty.
func FromBinary(header http.Header, data string) (string, error) {
	var members []string
	for i, name := range attributeNames {
		if attribute(i) == attrData {
			continue
		}
		// A repeated header makes a repeated attribute, which Parse refuses.
		for _, written := range header.Values(headerPrefix + name) {
			value := decodeHeader(written)
			if !utf8.ValidString(value) {
				return "", fmt.Errorf("%s: it must be UTF-8", name)
			}
			members = append(members, string(gjson.AppendJSONString(appendKey(nil, name), value)))
		}
	}
	if strings.TrimSpace(data) != "" {
		// Checked by itself, or it could close the object and bring attributes of its own.
		if !json.Valid([]byte(data)) {
			return "", errors.New("data: the body is not JSON")
		}
		members = append(members, `"data":`+data)
	}
	return "{" + strings.Join(members, ",") + "}", nil
}

// decodeHeader undoes quoting and then percent-encoding, as the HTTP binding says. Some SDKs
// encode nothing, so a value that cannot be decoded is taken as it is.
func decodeHeader(value string) string {
	if strings.HasPrefix(value, `"`) {
		if unquoted, err := strconv.Unquote(value); err == nil {
			value = unquoted
		}
	}
	if decoded, err := url.PathUnescape(value); err == nil {
		return decoded
	}
	return value
}
