package fault

import (
	"slices"
	"sync"
)

// Degraded gathers the names of what failed and was stood in for. It is safe for concurrent use.
type Degraded struct {
	mu    sync.Mutex
	names []string
}

// Add ignores a name that it has.
func (d *Degraded) Add(names ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range names {
		if at, has := slices.BinarySearch(d.names, name); !has {
			d.names = slices.Insert(d.names, at, name)
		}
	}
}

// Names returns them sorted, so that a reply does not depend on which failed first.
func (d *Degraded) Names() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.names)
}
