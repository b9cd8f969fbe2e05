package usertest

import (
	"context"
	"errors"
	"io"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/recorder"
)

// RunLive is Run for the cases that are marked live, against the real backends. It calls
// nothing if any of them is for a service that is not safe.
func RunLive(ctx context.Context, out io.Writer, g *gateway.Gateway, files []*File) error {
	var live []*File
	var refusals []error
	for _, f := range files {
		chosen := *f
		chosen.Cases = nil
		for _, c := range f.Cases {
			if !c.Live {
				continue
			}
			if !g.Catalog.Snapshot().Lookup(c.Service).Signature().Safe {
				const format = "%s is not safe, so --live does not call it; if it changes nothing, say so with safe in the Caddyfile"
				refusals = append(refusals, f.place(c.Name).Errorf(format, c.Service))
			}
			withoutReplies := *c
			withoutReplies.Backends = nil
			chosen.Cases = append(chosen.Cases, &withoutReplies)
		}
		if len(chosen.Cases) > 0 {
			live = append(live, &chosen)
		}
	}
	if len(refusals) > 0 {
		return errors.Join(refusals...)
	}
	if len(live) == 0 {
		return errors.New("no case has live: true")
	}
	return runAll(ctx, out, g, live, playLive)
}

func playLive(ctx context.Context, g *gateway.Gateway, c *Case, recording *recorder.Recorder) (playback, error) {
	outcome, err := c.call(ctx, g, recording)
	return playback{Outcome: outcome, backends: new(backends)}, err
}
