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
	"strings"
	"sync"
	"unicode"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/service"
)

const (
	mask = "[redacted]"
	// A value shorter than this is masked only where it stands alone, or a
	// secret of "1" would shred every message.
	shortSecret = 6
)

type set struct {
	mu     sync.Mutex
	values map[string]bool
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
		if s.values == nil {
			s.values = map[string]bool{}
		}
		s.values[value] = true
	}
	return ctx
}

// Redact returns err as a fault with the request's secrets masked.
func Redact(ctx context.Context, err error) *service.Fault {
	f := fault.From(err)
	spellings := spellings(ctx)
	if len(spellings) == 0 {
		return f
	}
	f.Code, f.Message = redact(f.Code, spellings), redact(f.Message, spellings)
	if f.Cause != nil {
		f.Cause = &redacted{redact(f.Cause.Error(), spellings), f.Cause}
	}
	return f
}

// spellings lists the secrets as they may have been sent, longest first.
func spellings(ctx context.Context) []string {
	s, found := ctx.Value(key{}).(*set)
	if !found {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string]bool{}
	for value := range s.values {
		inQuery := url.QueryEscape(value)
		for _, spelling := range []string{value, inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(value), html.EscapeString(value)} {
			all[spelling] = true
		}
	}
	delete(all, "")
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func redact(text string, spellings []string) string {
	for _, secret := range spellings {
		var out strings.Builder
		for {
			before, after, found := strings.Cut(text, secret)
			if out.WriteString(before); !found {
				break
			}
			if len(secret) < shortSecret && (before != "" && inWord(before[len(before)-1]) || after != "" && inWord(after[0])) {
				out.WriteString(secret)
			} else {
				out.WriteString(mask)
			}
			text = after
		}
		text = out.String()
	}
	return text
}

func inWord(c byte) bool { return unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }

// redacted still answers errors.Is for what it hides.
type redacted struct {
	text  string
	cause error
}

func (r *redacted) Error() string { return r.text }
func (r *redacted) Unwrap() error { return r.cause }
