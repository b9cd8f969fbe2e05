package rules

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/source"
)

// Replayed is what a replay met.
type Replayed struct {
	Events, Repeats int
	// Unseen are the types and fields that the rules name, and no event of the log has.
	Unseen []*source.Problem
}

// Replay judges a log. It first learns how far out of order the log is, so that only
// that much of it is ever held in memory.
func Replay(space *Space, options Options, log event.Log, sink Sink) (result Replayed, err error) {
	survey, err := log.Survey()
	if err != nil || survey.Events == 0 {
		return result, err
	}
	e, unseen := NewEvaluator(space, options, sink), unseen{}
	for _, m := range space.Mentions() {
		unseen[m.Type] = append(unseen[m.Type], &sought{Mention: m})
	}
	err = log.Read(survey, func(next *event.Event) error {
		result.Events++
		unseen.strike(next)
		e.Add(next)
		return e.Advance(next.Time.Add(-survey.Disorder))
	})
	if err != nil {
		return result, err
	}
	for _, m := range space.Mentions() {
		switch i := slices.IndexFunc(unseen[m.Type], func(s *sought) bool { return s.Place == m.Place }); {
		case i < 0:
		case unseen[m.Type][i].typeSeen:
			result.Unseen = append(result.Unseen, m.Place.Errorf("no %s in the log has the field %s", m.Type, unseen[m.Type][i].Fields[0]))
		default:
			result.Unseen = append(result.Unseen, m.Place.Errorf("the log has no %s in the space %s", m.Type, m.Space))
		}
	}
	result.Repeats = survey.Events - result.Events
	return result, e.Finish(survey.End)
}

// unseen is by type.
type unseen map[string][]*sought

// sought is a mention, with only those of its fields that no event has had yet.
type sought struct {
	Mention
	typeSeen bool
}

func (u unseen) strike(e *event.Event) {
	kind := e.Type
	if _, bare, qualified := strings.Cut(kind, "/"); qualified && u[kind] == nil {
		kind = bare
	}
	if len(u[kind]) == 0 {
		return
	}
	u[kind] = slices.DeleteFunc(u[kind], func(s *sought) bool {
		if !(&arrival{Event: e}).is(s.TypeName) {
			return false
		}
		s.typeSeen, s.Fields = true, slices.DeleteFunc(s.Fields, func(name string) bool { _, has := e.Field(name); return has })
		return len(s.Fields) == 0
	})
}
