package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/service"
)

// loading is a snapshot that is being made.
type loading struct {
	*Snapshot
	drafts    map[string]*draft
	templates map[string][]implementation
	queries   map[string]*savedQuery
	// views is nil until a query needs it.
	views *sql.Scope
	// likes has, for each script that still lacks its outputs, the service that it takes them from.
	likes map[string]string
	// broken are the paths of files whose services are missing.
	broken  []string
	watched watchList
}

// origin is what defines a service.
type origin struct {
	// kind is as in Entry. The path is empty for a service that no file defines.
	kind, path string
	version    version
}

// draft is a service that is known by its signature, and not yet bound. Services may call
// each other in any order, and in cycles, so none is bound until all are drafts.
type draft struct {
	*Entry
	// declared is the service's own signature, before its settings.
	declared service.Signature
	settings Settings
	bind     bindFunc
	// callers are the services that call this one.
	callers []*draft
}

// bindFunc gives a service the others that it calls.
type bindFunc func(service.Environment) (guard.Kind, error)

// reference is how one service sees another. It can be called once the load has ended.
type reference struct{ *draft }

func (r reference) Signature() service.Signature { return r.settings.apply(r.declared) }

// Operation returns nil unless the service is one of a WSDL, which a script may implement.
func (r reference) Operation() *wsdl.Origin {
	if r.Kind != "wsdl" {
		return nil
	}
	return r.Origin
}

// load makes a new snapshot, and puts it into service unless there is a problem. It takes
// from the previous one what has not changed. Nothing must go on referring to that one, or
// every snapshot would keep all those before it in memory.
func (c *Catalog) load(previous *Snapshot) (err error) {
	defer fault.Recover(&err)
	c.watched = watchList{}
	if c.files.problem != "" {
		return errors.New(c.files.problem)
	}
	l := &loading{
		Snapshot:  newSnapshot(&c.config),
		drafts:    map[string]*draft{},
		templates: map[string][]implementation{},
		queries:   map[string]*savedQuery{},
		likes:     map[string]string{},
		watched:   c.watched,
	}

	// Every stage runs, so that an author sees all mistakes at once.
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(c.config.Provided)) {
		problems = append(problems, l.addProvided(name))
	}
	for _, listed := range c.files.files {
		if err := l.addFile(listed, previous.files[listed.path]); err != nil {
			problems = append(problems, err)
			l.broken = append(l.broken, listed.path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.templates)) {
		problems = append(problems, l.addTemplate(name))
	}
	problems = append(problems, l.checkIdleSettings())
	problems = append(problems, l.describeImplementations())
	problems = append(problems, l.linkLogins())
	problems = append(problems, l.describeLikes())
	problems = append(problems, l.describeQueries())
	problems = append(problems, l.planEvents())
	problems = append(problems, l.bindAll())
	problems = append(problems, c.checkRequired(l))
	if err := l.withoutEchoes(problems); err != nil {
		return err
	}

	l.inherit(previous)
	l.spreadVaries()
	l.decorateAll()
	if err := c.runChecks(l.Snapshot); err != nil {
		return err
	}
	c.current.Store(l.Snapshot)
	return nil
}

func (l *loading) addFile(listed fileState, earlier *file) error {
	if listed.size == 0 && l.config.SkipsEmptyFiles {
		return nil
	}
	f, err := l.compile(listed, earlier)
	if err != nil {
		return err
	}
	l.files[f.path] = f
	return f.addTo(l)
}

// add makes a draft.
func (l *loading) add(from origin, signature service.Signature, bind bindFunc) error {
	place := source.Start(from.path)
	if other := l.drafts[signature.Name]; other != nil {
		return place.Errorf("the service %s is also defined by %s", signature.Name, cmp.Or(other.Path(), "provide in the config"))
	}
	if strings.HasPrefix(signature.Name, reservedPrefix) {
		return place.Errorf("%v", errReservedName)
	}
	d := &draft{
		Entry:    &Entry{Kind: from.kind, place: place, definition: from.version},
		declared: signature,
		settings: settingsFor(l.config.Settings, signature.Name),
		bind:     bind,
	}
	l.drafts[signature.Name] = d
	l.entries[signature.Name] = d.Entry
	return d.settings.checkParams(signature)
}

const reservedPrefix = "weft."

var errReservedName = errors.New("names that start with weft. are kept for built-in services")

// addBound adds a service that needs no other to be bound.
func (l *loading) addBound(from origin, s guard.Kind) error {
	return l.add(from, s.Signature(), func(service.Environment) (guard.Kind, error) { return s, nil })
}

// sortedDrafts returns them in the order of their names.
func (l *loading) sortedDrafts() []*draft {
	return slices.SortedFunc(maps.Values(l.drafts), func(a, b *draft) int { return cmp.Compare(a.declared.Name, b.declared.Name) })
}

// bindAll binds every draft. When one turns out to be unsafe, its callers are bound again,
// since that makes them unsafe in turn.
func (l *loading) bindAll() error {
	for round := l.sortedDrafts(); len(round) > 0; {
		var problems []error
		var unsafe []*draft
		for _, d := range round {
			if err := l.bind(d); err != nil {
				problems = append(problems, err)
			} else if d.declared.Safe && !d.bound.Signature().Safe {
				d.declared.Safe = false
				unsafe = append(unsafe, d)
			}
		}
		if len(problems) > 0 {
			return errors.Join(problems...)
		}
		round = callersOf(unsafe)
	}
	return nil
}

// bind also notes, the first time, which services the draft calls.
func (l *loading) bind(d *draft) (err error) {
	isFirst := d.bound == nil
	env := l.config.environment()
	env.Lookup = func(name string) service.Service {
		callee := l.drafts[name]
		if callee == nil {
			return nil
		}
		if isFirst {
			d.calls(callee)
		}
		return reference{callee}
	}
	d.bound, err = d.bind(env)
	return err
}

// calls notes that one service depends on another.
func (d *draft) calls(callee *draft) {
	d.callees = append(d.callees, callee.declared.Name)
	callee.callers = append(callee.callers, d)
}

// callersOf returns each caller once.
func callersOf(drafts []*draft) []*draft {
	var callers []*draft
	seen := map[*draft]bool{}
	for _, d := range drafts {
		for _, caller := range d.callers {
			if !seen[caller] {
				seen[caller] = true
				callers = append(callers, caller)
			}
		}
	}
	return callers
}

func (l *loading) decorateAll() {
	for _, d := range l.sortedDrafts() {
		d.Outlined = d.bound.(outline.Outlined)
		d.decorate(d.bound, d.settings, l.config, l.Events)
		if !d.Signature().Safe && (d.settings.retries() > 0 || d.settings.cache() > 0) {
			l.config.Log.Warn(d.declared.Name + " is not safe, so it is neither cached nor retried; if it changes nothing, add safe to its service block")
		}
	}
}
