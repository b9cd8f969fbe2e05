package monitor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/source/spelling"
)

// Query picks stored events and verdicts. What is empty does not narrow it.
type Query struct {
	Space            string
	Events, Verdicts bool
	// Types picks among a space's own events, and leaves out those that were forwarded to it.
	Types   Patterns
	Outcome rules.Outcome
	Rule    string
	// After is nil for the latest.
	After Cursor
	Limit int
	// Wait is how long to wait if nothing comes after the cursor yet. It needs Space.
	Wait time.Duration
}

// Item is a stored event or verdict.
type Item struct {
	space string
	nats.Record
}

// IsVerdict reports whether the item's JSON is a verdict, and not a CloudEvent.
func (i Item) IsVerdict() bool { return strings.HasPrefix(i.Subject, verdictSubjects) }

// maxPage bounds the bytes that are read from one space for one reply.
const maxPage = 8 << 20

func (p *Plan) choose(space string) ([]string, error) {
	names := p.names()
	if space == "" {
		return names, nil
	} else if !slices.Contains(names, space) {
		return nil, fault.New(http.StatusNotFound, "there is no space %.80q here%s", space, spelling.Hint(space, slices.Values(names)))
	}
	return []string{space}, nil
}

// subjects lets NATS do most of the picking, and admits does the rest.
func (q Query) subjects() (all []string) {
	if q.Verdicts {
		all = append(all, verdictSubjects+cmp.Or(string(q.Outcome), "*")+"."+cmp.Or(token(q.Rule), "*"))
	}
	switch {
	case !q.Events:
	case len(q.Types) > 0 && !strings.ContainsAny(strings.Join(q.Types, ""), `*?[\`):
		for _, kind := range slices.Compact(slices.Sorted(slices.Values(q.Types))) {
			all = append(all, eventSubjects+token(kind))
		}
	case len(q.Types) == 0 && q.Space != "":
		all = append(all, eventSubjects+"*", forwardedSubjects+"*")
	default:
		all = append(all, eventSubjects+"*")
	}
	return all
}

func (q Query) admits(r nats.Record) bool {
	return len(q.Types) == 0 || !strings.HasPrefix(r.Subject, eventSubjects) || q.Types.match(lastToken(r.Subject))
}

// Page is items, oldest first.
type Page struct {
	Items []Item
	next  Cursor
	// truncated means that a limit has left items out.
	truncated bool
	// missed is how many messages left a stream after the cursor, and so cannot be given.
	missed uint64
}

const (
	cursorHeader    = "Weft-Cursor"
	truncatedHeader = "Weft-Truncated"
	missedHeader    = "Weft-Missed"
)

// Describe sets the headers that go with the items.
func (p *Page) Describe(header http.Header) {
	if header.Set(cursorHeader, p.next.String()); p.truncated {
		header.Set(truncatedHeader, "true")
	}
	if p.missed > 0 {
		header.Set(missedHeader, strconv.FormatUint(p.missed, 10))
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

// ParseAfter reads the cursor that a client has put into a URL. It returns nil for "".
func ParseAfter(text string) (Cursor, error) {
	if text == "" {
		return nil, nil
	}
	// A + in a time's zone becomes a space when it is typed into a URL.
	cursor, err := ParseCursor(strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		return nil, fault.Input("after: %v", err)
	}
	return cursor, nil
}

// Page reads one item more than the limit from each space, to tell whether there are more.
func (m *Monitor) Page(ctx context.Context, q Query) (*Page, error) {
	spaces, err := m.plan().choose(q.Space)
	if err != nil {
		return nil, err
	}
	p := &Page{next: Cursor{}}
	read := p.addFollowing
	if q.After == nil {
		read = p.addLatest
	}
	for _, space := range spaces {
		contents, err := m.stream(space).Contents(ctx, "")
		if p.next[space] = contents.Last; err == nil {
			err = read(ctx, q, m.stream(space), contents)
		}
		if err != nil {
			return nil, unavailable(err)
		}
	}
	slices.SortStableFunc(p.Items, func(a, b Item) int { return cmp.Compare(a.Stored, b.Stored) })
	extra := len(p.Items) - q.Limit
	if p.truncated = p.truncated || extra > 0; extra <= 0 || q.After == nil {
		p.Items = p.Items[max(0, extra):]
		return p, nil
	}
	cut := map[string]bool{}
	for _, left := range p.Items[q.Limit:] {
		p.next[left.space], cut[left.space] = q.After.in(left.space), true
	}
	p.Items = p.Items[:q.Limit]
	for _, item := range p.Items {
		if cut[item.space] {
			p.next[item.space] = item.Position
		}
	}
	return p, nil
}

func (p *Page) addFollowing(ctx context.Context, q Query, stream *nats.Stream, contents nats.Contents) error {
	end, count, size := q.After.in(stream.Space), 0, 0
	if end.Sequence > 0 && end.Stored < contents.First.Stored && end.Sequence < contents.First.Sequence {
		p.missed += contents.First.Sequence - end.Sequence - 1
	}
	take := func(r nats.Record) bool {
		if end = r.Position; q.admits(r) {
			p.Items, count, size = append(p.Items, Item{stream.Space, r}), count+1, size+len(r.Data)
		}
		return count <= q.Limit && size < maxPage && (!r.IsLast || count == 0)
	}
	err := stream.Read(ctx, nats.Reading{Subjects: q.subjects(), After: end}, take)
	// Past what was not asked for too, or each poll would search that again.
	if count <= q.Limit && size < maxPage && contents.Last.Stored > end.Stored {
		end = contents.Last
	}
	if err == nil && count == 0 && q.Wait > 0 {
		waiting, cancel := context.WithTimeout(ctx, q.Wait)
		defer cancel()
		if err = stream.Read(waiting, nats.Reading{Subjects: q.subjects(), After: end, Wait: true}, take); waiting.Err() != nil {
			err = nil
		}
	}
	p.next[stream.Space], p.truncated = end, p.truncated || size >= maxPage
	return err
}

// addLatest reads ever longer stretches back from the end, as a stream can only be read forwards.
func (p *Page) addLatest(ctx context.Context, q Query, stream *nats.Stream, contents nats.Contents) (err error) {
	var items []Item
	size := 0
	for to, span := contents.Last.Sequence, uint64(2*q.Limit); err == nil && to >= max(1, contents.First.Sequence) && len(items) <= q.Limit && size < maxPage; span *= 4 {
		var stretch []Item
		room, after := q.Limit+1-len(items), to-min(to, span)
		err = stream.Read(ctx, nats.Reading{Subjects: q.subjects(), After: nats.Position{Sequence: after}}, func(r nats.Record) bool {
			if r.Sequence <= to && q.admits(r) {
				stretch, size = append(stretch, Item{stream.Space, r}), size+len(r.Data)
			}
			for len(stretch) > room || len(stretch) > 1 && size-len(stretch[0].Data) >= maxPage {
				size, stretch[0] = size-len(stretch[0].Data), Item{}
				stretch = stretch[1:]
			}
			return r.Sequence < to
		})
		items, to = append(stretch, items...), after
	}
	p.Items, p.truncated = append(p.Items, items...), p.truncated || size >= maxPage
	return err
}
