package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// Builtin makes the services of a name that no file defines, such as weft.query. They may
// call the views, which their route lists. A pattern never matches a built-in name, so that
// none is bound or given settings by accident.
type Builtin func(views []service.Service) []guard.Kind

// Views are the services that a route lets its built-in ones call.
type Views struct {
	Patterns []string
	// Fixed, unless empty, has the route's params as its keys. They then hold for every call of a view, and the built-in service does not see them.
	Fixed map[string]string
}

// Bound returns the services that a route's names and patterns stand for.
func (s *Snapshot) Bound(patterns []string, views Views) []*Entry {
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

func (s *Snapshot) builtin(name string, wanted Views) []*Entry {
	settings := s.config.builtinSettings(name)
	settings.varies = varying(settings.Headers)
	var views []service.Service
	for _, view := range s.Match(wanted.Patterns...) {
		views = append(views, asView(s.entries[view], wanted.Fixed))
		settings.varies = append(settings.varies, s.entries[view].settings.varies...)
	}
	slices.Sort(settings.varies)
	settings.varies = slices.Compact(settings.varies)

	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []*Entry
	for _, kind := range s.config.Builtins[name](views) {
		key := builtinKey{service: kind.Signature().Name, views: fmt.Sprintf("%q", wanted)}
		if s.builtins[key] == nil {
			s.builtins[key] = &builtinState{state: newState(settings), name: name, views: wanted.Patterns}
		}
		if len(wanted.Fixed) > 0 {
			kind = withoutParams{Kind: kind, params: wanted.Fixed}
		}
		entry := &Entry{state: s.builtins[key].state}
		entry.decorate(kind, settings, s.config, nil)
		entries = append(entries, entry)
	}
	return entries
}

func asView(entry *Entry, fixed map[string]string) service.Service {
	if len(fixed) == 0 {
		return entry
	}
	return fixedView{entry: entry, signature: inputs.Without(entry.Signature(), fixed)}
}

// fixedView is a service with the params of the request's route.
type fixedView struct {
	entry     *Entry
	signature service.Signature
}

func (v fixedView) Signature() service.Signature { return v.signature }

func (v fixedView) Call(ctx context.Context, message service.Message) (_ service.Message, err error) {
	state := request.From(ctx)
	message.Contents, err = fixInputs(v.entry.bound, message.Contents, state.Params, state.Budget)
	if err != nil {
		return service.Message{}, err
	}
	return v.entry.Call(ctx, message)
}

// withoutParams keeps a route's params from a built-in service that does not declare them, or a client's SQL could
// select them. They are in its request until here, so that its cache tells clients apart.
type withoutParams struct {
	guard.Kind
	params map[string]string
}

func (w withoutParams) Answer(ctx context.Context, call guard.Call) (service.Message, error) {
	call.Inputs = slices.DeleteFunc(slices.Clone(call.Inputs), func(input inputs.Input) bool {
		_, isParam := w.params[input.Name]
		return isParam && jsonxml.FieldNamed(w.Signature().Inputs, input.Name) == nil
	})
	return w.Kind.Answer(ctx, call)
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
