package monitor

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/events/event"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/service"
)

// move is stored as a note. It holds only while the config has the URL that it moved from.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Sequence is that of the event, in its stream.
	Sequence uint64 `json:"sequence"`
}

func withoutUser(u *url.URL) string {
	bare := *u
	bare.User = nil
	return bare.String()
}

func (m *Monitor) lastMove(ctx context.Context, space string) (moved move, err error) {
	note, err := m.store.Note(ctx, "address."+space)
	if err == nil && note != nil {
		err = json.Unmarshal(note, &moved)
	}
	return moved, err
}

// address returns where a space on another gateway is now.
func (m *Monitor) address(ctx context.Context, space string) (*url.URL, error) {
	configured := m.Remotes[space]
	moved, err := m.lastMove(ctx, space)
	if err != nil || moved.From != withoutUser(configured) {
		return configured, err
	}
	address, err := url.Parse(moved.To)
	if err == nil && backend.Origin(address) == backend.Origin(configured) {
		address.User = configured.User
	}
	return address, err
}

// assignmentURL is the type of the event that re-points a space.
const assignmentURL = "AS.AssignmentURL"

func (m *Monitor) checkMove(e *event.Event) *service.Fault {
	space, _ := e.Field("space")
	text, _ := e.Field("url")
	switch to, err := url.Parse(text); {
	case m.Remotes[space] == nil:
		return fault.Input("data: space must name one that has a URL under events")
	case err != nil || !backend.IsWeb(to) || to.User != nil:
		return fault.Input("data: url must start with http:// or https://, and hold no password")
	case backend.Origin(to) != backend.Origin(m.Remotes[space]) && !m.Environment.Allow(to):
		return fault.New(http.StatusForbidden, "data: the origin of url is neither the space's own nor under allow")
	}
	return nil
}

// carryOut ignores a repeat, unless the first failed before it took effect.
func (m *Monitor) carryOut(ctx context.Context, e *event.Event, stored nats.Message) error {
	space, _ := e.Field("space")
	to, _ := e.Field("url")
	if last, err := m.lastMove(ctx, space); err != nil || stored.Repeated && stored.Sequence <= last.Sequence {
		return err
	}
	note, _ := json.Marshal(move{withoutUser(m.Remotes[space]), to, stored.Sequence}) // strings and numbers cannot fail
	return m.store.SetNote(ctx, "address."+space, note)
}
