package monitor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/events/rules"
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
	unnamed  *route
	lookup   func(name string) service.Service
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
	missed atomic.Bool
}

// Plan works out the routes of some spaces. Lookup finds the services of their actions.
func (m *Monitor) Plan(spaces map[string]*rules.Space, secretNames map[string]bool, lookup func(string) service.Service) (*Plan, error) {
	if m == nil {
		return nil, nil
	}
	p := &Plan{
		monitor: m, spaces: spaces, mentions: map[string][]rules.Mention{}, routes: map[string]*route{},
		unnamed: &route{to: []destination{{stream: m.stream(defaultSpace)}}}, lookup: lookup, secretNames: secretNames, loaded: time.Now(),
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(spaces)) {
		if m.Remotes[name] != nil {
			problems = append(problems, fmt.Errorf("the space %s has rules here, and also a URL under events", name))
		}
		p.mentions[name] = spaces[name].Mentions()
		for _, mention := range p.mentions[name] {
			switch {
			case m.Remotes[mention.Space] != nil:
			case spaces[mention.Space] == nil:
				hint := spelling.Hint(mention.Space, slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(spaces)), maps.Keys(m.Remotes))))
				problems = append(problems, mention.Place.Errorf("the space %s has neither a rules file nor a URL under events%s", mention.Space, hint))
			default:
				p.add(name, mention)
			}
		}
	}
	return p, errors.Join(problems...)
}

// add sends an event to its own space, and to one that subscribes to it. Nothing that a
// space is sent is ever sent on, so there can be no loop.
func (p *Plan) add(subscriber string, mention rules.Mention) {
	r := p.routes[mention.Type]
	if r == nil {
		r = new(route)
		p.routes[mention.Type] = r
	}
	for _, space := range []string{mention.Space, subscriber} {
		if d := (destination{p.monitor.stream(space), mention.Space}); !slices.Contains(r.to, d) {
			r.to = append(r.to, d)
		}
	}
	for _, name := range mention.Fields {
		if !slices.ContainsFunc(r.needed, func(f *neededField) bool { return f.name == name }) {
			r.needed = append(r.needed, &neededField{name: name, place: mention.Place})
		}
	}
}

// routeOf returns nil if a service's events of that type are not to be made.
func (p *Plan) routeOf(kind, service string) *route {
	if r := p.routes[kind]; r != nil {
		return r
	}
	if p.monitor.Record.match(kind) || p.monitor.Record.match(service) {
		return p.unnamed
	}
	return nil
}

func (p *Plan) noteMissing(r *route, e *event.Event) {
	for _, field := range r.needed {
		if _, has := e.Field(field.name); has || field.missed.Swap(true) {
			continue
		}
		var names []string
		for _, f := range e.Fields {
			names = append(names, f.Name)
		}
		p.monitor.Log.Warn(field.place.Errorf("an event %s has no field %s, and so does not match%s", e.Type, field.name, spelling.Hint(field.name, slices.Values(names))).Error())
	}
}

// names returns the spaces on this gateway, and those that have been.
func (p *Plan) names() []string {
	names := append(slices.Collect(maps.Keys(p.spaces)), defaultSpace)
	for name := range p.monitor.contended.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// subscribed returns the types that one space's rules name in another, or in itself.
func (p *Plan) subscribed(space, to string) (types []string) {
	for _, mention := range p.mentions[space] {
		if mention.Space == to {
			types = append(types, mention.Type)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}
