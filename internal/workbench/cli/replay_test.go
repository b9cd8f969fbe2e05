package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

const logged = 1_000_000

// orders writes a log in which each order is paid so many orders later.
func orders(b *testing.B, open int) Replay {
	r := Replay{Rules: filepath.Join(b.TempDir(), "shop.rules"), Log: filepath.Join(b.TempDir(), "log.jsonl")}
	file, err := os.Create(r.Log)
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	written := 0
	write := func(kind string, step, id int) {
		written++
		fmt.Fprintf(out, `{"specversion":"1.0","id":"e%d","source":"shop","type":%q,"time":%q,"data":{"id":"order-%d","total":42.50,"customer":"c%d"}}`+"\n",
			written, kind, time.Date(2026, 1, 1, 0, 0, 0, step*1e6, time.UTC).Format(time.RFC3339Nano), id, id%1000)
	}
	for step := 0; written < logged; step++ {
		write("Q.order", step, step)
		if step >= open {
			write("Q.pay", step, step-open)
		}
	}
	rules := fmt.Appendf(nil, "rule Paid: when Q.order(id) expect Q.pay(id) within %dms", open+1)
	if err := cmp.Or(out.Flush(), file.Close(), os.WriteFile(r.Rules, rules, 0o644)); err != nil {
		b.Fatal(err)
	}
	return r
}

func BenchmarkReplay(b *testing.B) {
	for _, open := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(open, "keys"), func(b *testing.B) {
			r := orders(b, open)
			for b.Loop() {
				if err := r.Run(io.Discard, io.Discard); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(logged*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

// heapSampler notes the live heap at every so many writes of verdicts.
type heapSampler struct {
	writes int
	heaps  []uint64
}

func (s *heapSampler) Write(verdicts []byte) (int, error) {
	s.writes++
	if s.writes%200 == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		s.heaps = append(s.heaps, stats.HeapAlloc>>10)
	}
	return len(verdicts), nil
}

func BenchmarkReplayMemory(b *testing.B) {
	r := orders(b, 10_000)
	for b.Loop() {
		var s heapSampler
		if err := r.Run(&s, io.Discard); err != nil {
			b.Fatal(err)
		}
		b.Log("KiB live, from the log's start to its end:", s.heaps)
	}
}
