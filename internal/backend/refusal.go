package backend

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/service"
)

// Refusal is among the causes of a fault that a backend has answered with: an error status, or
// a SOAP fault. As a cause it never reaches a client. It holds no tree, so it can outlast its request.
type Refusal struct {
	// IsSOAP means that the reply is a SOAP fault.
	IsSOAP bool
	// Names are those of a SOAP fault's detail, and of its declaration in the WSDL.
	Names []string

	reply *Reply
	code  string
	cause error
}

func (r *Refusal) Error() string { return r.cause.Error() }
func (r *Refusal) Unwrap() error { return r.cause }

// Reply returns the backend's, which may quote secrets.
func (r *Refusal) Reply() *Reply { return r.reply }

// Secrets returns those of the request that was refused. A cache may have shared the fault with another.
func (r *Refusal) Secrets() *secrets.Set { return r.reply.secrets }

// RefusalIn returns nil unless a backend has answered with the fault.
func RefusalIn(err error) *Refusal {
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}

// Refusal marks a new fault as this reply's own answer, and gives it the status that the caller's rules ask for.
func (r *Reply) Refusal(f *service.Fault, refusal Refusal) error {
	refusal.reply = r
	refusal.code = f.Code
	refusal.cause = f.Cause
	f.Cause = &refusal
	if retryAfter(r.Header) > 0 {
		f.HTTPHeader = &http.Header{"Retry-After": {r.Header.Get("Retry-After")}}
	}
	return r.rules.Apply(f)
}

// FaultRule gives a status to the refusals that match a pattern.
type FaultRule struct {
	Pattern string
	Status  int
}

// Check returns why the rule cannot be used.
func (r FaultRule) Check() error {
	if r.Status < http.StatusBadRequest || r.Status > 599 {
		return fmt.Errorf("the status must be from 400 to 599, not %d", r.Status)
	}
	return CheckPattern(r.Pattern)
}

// CheckPattern returns an error unless a pattern for codes is well formed.
func CheckPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
		return fmt.Errorf("%q is not a pattern", pattern)
	}
	return nil
}

// MatchesCode reports whether a pattern matches a fault's code. A * stands for slashes too.
func MatchesCode(pattern, code string) bool {
	hideSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(code)) // CheckPattern has passed it
	return matched
}

// FaultRules are tried in order.
type FaultRules []FaultRule

// Apply returns err with the status of the first rule that matches, and no longer worth another
// try. It leaves alone what is no refusal.
func (rules FaultRules) Apply(err error) error {
	if len(rules) == 0 {
		return err
	}
	refusal := RefusalIn(err)
	if refusal == nil {
		return err
	}
	names := append([]string{refusal.code, strconv.Itoa(refusal.reply.Status)}, refusal.Names...)
	for _, rule := range rules {
		if slices.ContainsFunc(names, func(name string) bool { return MatchesCode(rule.Pattern, name) }) {
			f := fault.From(err)
			f.Status = rule.Status
			f.Transient = false
			return f
		}
	}
	return err
}
