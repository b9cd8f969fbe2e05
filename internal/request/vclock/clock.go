// Package vclock has the vector clocks by which event rules tell whether one event
// led to another.
//
// A [Clock] counts the known events of each participant. It travels between gateways in
// the Weft-Clock header. Within a gateway, each branch of a request holds its clock in a
// [Carrier].
package vclock

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A clock has to fit in a header that old servers accept.
const (
	maxParticipants = 64
	maxClockText    = 4 << 10
)

var errClockTooLarge = fmt.Errorf("it may have at most %d entries, and take at most %d KiB", maxParticipants, maxClockText>>10)

// Clock is a sparse vector clock, sorted by name. A clock is never changed in place.
type Clock []Count

// Count is how many events of one participant are known.
type Count struct {
	Name   string
	Events uint64
}

func byName(c Count, name string) int { return strings.Compare(c.Name, name) }

// Parse reads "name=count,...".
func Parse(text string) (Clock, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if strings.Count(text, ",") >= maxParticipants {
		return nil, errClockTooLarge
	}
	var c Clock
	for entry := range strings.SplitSeq(text, ",") {
		count, err := parseCount(entry)
		if err != nil {
			return nil, err
		}
		i, repeated := slices.BinarySearchFunc(c, count.Name, byName)
		if repeated {
			return nil, fmt.Errorf("it names %.40q twice", count.Name)
		}
		c = slices.Insert(c, i, count)
	}
	if c.textSize() > maxClockText {
		return nil, errClockTooLarge
	}
	return slices.DeleteFunc(c, func(entry Count) bool { return entry.Events == 0 }), nil
}

func parseCount(entry string) (Count, error) {
	equals := strings.LastIndexByte(entry, '=')
	name, nameErr := url.PathUnescape(strings.TrimSpace(entry[:max(equals, 0)]))
	events, countErr := strconv.ParseUint(strings.TrimSpace(entry[equals+1:]), 10, 63)
	if name == "" || nameErr != nil || countErr != nil {
		return Count{}, fmt.Errorf("%.40q is not name=count", entry)
	}
	// Cloned, because a clock is kept for longer than the header that it came in.
	return Count{Name: strings.Clone(name), Events: events}, nil
}

func (c Clock) String() string {
	var text []byte
	for i, entry := range c {
		if i > 0 {
			text = append(text, ',')
		}
		for _, b := range []byte(entry.Name) {
			if isEscaped(b) {
				text = fmt.Appendf(text, "%%%02X", b)
			} else {
				text = append(text, b)
			}
		}
		text = append(text, '=')
		text = strconv.AppendUint(text, entry.Events, 10)
	}
	return string(text)
}

func isEscaped(b byte) bool { return b <= ' ' || b > '~' || b == ',' || b == '%' }

// textSize is the most that the clock's text can take, whatever its counts become.
func (c Clock) textSize() (size int) {
	for _, entry := range c {
		size += len(entry.Name) + len("=9223372036854775807,")
		for _, b := range []byte(entry.Name) {
			if isEscaped(b) {
				size += 2
			}
		}
	}
	return size
}

// MarshalText writes the clock as it travels.
func (c Clock) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (c *Clock) UnmarshalText(text []byte) (err error) {
	*c, err = Parse(string(text))
	return err
}

// Of returns a participant's count.
func (c Clock) Of(name string) uint64 {
	if i, found := slices.BinarySearchFunc(c, name, byName); found {
		return c[i].Events
	}
	return 0
}

// Merge returns the greater count for each participant. Where that would be too large to
// travel, participants that news does not mention are forgotten first.
func (c Clock) Merge(news Clock) Clock {
	if len(c) == 0 {
		return news
	}
	return c.merge(news, "")
}

// Tick returns the clock of a participant's next event, where c is that of its last one
// and received is what it has learnt since. Its own count comes from c alone.
func (c Clock) Tick(own string, received Clock) Clock {
	next := slices.Clone(received)
	i, found := slices.BinarySearchFunc(next, own, byName)
	if !found {
		next = slices.Insert(next, i, Count{Name: own})
	}
	next[i].Events = min(c.Of(own)+1, math.MaxInt64)
	return c.merge(next, own)
}

func (c Clock) merge(news Clock, own string) Clock {
	if len(news) == 0 {
		return c
	}
	merged := append(make(Clock, 0, len(c)+len(news)), c...)
	for _, entry := range news {
		if i, found := slices.BinarySearchFunc(merged, entry.Name, byName); found {
			merged[i].Events = max(merged[i].Events, entry.Events)
		} else {
			merged = slices.Insert(merged, i, entry)
		}
	}
	merged = merged.trim(func(name string) bool { return name == own || news.Of(name) > 0 })
	return merged.trim(func(name string) bool { return name == own })
}

// trim drops entries, other than those to keep, until the clock can travel. It overwrites c.
func (c Clock) trim(keep func(name string) bool) Clock {
	entries := len(c)
	size := c.textSize()
	return slices.DeleteFunc(c, func(entry Count) bool {
		fits := entries <= maxParticipants && size <= maxClockText
		if fits || keep(entry.Name) {
			return false
		}
		entries--
		size -= Clock{entry}.textSize()
		return true
	})
}
