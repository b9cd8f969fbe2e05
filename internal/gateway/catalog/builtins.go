package catalog

import (
	"fmt"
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

// builtinKey tells apart the uses of a built-in service. Routes with the same views share a state.
type builtinKey struct{ service, views string }

type builtinState struct {
	*state
	// name and views are as the route has them.
	name  string
	views []string
}

func (s *Snapshot) builtin(name string, viewPatterns []string) []*Entry {
	settings := s.config.builtinSettings(name)
	settings.varies = varying(settings.Headers)
	var views []service.Service
	for _, view := range s.Match(viewPatterns...) {
		views = append(views, s.entries[view])
		settings.varies = append(settings.varies, s.entries[view].settings.varies...)
	}
	slices.Sort(settings.varies)
	settings.varies = slices.Compact(settings.varies)

	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []*Entry
	for _, kind := range s.config.Builtins[name](views) {
		key := builtinKey{service: kind.Signature().Name, views: fmt.Sprintf("%q", viewPatterns)}
		if s.builtins[key] == nil {
			s.builtins[key] = &builtinState{state: newState(settings), name: name, views: viewPatterns}
		}
		entry := &Entry{state: s.builtins[key].state}
		entry.decorate(kind, settings, s.config, nil)
		entries = append(entries, entry)
	}
	return entries
}

func (c *Config) builtinSettings(name string) Settings {
	var naming []ServiceBlock
	for _, block := range c.Settings {
		if slices.Contains(block.Patterns, name) {
			naming = append(naming, block)
		}
	}
	return settingsFor(naming, name)
}

// inheritBuiltins keeps the states of those whose settings and views are as they were.
func (s *Snapshot) inheritBuiltins(previous *Snapshot) {
	previous.mu.Lock()
	defer previous.mu.Unlock()
	hasSameState := func(name, earlierName string) bool {
		return s.entries[name].state == previous.entries[earlierName].state
	}
	for key, earlier := range previous.builtins {
		hasSameViews := slices.EqualFunc(s.Match(earlier.views...), previous.Match(earlier.views...), hasSameState)
		hasSameSettings := earlier.settings == s.config.builtinSettings(earlier.name).version()
		if hasSameViews && hasSameSettings && !s.config.reroutes(previous.config, earlier.visited) {
			s.builtins[key] = earlier
		}
	}
}
