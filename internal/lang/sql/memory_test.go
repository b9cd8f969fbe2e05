package sql

import (
	"fmt"
	"testing"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
)

func TestSQLitesOwnMemoryCountsTowardsTheTotal(t *testing.T) {
	const sort = "with recursive n(i) as (select 1 union all select i + 1 from n where i < %d) " +
		"select count(*) as n from (select distinct printf('%%01000d', i) from n)"
	ledger := limits.NewLedger(16 << 20)
	for rows, want := range map[int]string{100: `{"n":100}`, 20_000: "503 the gateway is at its total_memory limit of 16 MiB"} {
		ctx, cancel := request.State{}.Begin(t.Context(), limits.Limits{TotalMemory: ledger})
		if got := shop().query(ctx, fmt.Sprintf(sort, rows)); got != want {
			t.Errorf("%d rows: %s", rows, got)
		}
		cancel()
		if used, _ := ledger.Usage(); used != 0 {
			t.Errorf("%d bytes were not given back", used)
		}
	}
}
