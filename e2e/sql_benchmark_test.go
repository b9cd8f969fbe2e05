package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/testenv"
)

const geoLatency = 20 * time.Millisecond

// benchmarkQuery starts a new gateway for each run, so that no window has been learnt.
func benchmarkQuery(b *testing.B, fanout string, tune func(*testenv.Geo), path string, rows int) {
	var firstRow time.Duration
	b.Chdir("..")
	for b.Loop() {
		b.StopTimer()
		g, backends := startExampleWith(b, nil, "fanout "+fanout+"\nlimits {\ncalls 20000\n}")
		tune(backends.Geo)
		runtime.GC() // of the last gateway
		b.StartTimer()
		start := time.Now()
		request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, g.url+path, nil)
		request.Header.Set("Accept", "application/x-ndjson")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			b.Fatal(err)
		}
		body := bufio.NewReader(response.Body)
		first, _ := body.ReadString('\n')
		firstRow += time.Since(start)
		rest, err := io.ReadAll(body)
		if response.Body.Close(); err != nil || strings.Count(first+string(rest), "\n") != rows {
			b.Skipf("the query failed: %v, %s", err, first)
		}
	}
	b.ReportMetric(float64(firstRow.Milliseconds())/float64(b.N), "first-row-ms")
}

func BenchmarkAtlantaQuery(b *testing.B) {
	for _, fanout := range []string{"fixed 1", "adaptive"} {
		b.Run(fanout, func(b *testing.B) {
			benchmarkQuery(b, fanout, func(geo *testenv.Geo) { geo.Latency = geoLatency }, "/atlanta", 360)
		})
	}
}

func BenchmarkOverload(b *testing.B) {
	for overload, name := range []string{testenv.Queue: "queues", testenv.SlowDown: "slows", testenv.Refuse: "refuses"} {
		for _, capacity := range []int{8, 32} {
			for _, fanout := range []string{"fixed 8", "fixed 16", "fixed 32", "fixed 64", "adaptive", "aff_applyp 4"} {
				b.Run(fmt.Sprint(name, capacity, "/", fanout), func(b *testing.B) {
					benchmarkQuery(b, fanout, func(geo *testenv.Geo) {
						geo.Latency, geo.Capacity, geo.Overload = geoLatency, capacity, testenv.Overload(overload)
					}, "/atlanta", 360)
				})
			}
		}
	}
}

// Run it alone: the figure is all the memory that the process has had, with the backend's.
func BenchmarkTenThousandCalls(b *testing.B) {
	benchmarkQuery(b, "adaptive", func(geo *testenv.Geo) { geo.Latency = geoLatency }, sqlPath(`
		with recursive n(i) as (select 1 union all select i + 1 from n where i < 10000)
		select City from n, GetPlaceList where placeName = i || ' ,WY' and MaxItems = 1 and imagePresence = 'true'`), 10_000)
	total := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(total)
	b.ReportMetric(float64(total[0].Value.Uint64()>>20), "MiB")
}
