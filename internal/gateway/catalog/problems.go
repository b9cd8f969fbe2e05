package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
)

// withoutEchoes joins the problems. It leaves out that a service is unknown, where that is
// only because its file is broken.
func (l *loading) withoutEchoes(problems []error) error {
	var kept []error
	for _, err := range problems {
		switch problem := err.(type) { //nolint:errorlint // every one in the tree is wanted, not the first
		case interface{ Unwrap() []error }:
			err = l.withoutEchoes(problem.Unwrap())
		case *source.UnknownService:
			if l.mayBeBroken(problem.Name) {
				continue
			}
			problem.Hint = l.Hint(problem.Name)
		case *source.Problem:
			rest, isView := strings.CutPrefix(problem.Message, "there is no view ")
			if isView && l.mayBeBrokenView(strings.Fields(rest)[0]) {
				continue
			}
		}
		kept = append(kept, err)
	}
	return errors.Join(kept...)
}

func (l *loading) mayBeBroken(service string) bool {
	return slices.ContainsFunc(l.broken, func(path string) bool {
		name := source.Name(path)
		return kindOf(path) != "rules" && (strings.EqualFold(service, name) || strings.HasPrefix(service, name+"."))
	})
}

// mayBeBrokenView allows for SQL naming a service by its last part alone.
func (l *loading) mayBeBrokenView(view string) bool {
	hasSeveral := func(path string) bool { return kindOf(path) == "widl" || kindOf(path) == "wsdl" }
	return l.mayBeBroken(view) || !strings.Contains(view, ".") && slices.ContainsFunc(l.broken, hasSeveral)
}
