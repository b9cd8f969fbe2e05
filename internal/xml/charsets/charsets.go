// Package charsets turns bytes into text.
package charsets

import (
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads data in the charset that its byte-order mark gives, else label,
// else UTF-8. Invalid UTF-8 is left as it is, so that the caller can refuse it
// instead of passing on replacement characters. The text may share data's memory,
// so data must not be changed afterwards.
func Decode(data []byte, label string) (string, error) {
	var decoder transform.Transformer = transform.Nop
	if label != "" {
		encoding, name := charset.Lookup(label)
		if encoding == nil || name == "replacement" {
			return "", fmt.Errorf("unknown charset %q", label)
		}
		if name != "utf-8" {
			decoder = encoding.NewDecoder()
		}
	}
	text, _, err := transform.String(unicode.BOMOverride(decoder), unsafe.String(unsafe.SliceData(data), len(data)))
	return text, err
}

// NewReader is Decode, with no label, for what is too large to hold.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
