package caddymodule

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/caddyserver/caddy/v2"

	"github.com/weft/weft/internal/request/limits"
)

// sharedLedger is in shared, because the requests of an old config go on holding memory
// while the new one serves.
type sharedLedger struct{ *limits.Ledger }

type ledgerKey struct{}

func (sharedLedger) Destruct() error { return nil }

// ledger returns the process's. An existing one keeps its limit until this config starts.
func (a *App) ledger() *limits.Ledger {
	create := func() caddy.Destructor { return sharedLedger{limits.NewLedger(a.Limits.totalMemory())} }
	return a.share(ledgerKey{}, create).(sharedLedger).Ledger
}

func (l Limits) totalMemory() int64 {
	if l.TotalMemory != 0 {
		return l.TotalMemory
	}
	return leastOf(goMemoryLimit, memlimit.FromCgroup, memlimit.FromSystem) / 2
}

// leastOf returns the lowest of the limits that are known, or else a very high one.
func leastOf(providers ...memlimit.Provider) int64 {
	var least uint64 = math.MaxInt64 / 2
	for _, provider := range providers {
		if limit, err := provider(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	return int64(least)
}

// goMemoryLimit returns the operator's, and not the one that Caddy derives from the others.
func goMemoryLimit() (uint64, error) {
	if os.Getenv("GOMEMLIMIT") == "" {
		return 0, memlimit.ErrNoLimit
	}
	return uint64(debug.SetMemoryLimit(-1)), nil
}
