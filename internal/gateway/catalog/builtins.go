package catalog

import (
	"slices"

	"github.com/weft/weft/service"
)

// Builtin is a set of services that no file defines. A pattern never matches one,
// so that none is bound or given settings by accident.
type Builtin struct {
	// NeedsViews means that the services call others, which a route must list.
	NeedsViews bool
	Make       func(views []service.Service) []service.Service
}

// Bound returns the services that a route's names and patterns stand for.
func (s *Snapshot) Bound(patterns, views []string) (services []service.Service) {
	for _, name := range s.Match(patterns...) {
		services = append(services, s.entries[name])
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		builtin, is := s.config.Builtins[name]
		if !is {
			continue
		}
		rules := slices.DeleteFunc(slices.Clone(s.config.Rules), func(r Rule) bool { return !slices.Contains(r.Patterns, name) })
		for _, made := range builtin.Make(s.Bound(views, nil)) {
			services = append(services, decorate(made, Entry{}, settingsFor(rules, name), s.config.Metrics, nil))
		}
	}
	return services
}
