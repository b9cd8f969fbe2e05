package rules

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/weft/weft/internal/event"
)

// orders writes a log in which each order is paid so many orders later, but for one in a hundred.
func orders(b *testing.B, events, open int) (*Space, event.Log) {
	file, err := os.Create(filepath.Join(b.TempDir(), "log.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { file.Close() })
	out, written := bufio.NewWriter(file), 0
	write := func(kind string, step, id int) {
		written++
		fmt.Fprintf(out, `{"specversion":"1.0","id":"e%d","source":"shop","type":%q,"time":%q,"data":{"id":"order-%d","total":42.50,"customer":"c%d"}}`+"\n",
			written, kind, second(0).Add(time.Duration(step)*time.Millisecond).Format(time.RFC3339Nano), id, id%1000)
	}
	for step := 0; written < events; step++ {
		if write("Q.order", step, step); step >= open && step%100 != 0 {
			write("Q.pay", step, step-open)
		}
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return mustParse(b, fmt.Sprintf("rule Paid: when Q.order(id) expect Q.pay(id) within %dms", open+1)), event.Log{Name: "log", Data: file}
}

// printer does what the command does with a verdict, and notes the live heap at some of them.
type printer struct {
	line         []byte
	every, count int
	heaps        []float64
}

func (*printer) Action(*Action) error { return nil }

func (p *printer) Verdict(v *Verdict) error {
	if p.count++; p.every > 0 && p.count%p.every == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		p.heaps = append(p.heaps, float64(stats.HeapAlloc)/(1<<20))
	}
	p.line = v.AppendJSON(p.line[:0])
	return nil
}

const logged = 1_000_000

func BenchmarkReplay(b *testing.B) {
	for _, open := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(open, "keys"), func(b *testing.B) {
			space, log := orders(b, logged, open)
			for b.Loop() {
				if _, err := Replay(space, Options{}, log, &printer{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(logged*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

func BenchmarkMemory(b *testing.B) {
	space, log := orders(b, logged, 10_000)
	for b.Loop() {
		p := &printer{every: logged / 10}
		if _, err := Replay(space, Options{}, log, p); err != nil {
			b.Fatal(err)
		}
		for i, heap := range p.heaps {
			b.ReportMetric(heap, fmt.Sprintf("MiB@%d%%", 20*(i+1)))
		}
	}
}
