package secrets

import (
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"
)

const (
	// shortSecret is the length below which a secret is masked only where it stands as a
	// word of its own. Otherwise a secret of "1" would shred every message.
	shortSecret = 6
	// pieceSize is the length of the pieces in which a long secret is looked for. That
	// bounds the search, and catches a quotation that the backend has cut short.
	pieceSize = 24
	// longestEscapedPiece is how far past a cut a secret may reach that starts before it.
	longestEscapedPiece = 64 * pieceSize
)

// masker finds a fixed set of secrets in texts. It never changes.
type masker struct {
	pieces map[string]bool
	// lengths are those that the pieces have, longest first.
	lengths []int
}

func newMasker(values map[string]bool) *masker {
	m := &masker{pieces: map[string]bool{}}
	lengths := map[int]bool{}
	for value := range values {
		for _, spelling := range spellingsOf(value) {
			for start := 0; start < len(spelling); start += pieceSize {
				// The last piece overlaps the one before it, so that it has the full size too.
				end := min(start+pieceSize, len(spelling))
				piece := spelling[max(0, end-pieceSize):end]
				m.pieces[piece] = true
				lengths[len(piece)] = true
			}
		}
	}
	m.lengths = slices.Sorted(maps.Keys(lengths))
	slices.Reverse(m.lengths)
	return m
}

func (m *masker) isEmpty() bool { return len(m.lengths) == 0 }

// XML writers differ in what they escape.
var (
	escapeText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	escapeAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")
	escapeAll       = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;")
)

// asBrowser turns what package url writes in a query into what a browser does.
var asBrowser = strings.NewReplacer("%2A", "*", "~", "%7E")

// spellingsOf returns the forms in which a value may have been sent, or be quoted back.
func spellingsOf(value string) []string {
	inQuery := url.QueryEscape(value)
	quoted := strconv.Quote(value)
	// Old sites are sent this charset. The result is empty if it cannot hold the value.
	legacy, _ := charmap.Windows1252.NewEncoder().String(value)
	spellings := []string{
		value,
		strings.ReplaceAll(value, " ", "+"),
		inQuery,
		strings.ReplaceAll(inQuery, "+", "%20"),
		asBrowser.Replace(inQuery),
		asBrowser.Replace(url.QueryEscape(legacy)),
		url.PathEscape(value),
		legacy,
		url.QueryEscape(legacy),
		html.EscapeString(value),
		escapeText.Replace(value),
		escapeAttribute.Replace(value),
		escapeAll.Replace(value),
		quoted[1 : len(quoted)-1],
		strings.Join(strings.Fields(value), " "),
	}
	// A secret may itself look escaped, and then changes with the text around it.
	for layer := range layersOf(value) {
		spellings = append(spellings, layer.text)
	}
	return spellings
}

// mask returns up to limit bytes of text, with each secret of at least the shortest
// length replaced. Secrets that touch or overlap become one mask.
func (m *masker) mask(text string, limit, shortest int) string {
	limit = min(limit, len(text))
	if m.isEmpty() {
		return text[:limit]
	}
	text = text[:min(len(text), limit+longestEscapedPiece)]
	isSecret := make([]bool, len(text))
	for layer := range layersOf(text) {
		for at := range len(layer.text) {
			length := m.secretAt(layer.text, at)
			if length < shortest {
				continue
			}
			for i := layer.origin(at); i < layer.origin(at+length); i++ {
				isSecret[i] = true
			}
		}
	}

	var out strings.Builder
	for at := range limit {
		switch {
		case !isSecret[at]:
			out.WriteByte(text[at])
		case at == 0 || !isSecret[at-1]:
			out.WriteString(Masked)
		}
	}
	return out.String()
}

// secretAt returns the length of the longest piece that starts at an offset, or zero.
func (m *masker) secretAt(text string, start int) int {
	for _, length := range m.lengths {
		end := start + length
		if end > len(text) || !m.pieces[text[start:end]] {
			continue
		}
		if length >= shortSecret || standsAlone(text, start, end) {
			return length
		}
	}
	return 0
}

func standsAlone(text string, start, end int) bool {
	startsWord := start == 0 || !isWordByte(text[start-1])
	endsWord := end == len(text) || !isWordByte(text[end])
	return startsWord && endsWord
}

func isWordByte(c byte) bool { return unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
