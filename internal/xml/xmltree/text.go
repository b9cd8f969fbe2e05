package xmltree

import (
	"strconv"
	"strings"

	"github.com/antchfx/xmlquery"
)

const cdataStart = "<![CDATA["

// characters reads a run of text and CDATA sections into one node.
func (r *reader) characters() error {
	start := r.at
	// Most text runs up to a tag with nothing to unescape, and can be a slice of the source.
	end := start + spanOf(r.rest(), inText)
	if end+1 < len(r.text) && r.text[end] == '<' && r.text[end+1] != '!' {
		r.at = end
		_, err := r.add(xmlquery.TextNode, r.text[start:end], start)
		return err
	}

	if text, isRead := r.usualEscapedText(end); isRead {
		_, err := r.add(xmlquery.TextNode, text, start)
		return err
	}

	var room [1]string // keeps a single part off the heap
	parts := room[:0]
	for r.at < len(r.text) && (r.text[r.at] != '<' || strings.HasPrefix(r.rest(), cdataStart)) {
		var part string
		var err error
		if r.skip(cdataStart) {
			r.respelled = start
			part, err = r.until("]]>", "a CDATA section")
		} else {
			part, err = r.plainText()
		}
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	text := strings.Join(parts, "")
	if text == "" {
		return nil
	}
	_, err := r.add(xmlquery.TextNode, text, start)
	return err
}

// plainText reads the text up to the next "<".
func (r *reader) plainText() (string, error) {
	start := r.at
	raw := r.rest()
	if end := strings.IndexByte(raw, '<'); end >= 0 {
		raw = raw[:end]
	}
	r.at += len(raw)
	if strings.IndexByte(raw, '>') >= 0 {
		r.respelled = start
		if at := strings.Index(raw, "]]>"); at >= 0 {
			return "", r.fail(start+at, `"]]>" outside a CDATA section`)
		}
	}
	return r.unescape(raw, start)
}

// unescape replaces the references in raw, which is at the offset start.
func (r *reader) unescape(raw string, start int) (string, error) {
	if strings.IndexByte(raw, '&') < 0 {
		return raw, nil
	}
	text := r.bufferFor(len(raw))
	from := text.Len()
	rest := raw
	for {
		before, after, found := strings.Cut(rest, "&")
		text.WriteString(before)
		if !found {
			return text.String()[from:], nil
		}
		name, after, closed := strings.Cut(after, ";")
		c, known := Entity(name)
		if !closed || !known {
			ampersand := start + len(raw) - len(rest) + len(before)
			return "", r.badReference(ampersand, name, closed)
		}
		// In text, the writer uses no other references than these.
		if name != "amp" && name != "lt" && name != "gt" {
			r.respelled = start
		}
		text.WriteRune(c)
		rest = after
	}
}

// bufferFor returns one with room for so many more bytes. Many texts share it, as it is only ever added to.
func (r *reader) bufferFor(size int) *strings.Builder {
	text := &r.unescaped
	if text.Cap()-text.Len() < size {
		text.Reset()
		text.Grow(max(size, min(len(r.rest())/4, 1024)))
	}
	return text
}

func (r *reader) badReference(at int, name string, closed bool) error {
	if closed && IsName(name) {
		return r.fail(at, "unknown entity &%.40s; (XML knows only lt, gt, amp, quot and apos)", name)
	}
	return r.fail(at, `"&" starts no valid reference: write &amp; for an ampersand`)
}

// Entity returns the character that "&name;" stands for, if there is one.
func Entity(name string) (rune, bool) {
	switch name {
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "amp":
		return '&', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, numeric := strings.CutPrefix(name, "#")
	base := 10
	if hex, found := strings.CutPrefix(digits, "x"); found {
		digits = hex
		base = 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	return rune(code), numeric && err == nil && isChar(rune(code))
}
