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

// Clock is a sparse vector clock, sorted by name. It is never changed.
type Clock []Count

// Count is how many events of one participant are known.
type Count struct {
	Name   string
	Events uint64
}

func byName(c Count, name string) int { return strings.Compare(c.Name, name) }

// Parse reads "name=count,...".
func Parse(text string) (c Clock, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if strings.Count(text, ",") >= maxParticipants {
		return nil, errClockTooLarge
	}
	for entry := range strings.SplitSeq(text, ",") {
		at := strings.LastIndexByte(entry, '=')
		name, nameErr := url.PathUnescape(strings.TrimSpace(entry[:max(at, 0)]))
		events, countErr := strconv.ParseUint(strings.TrimSpace(entry[at+1:]), 10, 63)
		if name == "" || nameErr != nil || countErr != nil {
			return nil, fmt.Errorf("%.40q is not name=count", entry)
		}
		i, repeated := slices.BinarySearchFunc(c, name, byName)
		if repeated {
			return nil, fmt.Errorf("it names %.40q twice", name)
		}
		c = slices.Insert(c, i, Count{strings.Clone(name), events})
	}
	if c.textSize() > maxClockText {
		return nil, errClockTooLarge
	}
	return slices.DeleteFunc(c, func(entry Count) bool { return entry.Events == 0 }), nil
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
		text = strconv.AppendUint(append(text, '='), entry.Events, 10)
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

// Merge returns the supremum. Where that would be too large to travel, participants
// that news does not mention are forgotten first.
func (c Clock) Merge(news Clock) Clock {
	if len(c) == 0 {
		return news
	}
	return c.merge(news, "")
}

// Tick returns the clock of a participant's next event, given the clock of its last
// and what it has heard since. Nobody knows its count better than itself.
func (c Clock) Tick(own string, heard Clock) Clock {
	next := slices.Clone(heard)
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
	entries, size := len(merged), merged.textSize()
	for _, spareNews := range []bool{true, false} {
		merged = slices.DeleteFunc(merged, func(entry Count) bool {
			if entries <= maxParticipants && size <= maxClockText || entry.Name == own || spareNews && news.Of(entry.Name) > 0 {
				return false
			}
			entries, size = entries-1, size-Clock{entry}.textSize()
			return true
		})
	}
	return merged
}
