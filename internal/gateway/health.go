package gateway

import (
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/gateway/catalog"
)

// Health is the state of a gateway, as weft.health reports it.
type Health struct {
	// OK is false if an edit was refused or events are failing. Calls are served even then.
	OK          bool             `json:"ok"`
	RefusedEdit *catalog.Refusal `json:"refusedEdit,omitempty"`
	// OpenBreakers are the names of their services.
	OpenBreakers []string `json:"openBreakers"`
	Memory       Usage    `json:"memory"`
	InFlight     Usage    `json:"inFlight"`
	// Events is nil if there are none.
	Events *monitor.Health `json:"events,omitempty"`
}

// Usage is how much of a limit is taken.
type Usage struct {
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"`
}

// Health waits for nothing, so it answers under any load.
func (g *Gateway) Health() Health {
	h := Health{
		RefusedEdit:  g.Catalog.Refusal(),
		OpenBreakers: g.Catalog.Snapshot().OpenBreakers(),
		InFlight:     Usage{Used: g.inFlight.Load(), Limit: int64(g.Limits.InFlight)},
	}
	h.Memory.Used, h.Memory.Limit = g.Limits.TotalMemory.Usage()
	if g.Monitor != nil {
		h.Events = new(g.Monitor.Health())
	}
	h.OK = h.RefusedEdit == nil && (h.Events == nil || h.Events.OK)
	return h
}
