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

// assignmentURL is the type of the event that re-points a space.
const assignmentURL = "AS.AssignmentURL"

// move is a remote space's change of address, stored as a note. It holds only while the
// config has the URL that it moved from.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Sequence is that of the event, in its stream.
	Sequence uint64 `json:"sequence"`
}

func moveKey(space string) string { return "address." + space }

// withoutUser keeps a password out of the store.
func withoutUser(u *url.URL) string {
	bare := *u
	bare.User = nil
	return bare.String()
}

// address returns where a space on another gateway is now.
func (m *Monitor) address(ctx context.Context, space string) (*url.URL, error) {
	configured := m.Remotes[space]
	moved, err := readNote[move](ctx, m.store, moveKey(space))
	if err != nil {
		return nil, err
	}
	if moved.From != withoutUser(configured) {
		return configured, nil
	}

	address, err := url.Parse(moved.To)
	if err != nil {
		return nil, err
	}
	// The password is never sent to another origin.
	if backend.Origin(address) == backend.Origin(configured) {
		address.User = configured.User
	}
	return address, nil
}

// checkMove refuses an event that would point a space at an address it may not have.
func (m *Monitor) checkMove(e *event.Event) *service.Fault {
	space, _ := e.Field("space")
	configured := m.Remotes[space]
	if configured == nil {
		return fault.Input("data: space must name one that has a URL under events")
	}

	text, _ := e.Field("url")
	to, err := url.Parse(text)
	if err != nil || !backend.IsWeb(to) || to.User != nil {
		return fault.Input("data: url must start with http:// or https://, and hold no password")
	}
	if backend.Origin(to) != backend.Origin(configured) && !m.Environment.Allow(to) {
		return fault.New(http.StatusForbidden, "data: the origin of url is neither the space's own nor under allow")
	}
	return nil
}

// applyMove re-points a space, once the event that asks for it is stored. It ignores a
// repeat, unless the first failed before it took effect.
func (m *Monitor) applyMove(ctx context.Context, e *event.Event, stored nats.Message) error {
	space, _ := e.Field("space")
	last, err := readNote[move](ctx, m.store, moveKey(space))
	if err != nil {
		return err
	}
	if stored.Repeated && stored.Sequence <= last.Sequence {
		return nil
	}

	to, _ := e.Field("url")
	next := move{From: withoutUser(m.Remotes[space]), To: to, Sequence: stored.Sequence}
	note, _ := json.Marshal(next) // strings and numbers cannot fail
	return m.store.SetNote(ctx, moveKey(space), note)
}
