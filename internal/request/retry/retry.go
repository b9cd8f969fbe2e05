// Package retry waits, and tries a call again.
package retry

import (
	"context"
	"time"

	"github.com/weft/weft/internal/request/fault"
)

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return fault.Ended(ctx)
	}
}
