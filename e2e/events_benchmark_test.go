package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"
)

// BenchmarkWatching asks two gateways in turn, a block of requests at a time. The backend
// answers at once, so that nothing hides the cost.
func BenchmarkWatching(b *testing.B) {
	s := setup{
		files: files{
			"order.wsipl": oneTask(getCall("/stock"), `<w:input name="id"/>`),
			"s.rules":     "rule Answered: when Q.order(id) expect R.order(id, count) within 1s",
		},
		pages:  pages{"/stock": answersXML("<count>3</count>")},
		routes: "weft /order order\nrespond /events 200",
	}
	plain := s.folder(b)
	s.options, s.routes = fmt.Sprintf("events {\nstore %q\n}", b.TempDir()), "weft /order order\nweft /events weft.events"
	watched := s.folder(b)
	plain.run()
	watched.run()
	const block = 10_000
	took, id := map[*gateway][]time.Duration{}, 0
	for b.Loop() {
		for _, g := range []*gateway{plain, watched} {
			for range block {
				id++
				began := time.Now()
				g.get(fmt.Sprint("/order?id=", id)).has(http.StatusOK)
				took[g] = append(took[g], time.Since(began))
			}
		}
		// The monitor's work must not spill into the other's block.
		watched.awaitText("/events?verdicts&limit=1", fmt.Sprintf(`"id":"%d"`, id))
	}
	watched.get("/events?space=s").has(http.StatusOK, `"dropped":0`)
	median := func(g *gateway) float64 { return float64(slices.Sorted(slices.Values(took[g]))[len(took[g])/2]) / 1e3 }
	b.ReportMetric(median(plain), "µs-plain")
	b.ReportMetric(median(watched), "µs-watched")
	b.ReportMetric(100*(median(watched)/median(plain)-1), "%-added")
}
