// Package catalog turns the files in the services folders into services that can be called.
//
// A load, in load.go, hands each file to its language, binds the services that call each
// other, and wraps each one in the decorators of decorate.go: input checks, masking, spans
// and metrics always, and a login, retries, a breaker and a cache if its settings ask. The
// result is a [Snapshot], which never changes. [Catalog.Watch] loads a new one when a file
// changes, and keeps the last good one if that fails. A load compiles only the files that have
// changed, in files.go, and state.go decides which services keep their caches and breakers.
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
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
)

// Config is what a catalog is made from.
type Config struct {
	Folders []string
	// SkipsEmptyFiles is for a command whose output a shell is about to write into one of the folders.
	SkipsEmptyFiles bool
	Transport       http.RoundTripper
	Allow           func(*url.URL) bool
	// UpstreamConfig, unless nil, returns a text that changes whenever the way to an origin does.
	UpstreamConfig func(origin *url.URL) string
	// Settings are applied in order, so later ones win.
	Settings []ServiceBlock
	// Provided are the services that are written in Go, by name.
	Provided map[string]service.Service
	// ProvidedConfigs has, for each of those, a text that changes whenever the service does.
	ProvidedConfigs map[string]string
	// Builtins are by name.
	Builtins map[string]Builtin
	// Endpoints are the other names that a route can bind, which a front answers itself.
	// The catalog needs them only to explain a mistake.
	Endpoints []string
	// Monitor is nil if there are no events.
	Monitor *monitor.Monitor
	Chains  chain.Host
	Metrics *Metrics
	Log     *slog.Logger

	routing *routing
}

func (c *Config) environment() service.Environment {
	return service.Environment{Transport: c.Transport, Allow: c.Allow}
}

// Catalog holds the latest snapshot that loaded without error.
type Catalog struct {
	config  Config
	current atomic.Pointer[Snapshot]
	// These two are what the last attempt to load saw.
	files   listing
	watched watchList
	refusal atomic.Pointer[Refusal]
	// These are written only before Watch starts.
	required  []requirement
	checks    []check
	listeners []func()
}

// Open loads the folders. It does not touch the network. It takes what has not changed from the
// catalog that it is to replace, which may be nil.
func Open(config Config, replaced *Catalog) (*Catalog, error) {
	config.routing = new(routing)
	c := &Catalog{config: config, files: list(config.Folders)}
	previous := newSnapshot(&c.config)
	if replaced != nil {
		replaced.config.routing.hasSuccessor.Store(true)
		previous = replaced.Snapshot()
	}
	return c, c.load(previous)
}

// Config returns what the catalog was opened with.
func (c *Catalog) Config() Config { return c.config }

// Snapshot returns the services as they are now. A request keeps to one snapshot.
func (c *Catalog) Snapshot() *Snapshot { return c.current.Load() }

// OnReload has a function called after each new snapshot. It must be called before Watch.
func (c *Catalog) OnReload(listener func()) { c.listeners = append(c.listeners, listener) }

// Snapshot is a set of services that never changes.
type Snapshot struct {
	config  *Config
	files   map[string]*file // by path
	entries map[string]*Entry
	spaces  map[string]*rules.Space
	// contracts are by the names of their WSDL files. Each is made when it is first asked for.
	contracts map[string]func() *Contract
	// Events is nil if there is no monitor.
	Events *monitor.Plan

	// builtins grows as routes ask for them.
	mu       sync.Mutex
	builtins map[builtinKey]*builtinState
}

func newSnapshot(config *Config) *Snapshot {
	return &Snapshot{
		config:    config,
		files:     map[string]*file{},
		entries:   map[string]*Entry{},
		spaces:    map[string]*rules.Space{},
		contracts: map[string]func() *Contract{},
		builtins:  map[builtinKey]*builtinState{},
	}
}

// Lookup returns nil if there is no such service.
func (s *Snapshot) Lookup(name string) *Entry { return s.entries[name] }

// RuleNames returns those of all spaces, sorted.
func (s *Snapshot) RuleNames() (names []string) {
	for _, space := range s.spaces {
		names = append(names, space.Rules()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Hint suggests a service for a name that is unknown.
func (s *Snapshot) Hint(name string) string {
	builtins := slices.AppendSeq(slices.Clone(s.config.Endpoints), maps.Keys(s.config.Builtins))
	if slices.Contains(builtins, name) {
		return "; a built-in service can only be bound by the weft directive"
	}
	return cmp.Or(spelling.Hint(name, maps.Keys(s.entries)), spelling.Hint(name, slices.Values(builtins)))
}

// Match returns, sorted, the names of the services that any pattern matches.
func (s *Snapshot) Match(patterns ...string) (names []string) {
	// A config may have a route for each of thousands of services.
	if len(patterns) == 1 && isPlain(patterns[0]) {
		if s.entries[patterns[0]] == nil {
			return nil
		}
		return []string{patterns[0]}
	}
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

// isPlain reports whether a pattern matches just its own text.
func isPlain(pattern string) bool { return !strings.ContainsAny(pattern, `*?[\`) }

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}
