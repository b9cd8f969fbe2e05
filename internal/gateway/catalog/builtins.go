package catalog

import (
	"slices"

	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// Builtin makes the services of a name that no file defines, such as weft.query. They may
// call the views, which their route lists. A pattern never matches a built-in name, so that
// none is bound or given settings by accident.
type Builtin func(views []service.Service) []guard.Kind

// Bound returns the services that a route's names and patterns stand for.
func (s *Snapshot) Bound(patterns, views []string) []*Entry {
	var bound []*Entry
	for _, name := range s.Match(patterns...) {
		bound = append(bound, s.entries[name])
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		if s.config.Builtins[name] != nil {
			bound = append(bound, s.builtin(name, views)...)
		}
	}
	return bound
}

func (s *Snapshot) builtin(name string, viewPatterns []string) []*Entry {
	var views []service.Service
	for _, view := range s.Match(viewPatterns...) {
		views = append(views, s.entries[view])
	}
	var naming []ServiceBlock
	for _, block := range s.config.Settings {
		if slices.Contains(block.Patterns, name) {
			naming = append(naming, block)
		}
	}

	var entries []*Entry
	for _, kind := range s.config.Builtins[name](views) {
		entry := new(Entry)
		entry.decorate(kind, settingsFor(naming, name), s.config.Metrics, nil)
		entries = append(entries, entry)
	}
	return entries
}
