package monitor

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/nats"
)

// maxPage bounds the bytes that are read from one space for one reply.
const maxPage = 8 << 20

// The headers of a page, which a forwarder on another gateway reads too.
const (
	cursorHeader    = "Weft-Cursor"
	truncatedHeader = "Weft-Truncated"
	missedHeader    = "Weft-Missed"
	refusedHeader   = "Weft-Refused"
)

// Page is items, oldest first.
type Page struct {
	Items []Item
	// next is where the following page starts.
	next Cursor
	// truncated means that a limit has left items out.
	truncated bool
	// missed is how many messages left a stream after the cursor, and so cannot be given.
	missed uint64
	// refused are the spaces that are left out, as NATS refuses their streams.
	refused []string
}

// Describe sets the headers that go with the items.
func (p *Page) Describe(header http.Header) {
	header.Set(cursorHeader, p.next.String())
	if p.truncated {
		header.Set(truncatedHeader, "true")
	}
	if p.missed > 0 {
		header.Set(missedHeader, strconv.FormatUint(p.missed, 10))
	}
	if len(p.refused) > 0 {
		header.Set(refusedHeader, strings.Join(p.refused, ", "))
	}
}

// JSON returns the items as an array, one on each line.
func (p *Page) JSON() []byte {
	array := []byte("[")
	for i, item := range p.Items {
		if i > 0 {
			array = append(array, ",\n"...)
		}
		array = append(array, item.Data...)
	}
	return append(array, "]\n"...)
}

// Page returns the items that follow the query's cursor, or the latest if it has none.
// It reads one item more than the limit from each space, to tell whether there are more.
func (m *Monitor) Page(ctx context.Context, q Query) (*Page, error) {
	spaces, err := m.plan().selectSpaces(q.Space)
	if err != nil {
		return nil, err
	}
	p := &Page{next: Cursor{}}
	for _, space := range spaces {
		if err := m.addSpace(ctx, p, q, space); err != nil {
			return nil, unavailable(space, err)
		}
	}
	slices.SortStableFunc(p.Items, func(a, b Item) int { return cmp.Compare(a.Stored, b.Stored) })
	p.applyLimit(q)
	return p, nil
}

// errNotMade means that the default space has never had an event.
var errNotMade = errors.New("the stream has not been needed yet")

// contents does not make the default space's stream only to read it. An account may allow
// few streams or bytes, and the spaces that have rules need those.
func (m *Monitor) contents(ctx context.Context, space, filter string) (nats.Contents, error) {
	stream := m.stream(space)
	if space == defaultSpace && m.plan().spaces[space] == nil {
		exists, err := stream.Exists(ctx)
		if err != nil {
			return nats.Contents{}, err
		}
		if !exists {
			return nats.Contents{}, errNotMade
		}
	}
	return stream.Contents(ctx, filter)
}

// addSpace adds one space's items to a page, and sets its place in the next cursor.
func (m *Monitor) addSpace(ctx context.Context, p *Page, q Query, space string) error {
	contents, err := m.contents(ctx, space, "")
	switch {
	case errors.Is(err, errNotMade) && q.Wait > 0:
		// A long poll needs a stream to wait on.
	case errors.Is(err, errNotMade):
		p.next[space] = q.After.in(space)
		return nil
	case nats.IsUnusable(err) && q.Space == "":
		p.next[space] = q.After.in(space)
		p.refused = append(p.refused, space)
		return nil
	case err != nil:
		return err
	}
	if q.After == nil {
		return p.addLatest(ctx, q, m.stream(space), contents)
	}
	return p.addFollowing(ctx, q, m.stream(space), contents)
}

// applyLimit keeps the latest items, or the first ones after a cursor.
func (p *Page) applyLimit(q Query) {
	extra := len(p.Items) - q.Limit
	if extra <= 0 {
		return
	}
	p.truncated = true
	if q.After == nil {
		p.Items = p.Items[extra:]
		return
	}

	// In a space that loses items, the cursor goes back to the last that is kept, if any is.
	isCut := map[string]bool{}
	for _, item := range p.Items[q.Limit:] {
		isCut[item.space] = true
		p.next[item.space] = q.After.in(item.space)
	}
	p.Items = p.Items[:q.Limit]
	for _, item := range p.Items {
		if isCut[item.space] {
			p.next[item.space] = item.Position
		}
	}
}

// addFollowing adds a space's items after the cursor, and waits for some if the query says so.
func (p *Page) addFollowing(ctx context.Context, q Query, stream *nats.Stream, contents nats.Contents) error {
	end := q.After.in(stream.Space)
	p.missed += missedBetween(end, contents.First)

	var count, size int
	hasRoom := func() bool { return count <= q.Limit && size < maxPage }
	take := func(r nats.Record) bool {
		end = r.Position
		if q.matches(r) {
			p.Items = append(p.Items, Item{space: stream.Space, Record: r})
			count++
			size += len(r.Data)
		}
		// A long poll ends as soon as it has something, and nothing more is stored.
		return hasRoom() && (!r.IsLast || count == 0)
	}

	if err := stream.Read(ctx, nats.Reading{Subjects: q.subjects(), After: end}, take); err != nil {
		return err
	}
	// Past what was not asked for too, or each poll would search that again.
	if hasRoom() && contents.Last.Stored > end.Stored {
		end = contents.Last
	}

	if count == 0 && q.Wait > 0 {
		waiting, cancel := context.WithTimeout(ctx, q.Wait)
		defer cancel()
		err := stream.Read(waiting, nats.Reading{Subjects: q.subjects(), After: end, Wait: true}, take)
		if err != nil && waiting.Err() == nil {
			return err
		}
	}

	p.next[stream.Space] = end
	if size >= maxPage {
		p.truncated = true
	}
	return nil
}

// missedBetween counts the messages after a cursor that the stream has let go. A cursor that
// is only a time has no sequence number to count from.
func missedBetween(cursor, first nats.Position) uint64 {
	if cursor.Sequence == 0 || cursor.Stored >= first.Stored || cursor.Sequence >= first.Sequence {
		return 0
	}
	return first.Sequence - cursor.Sequence - 1
}

// addLatest adds a space's latest items.
func (p *Page) addLatest(ctx context.Context, q Query, stream *nats.Stream, contents nats.Contents) error {
	var items []Item
	size := 0
	first := max(1, contents.First.Sequence)
	back := backwardReader{stream: stream, subjects: q.subjects(), last: contents.Last.Sequence, length: uint64(2 * q.Limit)}

	for back.last >= first && len(items) <= q.Limit && size < maxPage {
		stretch := slidingWindow{maxItems: q.Limit + 1 - len(items), size: size}
		err := back.readStretch(ctx, func(r nats.Record) {
			if q.matches(r) {
				stretch.add(Item{space: stream.Space, Record: r})
			}
		})
		if err != nil {
			return err
		}
		items = append(stretch.items, items...)
		size = stretch.size
	}

	p.Items = append(p.Items, items...)
	p.next[stream.Space] = contents.Last
	if size >= maxPage {
		p.truncated = true
	}
	return nil
}

// slidingWindow keeps the last items that it is given: up to maxItems, and no more than it
// takes to fill a page.
type slidingWindow struct {
	items    []Item
	maxItems int
	// size is the bytes of items, and of what the page held before.
	size int
}

func (w *slidingWindow) add(item Item) {
	w.items = append(w.items, item)
	w.size += len(item.Data)
	for w.canSpareOldest() {
		w.size -= len(w.items[0].Data)
		w.items[0] = Item{} // so that its data can be collected
		w.items = w.items[1:]
	}
}

// canSpareOldest reports whether there are too many items, or the page is full without the oldest.
func (w *slidingWindow) canSpareOldest() bool {
	if len(w.items) > w.maxItems {
		return true
	}
	return len(w.items) > 1 && w.size-len(w.items[0].Data) >= maxPage
}
