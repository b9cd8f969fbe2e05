package rules

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"time"

	"github.com/weft/weft/internal/charsets"
	"github.com/weft/weft/internal/event"
)

// Log is recorded CloudEvents, one after another or in a JSON list.
type Log struct {
	Name string
	Data io.ReadSeeker
}

// Replayed is what a replay met.
type Replayed struct {
	Events, Repeats int
	// Unseen are the types that the rules name and no event of the log has.
	Unseen []Mention
}

// Replay judges a log. It reads it twice: first to check it, and to learn how far out
// of order it is, so that only that much of it is ever held in memory.
func Replay(space *Space, options Options, log Log, sink Sink) (result Replayed, err error) {
	var (
		end      time.Time
		disorder time.Duration
		seen     = map[TypeName]bool{}
	)
	e := NewEvaluator(space, options, sink)
	err = log.each(func(next *event.Event) error {
		if next.Time.After(end) {
			end = next.Time
		}
		if disorder = max(disorder, end.Sub(next.Time)); e.byType[next.Type] != nil {
			seen[TypeName{next.Space, next.Type}] = true
		}
		return nil
	})
	if err != nil || end.IsZero() {
		return result, err
	}
	for _, m := range space.Mentions() {
		if !seen[m.TypeName] && !seen[TypeName{Type: m.Type}] && !seen[TypeName{Type: m.Space + "/" + m.Type}] {
			result.Unseen, seen[m.TypeName] = append(result.Unseen, m), true
		}
	}
	recent := recentEvents{seed: maphash.MakeSeed()}
	err = log.each(func(next *event.Event) error {
		if recent.repeats(next) {
			result.Repeats++
			return nil
		}
		result.Events++
		e.Add(next)
		return e.Advance(next.Time.Add(-disorder))
	})
	if err == nil {
		err = e.Finish(end)
	}
	return result, err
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
		r.older, r.newer = r.newer, map[[2]uint64]struct{}{}
	}
	r.newer[key] = struct{}{}
	return false
}

func (l Log) text() (*bufio.Reader, error) {
	_, err := l.Data.Seek(0, io.SeekStart)
	return bufio.NewReaderSize(charsets.NewReader(l.Data), event.MaxSize), err
}

func (l Log) each(use func(*event.Event) error) error {
	text, err := l.text()
	if err != nil {
		return err
	}
	start, _ := text.Peek(event.MaxSize) // an error will come again
	limited := &io.LimitedReader{R: text, N: maxLogged}
	decoder := json.NewDecoder(limited)
	isList := event.IsList(start)
	if isList {
		_, _ = decoder.Token()
	}
	for raw := json.RawMessage(nil); decoder.More(); limited.N = maxLogged {
		var next *event.Event
		offset := decoder.InputOffset()
		if err = decoder.Decode(&raw); limited.N <= 0 && err != nil {
			err = fmt.Errorf("an event may be at most %d MiB", maxLogged>>20)
		} else if err != nil {
			err = fmt.Errorf("this is not JSON: %w", err)
		} else if next, err = event.Parse(string(raw)); err == nil && next.Time.IsZero() {
			err = errors.New("time: it is missing")
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", l.Name, l.lineAfter(offset), err)
		}
		if err := use(next); err != nil {
			return err
		}
	}
	if isList {
		_, err = decoder.Token()
	}
	if offset := decoder.InputOffset(); err != nil || !isAtEnd(decoder) {
		return fmt.Errorf("%s:%d: the log is cut short, or has text after its events", l.Name, l.lineAfter(offset))
	}
	return nil
}

// maxLogged leaves room for what storing an event adds to it.
const maxLogged = 1 << 20

func isAtEnd(decoder *json.Decoder) bool {
	_, err := decoder.Token()
	return errors.Is(err, io.EOF)
}

// lineAfter returns the line of the first value from that offset on.
func (l Log) lineAfter(offset int64) int {
	line := 1
	for text, err := l.text(); err == nil; offset-- {
		var b byte
		if b, err = text.ReadByte(); b == '\n' {
			line++
		} else if offset <= 0 && b > ' ' && b != ',' {
			break
		}
	}
	return line
}
