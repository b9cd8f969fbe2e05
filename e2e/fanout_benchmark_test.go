package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"
)

// BenchmarkLoops has each client ask for a loop of 20 calls, from a backend that takes 20 ms
// and answers any number at once, or only 32.
func BenchmarkLoops(b *testing.B) {
	for _, capacity := range []int{4096, 32} {
		for _, clients := range []int{1, 20, 200} {
			for _, loop := range []string{"plain", "parallel"} {
				b.Run(fmt.Sprintf("capacity=%d/clients=%d/%s", capacity, clients, loop), func(b *testing.B) {
					benchmarkLoop(b, capacity, clients, loop == "parallel")
				})
			}
		}
	}
}

func benchmarkLoop(b *testing.B, capacity, clients int, isParallel bool) {
	workers := make(chan struct{}, capacity)
	backend := func(w http.ResponseWriter, r *http.Request) {
		workers <- struct{}{}
		time.Sleep(20 * time.Millisecond)
		<-workers
		answersXML("<ok/>")(w, r)
	}
	g := setup{files: files{"loop.wsipl": loopOf("/ok", 20, isParallel)}, pages: pages{"/ok": backend}}.start(b)
	for b.Loop() {
		var all sync.WaitGroup
		for range clients {
			all.Go(func() { g.get("/loop").has(http.StatusOK) })
		}
		all.Wait()
	}
}
