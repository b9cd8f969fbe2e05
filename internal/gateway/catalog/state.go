package catalog

import (
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/logins"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// state is what a service has learnt while it ran. It goes from one snapshot to the next unless
// the service, its settings or something that it calls has changed.
type state struct {
	// settings is the version of those that it was made for.
	settings version
	visited  *backend.Visited
	// These are nil unless the settings ask for them.
	breaker circuitbreaker.CircuitBreaker[service.Message]
	replies *replies
	// accounts has the sessions that the service has opened as the login of others.
	accounts func() *logins.Accounts[session]
}

func newState(settings Settings) *state {
	return &state{settings: settings.version(), visited: new(backend.Visited), accounts: sync.OnceValue(logins.New[session])}
}

// routing stands for one config's upstreams and allowed origins.
//
// A new config keeps a cache if the origins visited so far are reached as before. But the old
// config's requests run on, and may go to others. So what they fetch from then on is for them alone.
type routing struct{ hasSuccessor atomic.Bool }

// loginKeeper is a service of a WIDL file.
type loginKeeper interface {
	KeepLoginsOf(earlier guard.Kind)
}

// inherit gives each draft its state: that of the previous snapshot, or else a new one.
func (l *loading) inherit(previous *Snapshot) {
	var changed []*draft
	// The services of a file share their logins, so one that now leads elsewhere ends them for all.
	rerouted := map[string]bool{}
	for name, d := range l.drafts {
		d.state = newState(d.settings)
		earlier := previous.entries[name]
		if earlier == nil || earlier.Kind != d.Kind || earlier.definition != d.definition {
			changed = append(changed, d)
			continue
		}
		if l.config.reroutes(previous.config, earlier.state.visited) {
			rerouted[d.Path()] = true
			changed = append(changed, d)
			continue
		}
		d.state.visited = earlier.state.visited
		if earlier.state.settings != d.state.settings || !slices.Equal(earlier.callees, d.callees) {
			changed = append(changed, d)
		}
	}

	isStale := withCallers(changed)
	for name, d := range l.drafts {
		earlier := previous.entries[name]
		if !isStale[d] {
			d.state = earlier.state
		}
		keeper, hasLogins := d.bound.(loginKeeper)
		if hasLogins && earlier != nil && earlier.definition == d.definition && !rerouted[d.Path()] {
			keeper.KeepLoginsOf(earlier.bound)
		}
	}
	l.inheritBuiltins(previous)
}

// withCallers returns the drafts, and all that call them, directly or through others.
func withCallers(drafts []*draft) map[*draft]bool {
	found := map[*draft]bool{}
	for len(drafts) > 0 {
		d := drafts[0]
		drafts = drafts[1:]
		if !found[d] {
			found[d] = true
			drafts = append(drafts, d.callers...)
		}
	}
	return found
}

// reroutes reports whether a visited origin has another upstream than it had, or is no longer allowed.
func (c *Config) reroutes(earlier *Config, visited *backend.Visited) bool {
	if c == earlier {
		return false
	}
	return visited.MayInclude(func(origin *url.URL) bool {
		isMoved := c.upstream(origin) != earlier.upstream(origin)
		return isMoved || earlier.allows(origin) && !c.allows(origin)
	})
}

func (c *Config) upstream(origin *url.URL) string {
	if c.UpstreamConfig == nil {
		return ""
	}
	return c.UpstreamConfig(origin)
}

func (c *Config) allows(origin *url.URL) bool { return c.Allow != nil && c.Allow(origin) }

// OpenBreakers returns, sorted, the names of the services whose breakers refuse calls, or wait
// for a trial to succeed.
func (s *Snapshot) OpenBreakers() []string {
	names := []string{}
	for name, entry := range s.entries {
		if entry.state.isOpen() {
			names = append(names, name)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, builtin := range s.builtins {
		if builtin.isOpen() {
			names = append(names, key.service)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *state) isOpen() bool { return s.breaker != nil && !s.breaker.IsClosed() }
