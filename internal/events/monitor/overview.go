package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/weft/weft/internal/nats"
)

// Space describes a space to a client of weft.events.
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
	// Waiting is how many events are not stored yet, and Problems what is failing now.
	Waiting  int      `json:"waiting,omitempty"`
	Problems []string `json:"problems,omitempty"`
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
func (m *Monitor) Spaces(ctx context.Context, name string) ([]Space, error) {
	plan := m.plan()
	names, err := plan.selectSpaces(name)
	if err != nil {
		return nil, err
	}
	var all []Space
	waiting := m.node.outbox.waiting()
	troubles := m.troubles()
	for _, name := range names {
		contents, err := m.contents(ctx, name, eventSubjects+"*")
		if err != nil && !errors.Is(err, errNotMade) && !nats.IsRefusal(err) {
			return nil, unavailable(name, err)
		}
		s := m.describeSpace(plan, name, contents.Counts)
		s.Waiting = waiting[name]
		s.Problems = problemsOf(name, troubles)
		if len(s.Problems) == 0 && nats.IsRefusal(err) {
			s.Problems = []string{"reading the stream: " + err.Error()}
		}
		if err := m.stream(name).Unapplied(); err != nil {
			s.Problems = append(s.Problems, "applying the settings: "+err.Error())
		}
		all = append(all, s)
	}
	return all, nil
}

func problemsOf(space string, troubles []trouble) (problems []string) {
	for _, t := range troubles {
		if t.space == space || t.space == everySpace {
			problems = append(problems, t.doing+": "+t.cause)
		}
	}
	return problems
}

// describeSpace leaves no list nil, so that JSON has [] and not null. Counts is by subject.
func (m *Monitor) describeSpace(plan *Plan, name string, counts map[string]uint64) Space {
	_, evaluating := m.evaluating.Load(name)
	s := Space{
		Name:          name,
		Rules:         []string{},
		Types:         describeTypes(plan, name, counts),
		Subscriptions: m.describeSubscriptions(plan, name, evaluating),
		Evaluating:    evaluating,
		Late:          m.node.stats.problemCount(name, late),
		Dropped:       m.node.stats.problemCount(name, dropped),
		Evicted:       m.node.stats.problemCount(name, evicted),
	}
	if space := plan.spaces[name]; space != nil {
		s.Rules = append(s.Rules, space.Rules()...)
	}
	return s
}

// describeTypes lists the types that a space has stored, and with a count of zero those that rules only name.
func describeTypes(plan *Plan, space string, counts map[string]uint64) []Type {
	stored := map[string]uint64{}
	for subscriber := range plan.spaces {
		for _, kind := range plan.subscribed(subscriber, space) {
			stored[kind] = 0
		}
	}
	for subject, count := range counts {
		stored[lastToken(subject)] = count
	}

	all := []Type{}
	for _, kind := range slices.Sorted(maps.Keys(stored)) {
		all = append(all, Type{Name: kind, Stored: stored[kind]})
	}
	return all
}

// describeSubscriptions lists the other spaces, here or remote, whose events a space's rules name.
func (m *Monitor) describeSubscriptions(plan *Plan, space string, evaluating bool) []Subscription {
	all := []Subscription{}
	remotes := slices.Sorted(maps.Keys(m.Remotes))
	for _, other := range slices.Concat(plan.localSpaces(), remotes) {
		kinds := plan.subscribed(space, other)
		if other == space || len(kinds) == 0 {
			continue
		}
		s := Subscription{Space: other, Types: kinds}
		// A forwarder's status is out of date once the lease has gone.
		f, exists := m.forwarders.Load(forwarderKey{space: space, remote: other})
		if exists && evaluating {
			s.Error = f.(*forwarder).status.Load().failure
		}
		all = append(all, s)
	}
	return all
}
