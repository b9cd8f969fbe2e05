package monitor

import (
	"context"
	"maps"
	"slices"
)

// Space describes one for discovery.
type Space struct {
	Name  string   `json:"name"`
	Rules []string `json:"rules"`
	// Types are those that rules name in the space, and those that it has stored.
	Types         []Type         `json:"types"`
	Subscriptions []Subscription `json:"subscriptions"`
	// The rest is of this gateway alone, since it started.
	Evaluating bool   `json:"evaluating"`
	Late       uint64 `json:"late"`
	Dropped    uint64 `json:"dropped"`
	Evicted    uint64 `json:"evicted"`
}

// Type is a type of event, and how many are stored.
type Type struct {
	Name   string `json:"name"`
	Stored uint64 `json:"stored"`
}

// Subscription is what a space's rules name in another.
type Subscription struct {
	Space string   `json:"space"`
	Types []string `json:"types"`
	// Error is why the evaluating gateway cannot fetch them just now.
	Error string `json:"error,omitempty"`
}

// Spaces describes the named space, or all if the name is empty.
func (m *Monitor) Spaces(ctx context.Context, name string) (all []Space, err error) {
	plan, tally := m.plan(), m.node.tally
	names, err := plan.choose(name)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		contents, err := m.stream(name).Contents(ctx, eventSubjects+"*")
		if err != nil {
			return nil, unavailable(err)
		}
		s := Space{Name: name, Rules: []string{}, Types: []Type{}, Subscriptions: []Subscription{}}
		s.Late, s.Dropped, s.Evicted = tally.count(name, late), tally.count(name, dropped), tally.count(name, evicted)
		if _, s.Evaluating = m.evaluating.Load(name); plan.spaces[name] != nil {
			s.Rules = append(s.Rules, plan.spaces[name].Rules()...)
		}
		stored := map[string]uint64{}
		for other := range plan.spaces {
			for _, kind := range plan.subscribed(other, name) {
				stored[kind] = 0
			}
		}
		for subject, count := range contents.Counts {
			stored[lastToken(subject)] = count
		}
		for _, kind := range slices.Sorted(maps.Keys(stored)) {
			s.Types = append(s.Types, Type{kind, stored[kind]})
		}
		for _, other := range append(plan.names(), slices.Sorted(maps.Keys(m.Remotes))...) {
			if types := plan.subscribed(name, other); other != name && len(types) > 0 {
				subscription := Subscription{Space: other, Types: types}
				if f, exists := m.forwarders.Load([2]string{name, other}); exists && s.Evaluating {
					subscription.Error = f.(*forwarder).status.Load().failure
				}
				s.Subscriptions = append(s.Subscriptions, subscription)
			}
		}
		all = append(all, s)
	}
	return all, nil
}
