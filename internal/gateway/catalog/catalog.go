// Package catalog loads the definitions in the services folders, wraps each
// service in what its settings ask for, and follows changes to the files.
package catalog

import (
	"cmp"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
)

// Config is what a catalog is made from.
type Config struct {
	Folders   []string
	Transport http.RoundTripper
	Allow     func(*url.URL) bool
	// Rules are applied in order, so later ones win.
	Rules []Rule
	// Builtins are by name.
	Builtins map[string]Builtin
	// Monitor is nil if there are no events.
	Monitor *monitor.Monitor
	Chains  chain.Host
	Metrics *Metrics
	Log     *slog.Logger
}

// Catalog holds the latest snapshot that loaded without error.
type Catalog struct {
	config  Config
	current atomic.Pointer[Snapshot]
	files   listing // that the last attempt to load saw
}

// Open loads the folders. It does not touch the network.
func Open(config Config) (*Catalog, error) {
	c := &Catalog{config: config, files: list(config.Folders)}
	return c, c.load()
}

// Config returns what the catalog was opened with.
func (c *Catalog) Config() Config { return c.config }

// Snapshot returns the services as they are now. A request keeps to one snapshot.
func (c *Catalog) Snapshot() *Snapshot { return c.current.Load() }

// Snapshot is a set of services that never changes.
type Snapshot struct {
	config  *Config
	entries map[string]*Entry
	spaces  map[string]*rules.Space
	// Events is nil if there is no monitor.
	Events *monitor.Plan
}

// Entry is a service with its settings applied.
type Entry struct {
	service.Service
	// Kind is the extension of the file that defines it, or "template".
	Kind  string
	place source.Place
	outline.Outlined
}

// Path returns that of the file that defines it.
func (e *Entry) Path() string { return e.place.Path }

// Lookup returns nil if there is no such service.
func (s *Snapshot) Lookup(name string) *Entry { return s.entries[name] }

// Hint suggests a service for a name that is unknown.
func (s *Snapshot) Hint(name string) string {
	if _, is := s.config.Builtins[name]; is {
		return "; a built-in service can only be bound by the weft directive"
	}
	return cmp.Or(spelling.Hint(name, maps.Keys(s.entries)), spelling.Hint(name, maps.Keys(s.config.Builtins)))
}

// Match returns, sorted, the names of the services that any pattern matches.
func (s *Snapshot) Match(patterns ...string) (names []string) {
	for name := range s.entries {
		if matches(patterns, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// IsPattern reports whether text may stand for several names.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}
