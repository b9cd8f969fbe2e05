package recorder

import (
	"cmp"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Text is something that a step held, sent or received.
type Text struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// maxText is where one text is cut.
const maxText = 64 << 10

func (r *Recorder) texts(n *notes) []Text {
	var texts []Text
	add := func(title, text string) {
		if len(text) > maxText {
			text = text[:maxText] + fmt.Sprintf("\n… and %d bytes more", len(text)-maxText)
		}
		texts = append(texts, Text{Title: title, Text: strings.ToValidUTF8(text, "\uFFFD")})
	}
	for _, advice := range n.advice {
		add("Advice", r.Mask(advice))
	}
	if len(n.findings) > 0 {
		add("Findings", r.Mask(strings.Join(n.findings, "\n")))
	}
	if n.input != nil {
		add("Starts from", r.MaskXML(written(*n.input)))
	}
	if n.output != nil {
		add("Gives", r.MaskXML(written(*n.output)))
	}
	for _, original := range n.exchanges {
		// Decoded first, since a secret is looked for as text.
		x := *original
		x.Body = asText(x.Body, x.Header)
		x.ReplyBody = asText(x.ReplyBody, x.ReplyHeader)
		x = r.maskExchange(x)

		add("Sent", message(x.Method+" "+x.URL.String(), x.Header, x.Body))
		if x.Status != 0 {
			statusLine := fmt.Sprint(x.Status, " ", http.StatusText(x.Status))
			add("Received", message(statusLine, x.ReplyHeader, x.ReplyBody))
		}
	}
	return texts
}

// allowance is a Meter for writing contents. With shared subtrees, their text can be far
// larger than their memory.
type allowance int

func (a *allowance) Spend(bytes int) error {
	*a -= allowance(bytes)
	if *a < 0 {
		return fmt.Errorf("the contents are over %d MiB", maxWritten>>20)
	}
	return nil
}

const maxWritten = 4 << 20

func written(f xmltree.Fragment) string {
	text, err := xmltree.Append(nil, f, new(allowance(maxWritten)))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// CharsetOf returns the charset to show a body in, or "" for UTF-8.
func CharsetOf(body []byte, header http.Header) string {
	if utf8.Valid(body) {
		return ""
	}
	_, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return cmp.Or(params["charset"], "windows-1252")
}

func asText(body []byte, header http.Header) []byte {
	text, err := charsets.Decode(body, CharsetOf(body, header))
	isMultipart := strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "multipart/")
	switch {
	case err != nil:
		return body
	case strings.ContainsRune(text, 0) && !isMultipart:
		return fmt.Appendf(nil, "(%d bytes that are not text)", len(body))
	}
	return []byte(text)
}

// message writes a request or a reply much as HTTP/1.1 does.
func message(first string, header http.Header, body []byte) string {
	lines := []string{first}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		lines = append(lines, name+": "+strings.Join(header[name], ", "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + string(body))
}
