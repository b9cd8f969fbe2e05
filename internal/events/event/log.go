package event

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/request/fault"
)

// Log is recorded CloudEvents, one after another or in JSON lists. It is read twice:
// first by Survey, and then by Read.
type Log struct {
	Name string
	Data io.ReadSeeker
}

// Survey is what a first, quick reading of a log finds.
type Survey struct {
	Events int
	// End is the latest of the events' times.
	End time.Time
	// Disorder is the most that an event's time lies before that of an earlier one.
	Disorder time.Duration
}

// Survey checks that the log is JSON, and reads only its times.
func (l Log) Survey() (s Survey, err error) {
	err = l.eachObject(func(text string) error {
		happened, err := timeOf(text)
		if err != nil {
			return err
		}
		s.Events++
		if happened.After(s.End) {
			s.End = happened
		}
		s.Disorder = max(s.Disorder, s.End.Sub(happened))
		return nil
	})
	return s, err
}

// timeOf returns the time of a logged event, if it can without parsing the rest.
func timeOf(text string) (time.Time, error) {
	if !gjson.Valid(text) {
		return time.Time{}, errors.New("this is not JSON")
	}
	if happened, err := ParseTime(gjson.Get(text, "time").Str); err == nil {
		return happened, nil
	}

	// The attribute may be there in another letter case. If it is wrong, Parse says how.
	e, err := Parse(text)
	if err != nil {
		return time.Time{}, err
	}
	if e.Time.IsZero() {
		return time.Time{}, errors.New("time: it is missing")
	}
	return e.Time, nil
}

// Events cross between goroutines in batches, to spread the cost of the channel.
const (
	batchSize    = 256
	batchesAhead = 8
)

// Read gives the events that were surveyed, even if the log has grown since, but for
// repeats. It fails if the log has shrunk. It parses them on another core while use works.
func (l Log) Read(s Survey, use func(*Event) error) error {
	batches := make(chan []*Event, batchesAhead)
	stop := make(chan struct{})
	var parseErr error // may be read once batches is closed
	go func() {
		defer close(batches)
		defer fault.Recover(&parseErr)
		parseErr = l.parseBatches(s.Events, batches, stop)
	}()

	useErr := useBatches(batches, use)
	close(stop)
	for range batches {
		// Wait for the goroutine, so that the caller is free to close the log.
	}
	if useErr != nil {
		return useErr
	}
	return parseErr
}

func useBatches(batches <-chan []*Event, use func(*Event) error) error {
	for batch := range batches {
		for _, e := range batch {
			if err := use(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// errStopReading ends eachObject early, and is no failure.
var errStopReading = errors.New("stop reading")

// parseBatches sends the first count events of the log, without repeats, until stop is closed.
func (l Log) parseBatches(count int, batches chan<- []*Event, stop <-chan struct{}) error {
	var batch []*Event
	recent := recentEvents{seed: maphash.MakeSeed()}
	parsed := 0
	err := l.eachObject(func(text string) error {
		e, err := Parse(text)
		if err != nil {
			return err
		}
		parsed++
		if recent.add(e) {
			batch = append(batch, e)
		}
		isLast := parsed >= count
		if len(batch) < batchSize && !isLast {
			return nil
		}

		select {
		case batches <- batch:
		case <-stop:
			return errStopReading
		}
		if isLast {
			return errStopReading
		}
		batch = make([]*Event, 0, batchSize)
		return nil
	})
	if errors.Is(err, errStopReading) {
		return nil
	}
	if err == nil && parsed < count {
		return fmt.Errorf("%s: the log shrank from %d to %d events while it was read", l.Name, count, parsed)
	}
	return err
}

// recentEvents remembers at least the last rememberedEvents, in bounded memory. It keeps two
// generations, and forgets the older one whole when the newer one is full.
type recentEvents struct {
	seed         maphash.Seed
	newer, older map[eventKey]struct{}
}

// eventKey holds hashes and not strings, which would keep the text of each event in memory.
type eventKey struct {
	origin uint64 // of the space and the source
	id     uint64
}

const rememberedEvents = 100_000

// add remembers an event, and reports whether it is new.
func (r *recentEvents) add(e *Event) bool {
	key := eventKey{
		origin: maphash.Comparable(r.seed, [2]string{e.Space, e.Source}),
		id:     maphash.String(r.seed, e.ID),
	}
	_, inNewer := r.newer[key]
	_, inOlder := r.older[key]
	if inNewer || inOlder {
		return false
	}
	if r.newer == nil || len(r.newer) == rememberedEvents {
		r.older = r.newer
		r.newer = make(map[eventKey]struct{}, len(r.older))
	}
	r.newer[key] = struct{}{}
	return true
}
