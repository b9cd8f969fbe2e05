package monitor

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
)

// defaultSpace holds the events that no rule names.
const defaultSpace = "default"

// Plan is the rules of one snapshot of the catalog, and where they make events go.
// It never changes. A nil Plan watches nothing.
type Plan struct {
	monitor  *Monitor
	spaces   map[string]*rules.Space
	mentions map[string][]rules.Mention // by the space whose rules have them
	routes   map[string]*route          // by type
	// defaultRoute is for the types that no rule names.
	defaultRoute *route
	lookup       func(name string) service.Service
	// secretNames are those of all services' secret inputs, in lower case.
	secretNames map[string]bool
	loaded      time.Time
}

// route is what becomes of the events of one type.
type route struct {
	to     []destination
	needed []*neededField
}

// neededField is one that a rule binds or tests. An event without it cannot match, which
// is as likely a misspelling as not, so the first such event is logged.
type neededField struct {
	name   string
	place  source.Place
	logged atomic.Bool
}

// Plan works out the routes of some spaces. Lookup finds the services of their actions.
func (m *Monitor) Plan(
	spaces map[string]*rules.Space, secretNames map[string]bool, lookup func(string) service.Service,
) (*Plan, error) {
	if m == nil {
		return nil, nil
	}
	p := &Plan{
		monitor:      m,
		spaces:       spaces,
		mentions:     map[string][]rules.Mention{},
		routes:       map[string]*route{},
		defaultRoute: &route{to: []destination{{stream: m.stream(defaultSpace)}}},
		lookup:       lookup,
		secretNames:  secretNames,
		loaded:       time.Now(),
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(spaces)) {
		if m.Remotes[name] != nil {
			errs = append(errs, fmt.Errorf("the space %s has rules here, and also a URL under events", name))
		}
		p.mentions[name] = spaces[name].Mentions()
		for _, mention := range p.mentions[name] {
			switch {
			case m.Remotes[mention.Space] != nil:
				// A forwarder fetches these.
			case spaces[mention.Space] == nil:
				errs = append(errs, p.unknownSpace(mention))
			default:
				p.addRoute(name, mention)
			}
		}
	}
	return p, errors.Join(errs...)
}

func (p *Plan) unknownSpace(mention rules.Mention) error {
	known := slices.Collect(maps.Keys(p.spaces))
	known = slices.AppendSeq(known, maps.Keys(p.monitor.Remotes))
	hint := spelling.Hint(mention.Space, slices.Values(known))
	return mention.Place.Errorf("the space %s has neither a rules file nor a URL under events%s", mention.Space, hint)
}

// addRoute sends an event to its own space, and to one that subscribes to it. Nothing that a
// space is sent is ever sent on, so there can be no loop.
func (p *Plan) addRoute(subscriber string, mention rules.Mention) {
	r := p.routes[mention.Type]
	if r == nil {
		r = new(route)
		p.routes[mention.Type] = r
	}
	for _, space := range []string{mention.Space, subscriber} {
		d := destination{stream: p.monitor.stream(space), space: mention.Space}
		if !slices.Contains(r.to, d) {
			r.to = append(r.to, d)
		}
	}
	for _, name := range mention.Fields {
		isKnown := slices.ContainsFunc(r.needed, func(f *neededField) bool { return f.name == name })
		if !isKnown {
			r.needed = append(r.needed, &neededField{name: name, place: mention.Place})
		}
	}
}

// routeOf returns nil if a service's events of that type are not to be made.
func (p *Plan) routeOf(kind, serviceName string) *route {
	if r := p.routes[kind]; r != nil {
		return r
	}
	if p.monitor.Record.match(kind) || p.monitor.Record.match(serviceName) {
		return p.defaultRoute
	}
	return nil
}

// makesEvents reports whether a call of one of this gateway's services can make an event for a space.
func (p *Plan) makesEvents(space string) bool {
	if space == defaultSpace && len(p.monitor.Record) > 0 {
		return true
	}
	for kind, r := range p.routes {
		goesThere := slices.ContainsFunc(r.to, func(d destination) bool { return d.stream.Space == space })
		if goesThere && p.isOfService(kind) {
			return true
		}
	}
	return false
}

// isOfService reports whether a type is Q.SERVICE, R.SERVICE or AS.SERVICE.VARIABLE for a service that exists.
func (p *Plan) isOfService(kind string) bool {
	prefix, name, _ := strings.Cut(kind, ".")
	switch prefix {
	case "Q", "R":
		return p.lookup(name) != nil
	case "AS":
		// Both names may hold dots.
		for i, c := range name {
			if c == '.' && p.lookup(name[:i]) != nil {
				return true
			}
		}
	}
	return false
}

// logMissingFields warns, once for each field, that an event lacks one that a rule names.
func (p *Plan) logMissingFields(r *route, e *event.Event) {
	for _, field := range r.needed {
		if _, has := e.Field(field.name); has {
			continue
		}
		if already := field.logged.Swap(true); already {
			continue
		}
		var names []string
		for _, f := range e.Fields {
			names = append(names, f.Name)
		}
		hint := spelling.Hint(field.name, slices.Values(names))
		warning := field.place.Errorf("an event %s has no field %s, and so does not match%s", e.Type, field.name, hint)
		p.monitor.Log.Warn(warning.Error())
	}
}

// localSpaces returns the names of the spaces on this gateway, and of those that have been.
func (p *Plan) localSpaces() []string {
	names := append(slices.Collect(maps.Keys(p.spaces)), defaultSpace)
	for name := range p.monitor.campaigns.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// selectSpaces returns the space that a reader has named, or all if the name is empty.
func (p *Plan) selectSpaces(name string) ([]string, error) {
	names := p.localSpaces()
	if name == "" {
		return names, nil
	}
	if !slices.Contains(names, name) {
		hint := spelling.Hint(name, slices.Values(names))
		return nil, fault.New(http.StatusNotFound, "there is no space %.80q here%s", name, hint)
	}
	return []string{name}, nil
}

// subscribed returns the types that one space's rules name in another, or in itself.
func (p *Plan) subscribed(subscriber, to string) []string {
	var kinds []string
	for _, mention := range p.mentions[subscriber] {
		if mention.Space == to {
			kinds = append(kinds, mention.Type)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
