package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/metrics"
	"strings"
	"sync"
	"time"
)

// soakMemory is the soak's total_memory. One burden asks for about three times as much.
const soakMemory = 256 << 20

// stalledSize is what a reply that stalls has announced.
const stalledSize = 24 << 20

var soakStock = "<r>" + stockOf(6) + "</r>"

// burdenFiles are the services that a burden calls. They use the same origin as the other kinds.
func burdenFiles() files {
	all := files{
		"passed.wsipl":  oneTask(getCall("/stock")),
		"counted.wsipl": oneTask(getCall("/stock") + countsRows),
		"stalled.wsipl": oneTask(getCall("/stalled")),
		"hung.wsipl":    loopOf(fmt.Sprint("/xml?n=", hangsAt), 40, true),
	}
	for name, content := range all {
		all[name] = strings.ReplaceAll(content, "backend.test", "alias.test")
	}
	return all
}

// burden sends large messages, hung loops and requests whose replies are never read, all at once.
func (s *soak) burden() {
	var clients sync.WaitGroup
	for range 2 {
		hangUp := s.neverRead("/passed")
		defer hangUp()
		clients.Go(func() { s.get("/hung").has(http.StatusGatewayTimeout, "timeout of 3s") })
	}
	for range 8 {
		clients.Go(func() { s.askLarge("/passed", soakStock) })
		clients.Go(func() { s.askLarge("/counted", fmt.Sprint("<n>", strings.Count(soakStock, "<qty>"), "</n>")) })
	}
	clients.Wait()
}

// crowd asks for more large replies than fit, and each stalls. So the limit is reached even
// on a machine that is too slow to read so much within the timeout.
func (s *soak) crowd() {
	var clients sync.WaitGroup
	for range soakMemory/stalledSize + 4 {
		clients.Go(func() { s.askLarge("/stalled", "no reply") })
	}
	clients.Wait()
}

// stallLargeReply sends enough of a reply that its announced size is believed, and no more.
func stallLargeReply(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/xml")
	w.Header().Set("Content-Length", fmt.Sprint(stalledSize))
	fmt.Fprint(w, soakStock[:256<<10])
	<-r.Context().Done()
}

func (s *soak) askLarge(path, want string) {
	r := s.get(path)
	isRefused := r.status == http.StatusServiceUnavailable && strings.Contains(r.body, "total_memory limit") && r.header.Get("Retry-After") != ""
	// A busy machine may not get through a large message in time, and the backend may just have restarted.
	hasFailed := (r.status == http.StatusGatewayTimeout || r.status == http.StatusBadGateway) && strings.Contains(r.body, "<service>")
	if isRight := r.status == http.StatusOK && r.body == "<result>"+want+"</result>"; !isRight && !isRefused && !hasFailed {
		s.t.Errorf("%s: %d, %d bytes, %.300s", path, r.status, len(r.body), r.body)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.large[r.status]++
}

// memoryPeaks are the most that the gateway has counted, and the most that the heap has held.
type memoryPeaks struct{ counted, heap int64 }

// watchMemory takes samples until the function that it returns is called.
func (s *soak) watchMemory() (stop func() memoryPeaks) {
	var peaks memoryPeaks
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for ticks := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
			}
			var h health
			_ = json.Unmarshal([]byte(s.get("/health").body), &h) // a reload may lose a sample
			metrics.Read(heap)
			peaks.counted = max(peaks.counted, h.Memory.Used)
			peaks.heap = max(peaks.heap, int64(heap[0].Value.Uint64()))
		}
	})
	return func() memoryPeaks {
		close(stopped)
		watching.Wait()
		return peaks
	}
}

// checkBurdens is called when the load has ended. The idle heap is in bytes.
func (s *soak) checkBurdens(peaks memoryPeaks, idleHeap int64) {
	s.t.Logf("large requests by status %v; at most %d MiB counted, and %d MiB of heap", s.large, peaks.counted>>20, peaks.heap>>20)
	if peaks.counted > soakMemory || peaks.counted < soakMemory/2 || peaks.heap > 2*soakMemory+idleHeap {
		s.t.Error("the memory has not kept to total_memory, or has not come near it")
	}
	if s.large[http.StatusOK] == 0 || s.large[http.StatusServiceUnavailable] == 0 {
		s.t.Error("large requests must be both served and refused")
	}
	if !strings.Contains(s.log(), "send_timeout") {
		s.t.Error("no client was given up on")
	}
	s.awaitIdle()
}
