package catalog

import (
	"errors"
	"strings"
	"time"

	"github.com/weft/weft/internal/source"
)

// Refusal says why the files as they are now are not in service.
type Refusal struct {
	// At is when they were last tried.
	At       time.Time `json:"at"`
	Problems []Problem `json:"problems"`
}

// Problem is one reason for a Refusal.
type Problem struct {
	// Position is path:line:column in a definition, path:line in a Caddyfile, or empty.
	Position string `json:"position,omitempty"`
	Message  string `json:"message"`
}

// maxProblems bounds those of a Refusal. The log has all of them.
const maxProblems = 20

// Refusal returns nil unless the latest edit was refused.
func (c *Catalog) Refusal() *Refusal { return c.refusal.Load() }

func refusalOf(err error) *Refusal {
	if err == nil {
		return nil
	}
	r := &Refusal{At: time.Now().UTC()}
	r.add(err)
	return r
}

func (r *Refusal) add(err error) {
	if len(r.Problems) == maxProblems {
		return
	}
	var position string
	switch problem := err.(type) { //nolint:errorlint // every one in the tree is wanted, not the first
	case interface{ Unwrap() []error }:
		for _, part := range problem.Unwrap() {
			r.add(part)
		}
		return
	case *source.Problem:
		position = problem.String()
	case *source.UnknownService:
		position = problem.String()
	case requirement:
		position = problem.declaredAt
	case failedCheck:
		position = problem.declaredAt
	}
	r.Problems = append(r.Problems, Problem{Position: position, Message: strings.TrimPrefix(err.Error(), position+": ")})
}

// requirement is a service that the config names. As an error, it says that the service is gone.
type requirement struct {
	name, declaredAt string
	isContract       bool
}

func (r requirement) Error() string {
	kind := "service"
	if r.isContract {
		kind = "contract"
	}
	return inConfig(r.declaredAt, "the config names the "+kind+" "+r.name+", which no file defines any more")
}

func inConfig(declaredAt, message string) string {
	if declaredAt == "" {
		return message
	}
	return declaredAt + ": " + message
}

// Require makes an edit that takes a service away a broken one, since the next start would fail.
// DeclaredAt is where the config names it, and may be empty. It must be called before Watch.
func (c *Catalog) Require(name, declaredAt string) {
	c.required = append(c.required, requirement{name: name, declaredAt: declaredAt})
}

// RequireContract is Require for a contract.
func (c *Catalog) RequireContract(name, declaredAt string) {
	c.required = append(c.required, requirement{name: name, declaredAt: declaredAt, isContract: true})
}

func (c *Catalog) checkRequired(l *loading) error {
	var problems []error
	for _, r := range c.required {
		isDefined := l.entries[r.name] != nil
		if r.isContract {
			isDefined = l.contracts[r.name] != nil
		}
		if !isDefined && !l.mayBeBroken(r.name) {
			problems = append(problems, r)
		}
	}
	return errors.Join(problems...)
}

// check is something else that the config needs of the services.
type check struct {
	declaredAt string
	run        func(*Snapshot) error
}

type failedCheck struct {
	declaredAt string
	cause      error
}

func (f failedCheck) Error() string { return inConfig(f.declaredAt, f.cause.Error()) }

// RequireThat is Require for any check of the services. It runs the check on them as they are now, too.
func (c *Catalog) RequireThat(declaredAt string, run func(*Snapshot) error) error {
	c.checks = append(c.checks, check{declaredAt: declaredAt, run: run})
	return run(c.Snapshot())
}

func (c *Catalog) runChecks(s *Snapshot) error {
	var problems []error
	for _, check := range c.checks {
		if err := check.run(s); err != nil {
			problems = append(problems, failedCheck{declaredAt: check.declaredAt, cause: err})
		}
	}
	return errors.Join(problems...)
}
