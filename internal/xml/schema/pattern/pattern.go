// Package pattern matches text against the regular expressions of XML Schema.
//
// Their syntax is not Go's. A pattern always covers the whole text, ^ and $ are plain
// characters, \d and \w are Unicode's, and one class can be subtracted from another. So
// a [Pattern] is translated (translate.go), with each class written out as ranges
// (classes.go), and package regexp does the matching, in time that is linear in the text.
package pattern

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Pattern is safe for concurrent use.
type Pattern struct {
	source   string
	compiled func() (compiled, error)
}

type compiled struct {
	*regexp.Regexp
	// size is about how many steps one character of a text can take.
	size int
}

// New does no work until the pattern is used, since a WSDL has many that nothing asks for.
func New(source string) *Pattern {
	return &Pattern{source: source, compiled: sync.OnceValues(func() (compiled, error) { return compile(source) })}
}

func compile(source string) (compiled, error) {
	translated, err := translate(source)
	if err != nil {
		return compiled{}, err
	}
	expression, err := regexp.Compile(`\A(?:` + translated.text + `)\z`)
	if err != nil {
		return compiled{}, errTooLarge // the translation is sound, so only its size can be refused
	}
	return compiled{Regexp: expression, size: translated.size}, nil
}

// Err returns what is wrong with the pattern, or nil.
func (p *Pattern) Err() error {
	_, err := p.compiled()
	return err
}

func (p *Pattern) String() string { return p.source }

// quickWork is how many steps are taken between two looks at the context.
const quickWork = 1 << 20

// Matches reports whether all of the text fits. It gives up soon after ctx is done.
func (p *Pattern) Matches(ctx context.Context, text string) (bool, error) {
	compiled, err := p.compiled()
	if err != nil {
		return false, fmt.Errorf("the pattern %.100q cannot be used: %w", p.source, err)
	}
	if len(text) <= quickWork/compiled.size {
		return compiled.MatchString(text), nil
	}
	reader := &interruptible{Reader: strings.NewReader(text), ctx: ctx, size: compiled.size}
	matches := compiled.MatchReader(reader)
	return matches, ctx.Err()
}

// interruptible ends its text early once a context is done.
type interruptible struct {
	*strings.Reader
	ctx        context.Context
	size, work int
}

func (r *interruptible) ReadRune() (rune, int, error) {
	r.work += r.size
	if r.work >= quickWork {
		if err := r.ctx.Err(); err != nil {
			return 0, 0, err
		}
		r.work = 0
	}
	return r.Reader.ReadRune()
}
