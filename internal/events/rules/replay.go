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

	evaluator := newEvaluator(space, options, sink, 0)
	mentions := space.Mentions()
	unseen := newUnseenMentions(mentions)
	err = log.Read(survey, func(next *event.Event) error {
		result.Events++
		unseen.observe(next)
		evaluator.Add(next)
		// No event still to come is earlier than this.
		return evaluator.Advance(next.Time.Add(-survey.Disorder))
	})
	if err != nil {
		return result, err
	}

	result.Unseen = unseen.problems(mentions)
	result.Repeats = survey.Events - result.Events
	return result, evaluator.finish(survey.End)
}

// unseenMentions holds, by type, the mentions that the log has not borne out yet.
// What is left at the end is likely to be misspelt.
type unseenMentions map[string][]*unseenMention

// unseenMention is a mention, with only those of its fields that no event has had yet.
type unseenMention struct {
	Mention
	typeSeen bool
}

func newUnseenMentions(mentions []Mention) unseenMentions {
	unseen := unseenMentions{}
	for _, m := range mentions {
		unseen[m.Type] = append(unseen[m.Type], &unseenMention{Mention: m})
	}
	return unseen
}

// observe takes off the type and the fields that an event has.
func (u unseenMentions) observe(e *event.Event) {
	key := e.Type
	_, bare, isQualified := strings.Cut(key, "/")
	if isQualified && u[key] == nil {
		key = bare
	}
	if len(u[key]) == 0 {
		return
	}

	for _, m := range u[key] {
		if hasType(e, m.TypeName) {
			m.observe(e)
		}
	}
	u[key] = slices.DeleteFunc(u[key], (*unseenMention).isAllSeen)
}

func (m *unseenMention) observe(e *event.Event) {
	m.typeSeen = true
	m.Fields = slices.DeleteFunc(m.Fields, func(name string) bool {
		_, has := e.Field(name)
		return has
	})
}

func (m *unseenMention) isAllSeen() bool { return m.typeSeen && len(m.Fields) == 0 }

// problems describes what is still unseen, in the order of the mentions.
func (u unseenMentions) problems(mentions []Mention) []*source.Problem {
	var problems []*source.Problem
	for _, m := range mentions {
		ofType := u[m.Type]
		i := slices.IndexFunc(ofType, func(unseen *unseenMention) bool { return unseen.Place == m.Place })
		if i < 0 {
			continue
		}
		if ofType[i].typeSeen {
			problems = append(problems, m.Place.Errorf("no %s in the log has the field %s", m.Type, ofType[i].Fields[0]))
		} else {
			problems = append(problems, m.Place.Errorf("the log has no %s in the space %s", m.Type, m.Space))
		}
	}
	return problems
}
