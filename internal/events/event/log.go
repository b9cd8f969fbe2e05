package event

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/charsets"
)

// Log is recorded CloudEvents, one after another or in JSON lists.
type Log struct {
	Name string
	Data io.ReadSeeker
}

// Survey is what a first, quick reading of a log finds.
type Survey struct {
	Events int
	End    time.Time
	// Disorder is the most that an event's time lies before that of an earlier one.
	Disorder time.Duration
}

// Survey checks that the log is JSON, and reads only its times.
func (l Log) Survey() (s Survey, err error) {
	err = l.each(func(text string) error {
		if !gjson.Valid(text) {
			return errors.New("this is not JSON")
		}
		happened, err := ParseTime(gjson.Get(text, "time").Str)
		if err != nil { // it may be there in another letter case
			e, err := Parse(text)
			if err != nil {
				return err
			} else if happened = e.Time; happened.IsZero() {
				return errors.New("time: it is missing")
			}
		}
		if s.Events++; happened.After(s.End) {
			s.End = happened
		}
		s.Disorder = max(s.Disorder, s.End.Sub(happened))
		return nil
	})
	return s, err
}

var errEnough = errors.New("enough")

// Read gives the events that were surveyed, even if the log has grown since, but for
// repeats. It parses them on another core while use works.
func (l Log) Read(s Survey, use func(*Event) error) (err error) {
	const batchSize = 256
	var readErr error
	batches, stop := make(chan []*Event, 8), make(chan struct{})
	go func() {
		defer close(batches)
		defer fault.Recover(&readErr)
		var batch []*Event
		recent := recentEvents{seed: maphash.MakeSeed()}
		readErr = l.each(func(text string) error {
			e, err := Parse(text)
			if s.Events--; err != nil {
				return err
			}
			if !recent.repeats(e) {
				batch = append(batch, e)
			}
			if len(batch) < batchSize && s.Events > 0 {
				return nil
			}
			select {
			case batches <- batch:
				if batch = make([]*Event, 0, batchSize); s.Events > 0 {
					return nil
				}
			case <-stop:
			}
			return errEnough
		})
	}()
	for batch := range batches {
		for i := 0; i < len(batch) && err == nil; i++ {
			if err = use(batch[i]); err != nil {
				close(stop)
			}
		}
	}
	if err != nil || errors.Is(readErr, errEnough) {
		return err
	}
	return readErr
}

// recentEvents remembers at least the last rememberedEvents.
type recentEvents struct {
	seed         maphash.Seed
	newer, older map[[2]uint64]struct{}
}

const rememberedEvents = 100_000

func (r *recentEvents) repeats(e *Event) bool {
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

// maxLogged leaves room for what storing an event adds to it.
const maxLogged = 1 << 20

// each gives the text of each object. Package json would take most of a replay's time to find them.
func (l Log) each(use func(text string) error) error {
	if _, err := l.Data.Seek(0, io.SeekStart); err != nil {
		return err
	}
	f := framer{line: 1}
	objects := bufio.NewScanner(charsets.NewReader(l.Data))
	objects.Buffer(make([]byte, MaxSize), maxLogged)
	objects.Split(f.split)
	var err error
	for err == nil && objects.Scan() {
		if err = use(objects.Text()); err == nil {
			f.line += bytes.Count(objects.Bytes(), []byte("\n"))
		}
	}
	switch {
	case err != nil:
	case errors.Is(objects.Err(), bufio.ErrTooLong):
		err = fmt.Errorf("the event is not closed within %d MiB", maxLogged>>20)
	case objects.Err() != nil:
		err = objects.Err()
	case f.inList:
		err = errCutShort
	default:
		return nil
	}
	return fmt.Errorf("%s:%d: %w", l.Name, f.line, err)
}

var errCutShort = errors.New("the log is cut short, or a bracket or quotation is not closed")

type framer struct {
	line   int
	inList bool
}

func (f *framer) split(data []byte, atEnd bool) (advance int, object []byte, err error) {
	for start, c := range data {
		switch {
		case c == '{':
			if length := objectLength(data[start:]); length > 0 {
				return start + length, data[start : start+length], nil
			} else if atEnd {
				return 0, nil, errCutShort
			}
			return start, nil, nil
		case c == '\n':
			f.line++
		case c == '[' && !f.inList, c == ']' && f.inList:
			f.inList = !f.inList
		case c != ' ' && c != '\t' && c != '\r' && c != ',':
			return 0, nil, fmt.Errorf("want an event as a JSON object, not %q", c)
		}
	}
	return len(data), nil, nil
}

// objectLength returns zero if the object does not end in data.
func objectLength(data []byte) int {
	for i, depth := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
