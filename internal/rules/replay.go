package rules

import (
	"hash/maphash"

	"github.com/weft/weft/internal/event"
)

// Replayed is what a replay met.
type Replayed struct {
	Events, Repeats int
	// Unseen are the types that the rules name and no event of the log has.
	Unseen []Mention
}

// Replay judges a log. It first learns how far out of order the log is, so that only
// that much of it is ever held in memory.
func Replay(space *Space, options Options, log event.Log, sink Sink) (result Replayed, err error) {
	survey, err := log.Survey()
	if err != nil || survey.Events == 0 {
		return result, err
	}
	e, recent, seen := NewEvaluator(space, options, sink), recentEvents{seed: maphash.MakeSeed()}, map[TypeName]bool{}
	err = log.Read(survey, func(next *event.Event) error {
		if recent.repeats(next) {
			result.Repeats++
			return nil
		}
		if name := (TypeName{next.Space, next.Type}); !seen[name] && e.byType[next.Type] != nil {
			seen[name] = true
		}
		result.Events++
		e.Add(next)
		return e.Advance(next.Time.Add(-survey.Disorder))
	})
	if err != nil {
		return result, err
	}
	for _, m := range space.Mentions() {
		if !seen[m.TypeName] && !seen[TypeName{Type: m.Type}] && !seen[TypeName{Type: m.Space + "/" + m.Type}] {
			result.Unseen, seen[m.TypeName] = append(result.Unseen, m), true
		}
	}
	return result, e.Finish(survey.End)
}

// recentEvents remembers at least the last rememberedEvents.
type recentEvents struct {
	seed         maphash.Seed
	newer, older map[[2]uint64]struct{}
}

const rememberedEvents = 100_000

func (r *recentEvents) repeats(e *event.Event) bool {
	key := [2]uint64{maphash.Comparable(r.seed, [2]string{e.Space, e.Source}), maphash.String(r.seed, e.ID)}
	_, isNewer := r.newer[key]
	if _, isOlder := r.older[key]; isNewer || isOlder {
		return true
	}
	if len(r.newer)%rememberedEvents == 0 {
		r.older, r.newer = r.newer, make(map[[2]uint64]struct{}, len(r.newer))
	}
	r.newer[key] = struct{}{}
	return false
}
