package backend

import (
	"net/url"
	"slices"
	"strings"
	"sync"
)

// maxVisited bounds a list that a wildcard under allow would let grow for ever.
const maxVisited = 64

// Visited is the origins that one service has called. It tells whether a change of the
// upstreams concerns that service. It is safe for concurrent use.
type Visited struct {
	mu      sync.RWMutex
	origins []*url.URL
}

func (v *Visited) add(u *url.URL) {
	v.mu.RLock()
	isNew := v.wants(u)
	v.mu.RUnlock()
	if !isNew {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.wants(u) {
		v.origins = append(v.origins, &url.URL{Scheme: u.Scheme, Host: strings.Clone(u.Host)})
	}
}

func (v *Visited) wants(u *url.URL) bool {
	isSame := func(known *url.URL) bool { return known.Host == u.Host && known.Scheme == u.Scheme }
	return len(v.origins) < maxVisited && !slices.ContainsFunc(v.origins, isSame)
}

// MayInclude reports whether a test holds of any origin, or there were too many to tell.
func (v *Visited) MayInclude(test func(origin *url.URL) bool) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return len(v.origins) == maxVisited || slices.ContainsFunc(v.origins, test)
}
