package secrets

import (
	"encoding/json"
	"html"
	"iter"
	"net/url"
	"regexp"
	"strings"
)

// deepestQuoting allows for a request in XML that is quoted in a JSON fault inside XML.
const deepestQuoting = 3

// layer is a text with some rounds of its escapes undone.
type layer struct {
	text string
	// origins has the offset in the first text of each byte, and then of the end. It is nil for the first text itself.
	origins []int32
}

func (l layer) origin(offset int) int {
	if l.origins == nil {
		return offset
	}
	return int(l.origins[offset])
}

// layersOf yields a text, and then what it becomes with each round of unescaping. Whatever quotes a
// message escapes it once more, and in a way of its own, so no list of spellings could cover that.
func layersOf(text string) iter.Seq[layer] {
	return func(yield func(layer) bool) {
		current := layer{text: text}
		for depth := 0; yield(current) && depth < deepestQuoting; depth++ {
			next, hasChanged := current.unescaped()
			if !hasChanged {
				return
			}
			current = next
		}
	}
}

const escapeStarts = `&%\`

func (l layer) unescaped() (_ layer, hasChanged bool) {
	if !strings.ContainsAny(l.text, escapeStarts) {
		return l, false
	}
	var text strings.Builder
	origins := make([]int32, 0, len(l.text)+1)
	for at := 0; at < len(l.text); {
		plain, length := unescapeStart(l.text[at:])
		text.WriteString(plain)
		for range len(plain) {
			origins = append(origins, int32(l.origin(at)))
		}
		at += length
	}
	origins = append(origins, int32(l.origin(len(l.text))))
	return layer{text: text.String(), origins: origins}, text.String() != l.text
}

// escape matches one of XML and HTML, of URLs or of JSON, where a pair of surrogates is one.
var escape = regexp.MustCompile(`^(?:&#?\w{1,10};|%[[:xdigit:]]{2}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\["\\/bfnrt])`)

// unescapeStart returns what the escape at the start of a text stands for, or else its first byte.
func unescapeStart(text string) (plain string, length int) {
	escaped := ""
	if strings.IndexByte(escapeStarts, text[0]) >= 0 {
		escaped = escape.FindString(text)
	}
	if escaped == "" {
		return text[:1], 1
	}
	// The pattern lets through nothing that these refuse.
	switch escaped[0] {
	case '&':
		plain = html.UnescapeString(escaped)
	case '%':
		plain, _ = url.PathUnescape(escaped)
	default:
		_ = json.Unmarshal([]byte(`"`+escaped+`"`), &plain)
	}
	return plain, len(escaped)
}
