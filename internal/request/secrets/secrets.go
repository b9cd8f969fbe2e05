// Package secrets keeps a request's secret values out of faults, and so out of
// logs, spans and replies. Backends often quote what they were sent.
package secrets

import (
	"cmp"
	"context"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/encoding/charmap"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
)

const (
	// Masked stands in the place of a secret.
	Masked = "[redacted]"
	// A value shorter than this is masked only where it stands alone, or a
	// secret of "1" would shred every message.
	shortSecret = 6
	piece       = 24
	// maxText is where a fault's text is cut.
	maxText = 8 << 10
)

type set struct {
	mu     sync.Mutex
	values map[string]bool
	masker *masker // of values; nil until needed
}

type key struct{}

// With returns a context whose request also keeps values secret.
func With(ctx context.Context, values ...string) context.Context {
	s, found := ctx.Value(key{}).(*set)
	if !found {
		s = &set{}
		ctx = context.WithValue(ctx, key{}, s)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" || s.values[value] {
			continue
		}
		if s.values == nil {
			s.values = map[string]bool{}
		}
		s.values[value], s.masker = true, nil
	}
	return ctx
}

// Redact returns err as a fault with the request's secrets masked.
func Redact(ctx context.Context, err error) *service.Fault {
	f, m := fault.From(err), maskerOf(ctx)
	f.Code, f.Message = m.redact(f.Code), m.redact(f.Message)
	if f.Cause != nil {
		f.Cause = &redacted{m.redact(f.Cause.Error()), f.Cause}
	}
	return f
}

// AreIn reports whether text holds one of the request's secrets. The shortest are
// bound to turn up by chance: one of three bytes counts only as the whole text, and a shorter one never.
func AreIn(ctx context.Context, text string) bool {
	m := maskerOf(ctx)
	for at := 0; len(m.lengths) > 0 && at < len(text); at++ {
		if m.secretAt(text, at) >= max(3, min(4, len(text))) {
			return true
		}
	}
	return false
}

// masker knows the secrets as they may have been sent.
type masker struct {
	spellings map[string]bool
	lengths   []int // longest first
}

func maskerOf(ctx context.Context) *masker {
	s, found := ctx.Value(key{}).(*set)
	if !found {
		return &masker{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.masker == nil {
		s.masker = &masker{spellings: map[string]bool{}}
		lengths := map[int]bool{}
		for value := range s.values {
			for _, spelling := range spellingsOf(value) {
				// In pieces, which bounds the search and catches a quotation that was cut short.
				for at := 0; at < len(spelling); at += piece {
					part := spelling[max(0, min(at, len(spelling)-piece)):min(at+piece, len(spelling))]
					s.masker.spellings[part], lengths[len(part)] = true, true
				}
			}
		}
		s.masker.lengths = slices.SortedFunc(maps.Keys(lengths), func(a, b int) int { return cmp.Compare(b, a) })
	}
	return s.masker
}

var (
	inText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	escapeAll   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;")
	inAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")
)

func spellingsOf(value string) []string {
	inQuery, quoted := url.QueryEscape(value), strconv.Quote(value)
	legacy, _ := charmap.Windows1252.NewEncoder().String(value) // as old sites are sent it; "" if it cannot be
	return []string{
		value, inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(value), legacy, url.QueryEscape(legacy),
		html.EscapeString(value), inText.Replace(value), inAttribute.Replace(value), escapeAll.Replace(value), quoted[1 : len(quoted)-1], strings.Join(strings.Fields(value), " "),
	}
}

// Mask is for a whole message, in which a secret of one or two bytes is bound to turn up by chance.
func Mask(ctx context.Context, text string) string {
	if m := maskerOf(ctx); len(m.lengths) > 0 {
		return m.mask(text, len(text), 3)
	}
	return text
}

func (m *masker) redact(text string) string { return m.mask(text, maxText, 1) }

func (m *masker) mask(text string, most, shortest int) string {
	var out strings.Builder
	maskedTo := -1
	for at := range min(len(text), most) {
		if length := m.secretAt(text, at); length >= shortest {
			if at > maskedTo {
				out.WriteString(Masked)
			}
			maskedTo = max(maskedTo, at+length)
		} else if at >= maskedTo {
			out.WriteByte(text[at])
		}
	}
	return out.String()
}

// secretAt returns the length of the longest secret that starts there, or zero.
func (m *masker) secretAt(text string, at int) int {
	for _, length := range m.lengths {
		end := at + length
		if end > len(text) || !m.spellings[text[at:end]] {
			continue
		}
		if length >= shortSecret || (at == 0 || !inWord(text[at-1])) && (end == len(text) || !inWord(text[end])) {
			return length
		}
	}
	return 0
}

func inWord(c byte) bool { return unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }

// redacted still answers errors.Is for what it hides.
type redacted struct {
	text  string
	cause error
}

func (r *redacted) Error() string { return r.text }
func (r *redacted) Unwrap() error { return r.cause }
