package limits

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// collector keeps the heap near the total_memory limit. Left alone, Go lets garbage
// reach the size of the live heap and more, and the process would pass twice the limit.
type collector struct {
	// drawn is what requests have drawn since the heap was last looked at.
	drawn atomic.Int64
	mu    sync.Mutex
}

// largeAccount is the size from which a request may be made to wait for a collection.
const largeAccount = 256 << 10

// looksPerLimit is high, because making a tree can leave several times its size as garbage.
const looksPerLimit = 64

// beforeGrowing is told that an account is about to grow from one size to another.
func (c *collector) beforeGrowing(from, to, limit int64) {
	if to < largeAccount || to <= from || c.drawn.Add(to-from) < limit/looksPerLimit {
		return
	}
	// While one request collects, the other large ones wait here, and make no more garbage.
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drawn.Load() < limit/looksPerLimit {
		return
	}
	live, allocated := heapSizes()
	// Without the second test, a heap that is mostly in use would be scanned all the time.
	if allocated > limit+limit/4 && allocated-live > max(limit, live)/4 {
		runtime.GC()
	}
	c.drawn.Store(0)
}

// heapSizes returns what the last collection found in use, and what the heap holds now.
func heapSizes() (live, allocated int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
}
