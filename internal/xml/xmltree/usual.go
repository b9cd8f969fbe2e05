package xmltree

import (
	"strings"

	"github.com/antchfx/xmlquery"
)

// Most elements are spelled in one way: ASCII names, one space before each attribute, double quotes, and
// nothing to unescape. This file reads those without the bookkeeping that errors and other spellings
// need. At anything else it changes nothing, and startTag reads the same text.

// usualElement reads a start tag. If only plain text follows, it reads that and the end tag too.
func (r *reader) usualElement() (isRead bool) {
	if len(r.nodeSlab) < 2 || r.depth == r.limits.Depth {
		return false
	}
	text := r.text
	start := r.at
	nameEnd := usualName(text, start+1)
	if nameEnd == 0 {
		return false
	}
	prefix := ""
	local := text[start+1 : nameEnd]
	namespace := r.bindings.unprefixed
	if text[nameEnd] == ':' {
		localStart := nameEnd + 1
		nameEnd = usualName(text, localStart)
		prefix = local
		namespace, _ = r.bindings.Lookup(prefix)
		if nameEnd == 0 || namespace == "" {
			return false
		}
		local = text[localStart:nameEnd]
	}
	tagEnd := nameEnd
	count := 0
	if text[tagEnd] == ' ' {
		tagEnd, count = r.usualAttributes(nameEnd)
	}
	if text[tagEnd] != '>' {
		return false
	}

	n := r.fill(xmlquery.ElementNode, local, start, r.open)
	if namespace != "" {
		n.Prefix = prefix
		n.NamespaceURI = namespace
	}
	if count > 0 {
		n.Attr = r.attrSlab[:count:count]
		r.attrSlab = r.attrSlab[count:]
	}
	r.at = tagEnd + 1
	if !r.usualContent(n, text[start+1:nameEnd]) {
		r.enter(n, r.bindings.Mark())
	}
	return true
}

// usualName returns where the ASCII name at an offset ends, which is before the end of the text. Or it returns 0.
func usualName(text string, start int) int {
	end := start
	for end < len(text) && classes[text[end]]&inName != 0 {
		end++
	}
	// Digits, "-" and ".", which cannot start a name, are all at or below '9'.
	if end == start || end == len(text) || text[start] <= '9' {
		return 0
	}
	return end
}

// usualAttributes reads as many as are usual into the start of attrSlab. It returns the offset after them.
func (r *reader) usualAttributes(at int) (end, count int) {
	text := r.text
	room := r.attrSlab[:min(len(r.attrSlab), fewAttributes)]
	for ; count < len(room) && text[at] == ' '; count++ {
		nameEnd := usualName(text, at+1)
		if nameEnd == 0 || !strings.HasPrefix(text[nameEnd:], `="`) {
			break
		}
		name := text[at+1 : nameEnd]
		valueStart := nameEnd + len(`="`)
		valueEnd := valueStart + spanOf(text[valueStart:], inValue)
		isClosed := valueEnd+1 < len(text) && text[valueEnd] == '"'
		if !isClosed || name == "xmlns" || count > 0 && findAttr(room[:count], Name{Local: name}) >= 0 {
			break
		}
		room[count].Name.Local = name
		room[count].Value = text[valueStart:valueEnd]
		at = valueEnd + 1
	}
	return at, count
}

// usualContent reads the text of an element and its end tag, if that is all that it has. The name is as it is written.
func (r *reader) usualContent(n *Node, name string) (isRead bool) {
	rest := r.rest()
	length := spanOf(rest, inText)
	nameEnd := length + len("</") + len(name)
	if length == 0 || length > maxPlain || nameEnd >= len(rest) {
		return false
	}
	if rest[length] != '<' || rest[length+1] != '/' || rest[nameEnd] != '>' || rest[length+2:nameEnd] != name {
		return false
	}
	r.fill(xmlquery.TextNode, rest[:length], r.at, n)
	n.LineNumber |= length // see plainLength
	r.at += nameEnd + 1
	return true
}

// usualEscapedText reads a text with one "&amp;" in it, which is at an offset, and nothing else to unescape.
func (r *reader) usualEscapedText(at int) (_ string, isRead bool) {
	after, isThere := strings.CutPrefix(r.text[at:], "&amp;")
	length := spanOf(after, inText)
	if !isThere || !strings.HasPrefix(after[length:], "</") {
		return "", false
	}
	before := r.text[r.at : at+len("&")]
	text := r.bufferFor(len(before) + length)
	from := text.Len()
	text.WriteString(before)
	text.WriteString(after[:length])
	r.at = at + len("&amp;") + length
	return text.String()[from:], true
}
