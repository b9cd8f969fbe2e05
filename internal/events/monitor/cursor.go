package monitor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
)

// Cursor is how far a reader has come in each space. The position under "" stands for
// the spaces that it does not list.
type Cursor map[string]nats.Position

var errNotACursor = errors.New("it is neither a cursor nor an RFC 3339 time")

// parseCursor reads what String wrote, or a time.
func parseCursor(text string) (Cursor, error) {
	if t, err := event.ParseTime(text); err == nil {
		return Cursor{"": {Stored: t.UnixNano()}}, nil
	}
	c := Cursor{}
	for entry := range strings.SplitSeq(text, "~") {
		parts := strings.Split(entry, ".")
		if len(parts) != 3 {
			return nil, errNotACursor
		}
		sequence, sequenceErr := strconv.ParseUint(parts[1], 10, 63)
		stored, storedErr := strconv.ParseUint(parts[2], 10, 63)
		if sequenceErr != nil || storedErr != nil {
			return nil, errNotACursor
		}
		c[parts[0]] = nats.Position{Sequence: sequence, Stored: int64(stored)}
	}
	return c, nil
}

// ParseAfter reads the cursor that a client has put into a URL. It returns nil for "".
func ParseAfter(text string) (Cursor, error) {
	if text == "" {
		return nil, nil
	}
	// A + in a time's zone becomes a space when it is typed into a URL.
	cursor, err := parseCursor(strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		return nil, fault.Input("after: %v", err)
	}
	return cursor, nil
}

// String writes SPACE.SEQUENCE.STORED for each space, with ~ between. That needs no escaping in a URL.
func (c Cursor) String() string {
	var entries []string
	for _, space := range slices.Sorted(maps.Keys(c)) {
		entries = append(entries, fmt.Sprintf("%s.%d.%d", space, c[space].Sequence, c[space].Stored))
	}
	return strings.Join(entries, "~")
}

// in returns the position in one space.
func (c Cursor) in(space string) nats.Position {
	if position, listed := c[space]; listed {
		return position
	}
	return c[""]
}
