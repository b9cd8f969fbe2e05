// Package charsets turns bytes into text, for the XML and HTML readers and for
// anything else that is served with a charset.
//
// A label means what it means to a browser, by the WHATWG Encoding standard, so
// ISO-8859-1 is read as windows-1252. Start reading at [Decode].
package charsets

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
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
		found, name := charset.Lookup(label)
		// "replacement" is the standard's name for charsets that browsers refuse to read.
		if found == nil || name == "replacement" {
			return "", fmt.Errorf("unknown charset %q", label)
		}
		if name != "utf-8" {
			decoder = found.NewDecoder()
		}
	}
	raw := unsafe.String(unsafe.SliceData(data), len(data))
	// UTF-8, the usual case, passes without a copy. No byte-order mark starts with ASCII.
	if raw == "" || decoder == transform.Nop && raw[0] < utf8.RuneSelf {
		return raw, nil
	}
	if len(data) >= large {
		return decodeExactly(data, unicode.BOMOverride(decoder))
	}
	text, _, err := transform.String(unicode.BOMOverride(decoder), raw)
	return text, err
}

// large is the size from which a text that will be a copy is worth measuring first.
const large = 256 << 10

// decodeExactly leaves no garbage, where transform.String leaves three times the text.
func decodeExactly(data []byte, decoder transform.Transformer) (string, error) {
	size, err := io.Copy(io.Discard, transform.NewReader(bytes.NewReader(data), decoder))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(int(size))
	_, err = io.Copy(&text, transform.NewReader(bytes.NewReader(data), decoder))
	return text.String(), err
}

// NewReader is Decode, with no label, for what is too large to hold.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ForWriting finds a charset by its IANA name, or else by a browser's label. Unlike in reading,
// ISO-8859-1 and ASCII are just that, as the reader may be no browser.
func ForWriting(label string) (encoding.Encoding, error) {
	registered := label
	if strings.EqualFold(label, "ascii") {
		registered = "US-ASCII"
	}
	if found, _ := ianaindex.IANA.Encoding(registered); found != nil {
		return found, nil
	}
	found, _ := htmlindex.Get(label)
	if found == nil || found == encoding.Replacement {
		return nil, fmt.Errorf("unknown charset %q", label)
	}
	return found, nil
}
