package caddymodule

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/caddyserver/caddy/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/internal/request/limits"
)

// sharedLedger is in shared, because the requests of an old config go on holding memory
// while the new one serves.
type sharedLedger struct{ *limits.Ledger }

type ledgerKey struct{}

func (sharedLedger) Destruct() error { return nil }

// provisionMemory gives the gateway the process's ledger, which keeps its limit until this config starts.
func (a *App) provisionMemory(ctx caddy.Context) error {
	create := func() caddy.Destructor { return sharedLedger{limits.NewLedger(a.Limits.totalMemory())} }
	ledger := a.share(ledgerKey{}, create).(sharedLedger).Ledger
	a.gateway.Limits.TotalMemory = ledger

	options := prometheus.GaugeOpts{Name: "caddy_weft_memory_bytes", Help: "What requests hold of the total_memory limit."}
	return ctx.GetMetricsRegistry().Register(prometheus.NewGaugeFunc(options, func() float64 {
		used, _ := ledger.Usage()
		return float64(used)
	}))
}

func (a *App) applyTotalMemory() { a.gateway.Limits.TotalMemory.SetLimit(a.Limits.totalMemory()) }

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
