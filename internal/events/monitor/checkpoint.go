package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/nats"
)

// betweenSaves is the shortest time between two routine checkpoints.
const betweenSaves = 2 * time.Second

// checkpoint is an evaluator's state after it has read up to a position.
type checkpoint struct {
	Format   int           `json:"format"`
	Position nats.Position `json:"position"`
	State    *rules.State  `json:"state"`
	// A checkpoint of version 1 has none of the rest.
	Version int       `json:"version,omitempty"`
	Reached time.Time `json:"reached,omitzero"`
	Roster  roster    `json:"roster,omitzero"`
}

// resume makes the evaluator, from the space's checkpoint if it has one.
func (e *evaluation) resume(ctx context.Context) error {
	saved, err := e.load(ctx)
	if errors.Is(err, nats.ErrDamaged) {
		e.Log.Error("the checkpoint is damaged, so the state is worked out again from the events that are retained",
			"space", e.stream.Space)
		saved = checkpoint{State: new(rules.State)}
	} else if err != nil {
		return err
	}

	e.position = saved.Position
	e.reached = saved.Reached
	e.roster = saved.Roster
	// The marks with which the gateways joined lie before the position, and an earlier Weft took no note of them.
	if saved.Position.Sequence > 0 && saved.Version < 2 && !e.node.broker.IsEmbedded() {
		e.callRoll(time.Now())
	}
	if err := e.loadStoredIDs(ctx, saved.Position); err != nil {
		return err
	}
	return e.restart(e.currentRules(), saved.State)
}

// load returns the space's checkpoint, or an empty one at the start of the stream.
func (e *evaluation) load(ctx context.Context) (checkpoint, error) {
	data, err := e.store.Checkpoint(ctx, e.stream.Space)
	if err != nil {
		return checkpoint{}, err
	}
	if data == nil {
		return checkpoint{State: new(rules.State)}, nil
	}

	var saved checkpoint
	err = json.Unmarshal(data, &saved)
	// The format is tested first, since a newer one may well fail to decode, and is not damage.
	if saved.Format > nats.Format {
		return checkpoint{}, fmt.Errorf("the checkpoint has the format %d: %w", saved.Format, nats.ErrNewerFormat)
	}
	if err != nil || saved.State == nil || !saved.Roster.isWhole() {
		return checkpoint{}, nats.ErrDamaged
	}
	return saved, nil
}

// save writes a checkpoint. The caller must flush first, or a crash would lose what has been
// found up to here. A failure to save only leaves more to read again.
func (e *evaluation) save() {
	began := time.Now()
	data, err := json.Marshal(checkpoint{
		Format:   nats.Format,
		Position: e.position,
		State:    e.evaluator.State(),
		Version:  nats.Version,
		Reached:  e.reached.UTC(),
		Roster:   e.roster,
	})
	if err == nil {
		err = e.store.SaveCheckpoint(e.ctx, e.stream.Space, data)
	}
	e.node.stats.note(task{e.stream.Space, "saving the checkpoint"}, err)
	if err == nil {
		e.saved = e.position
	}
	// However large the state, saving takes a twentieth of the time at most.
	e.nextSave = time.Now().Add(max(betweenSaves, 19*time.Since(began)))
}
