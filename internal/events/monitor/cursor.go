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
)

// Cursor is how far a reader has come in each space. The position under "" stands for
// the spaces that it does not list.
type Cursor map[string]nats.Position

// ParseCursor reads what String wrote, or a time.
func ParseCursor(text string) (Cursor, error) {
	if t, err := event.ParseTime(text); err == nil {
		return Cursor{"": {Stored: t.UnixNano()}}, nil
	}
	c := Cursor{}
	for entry := range strings.SplitSeq(text, "~") {
		parts := append(strings.Split(entry, "."), "", "")
		sequence, sequenceErr := strconv.ParseUint(parts[1], 10, 63)
		stored, storedErr := strconv.ParseUint(parts[2], 10, 63)
		if len(parts) != 5 || sequenceErr != nil || storedErr != nil {
			return nil, errors.New("it is neither a cursor nor an RFC 3339 time")
		}
		c[parts[0]] = nats.Position{Sequence: sequence, Stored: int64(stored)}
	}
	return c, nil
}

// String needs no escaping in a URL.
func (c Cursor) String() string {
	var entries []string
	for _, space := range slices.Sorted(maps.Keys(c)) {
		entries = append(entries, fmt.Sprintf("%s.%d.%d", space, c[space].Sequence, c[space].Stored))
	}
	return strings.Join(entries, "~")
}

func (c Cursor) in(space string) nats.Position {
	if position, listed := c[space]; listed {
		return position
	}
	return c[""]
}
