package catalog

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/service"
)

const maxFileSize = 16 << 20

// loading is a snapshot that is being made.
type loading struct {
	config *Config
	*Snapshot
	drafts    map[string]*draft
	templates map[string][]implementation
	queries   map[string]*savedQuery
	// broken are the paths of files whose services are missing.
	broken []string
}

// draft is a service that is known by its signature, and not yet bound. Services may call
// each other in any order, and in cycles, so none is bound until all are drafts.
type draft struct {
	*Entry
	// declared is the service's own signature, before its settings.
	declared service.Signature
	settings Settings
	bind     bindFunc
}

// bindFunc gives a service the others that it calls.
type bindFunc func(service.Environment) (guard.Kind, error)

// reference is how one service sees another. It can be called once the load has ended.
type reference struct{ *draft }

func (r reference) Signature() service.Signature { return r.settings.apply(r.declared) }

// load makes a new snapshot, and puts it into service unless there is a problem.
func (c *Catalog) load() (err error) {
	defer fault.Recover(&err)
	if c.files.problem != "" {
		return errors.New(c.files.problem)
	}
	l := &loading{
		config:    &c.config,
		Snapshot:  &Snapshot{config: &c.config, entries: map[string]*Entry{}, spaces: map[string]*rules.Space{}},
		drafts:    map[string]*draft{},
		templates: map[string][]implementation{},
		queries:   map[string]*savedQuery{},
	}

	// Every stage runs, so that an author sees all mistakes at once.
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(c.config.Provided)) {
		problems = append(problems, l.addProvided(name))
	}
	for _, file := range c.files.files {
		if err := l.addFile(file); err != nil {
			problems = append(problems, err)
			l.broken = append(l.broken, file.path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.templates)) {
		problems = append(problems, l.addTemplate(name))
	}
	problems = append(problems, l.describeQueries())
	problems = append(problems, l.planEvents())
	problems = append(problems, l.finish())
	if err := l.withoutEchoes(problems); err != nil {
		return err
	}
	c.current.Store(l.Snapshot)
	return nil
}

func (l *loading) addFile(file fileState) error {
	if file.size > maxFileSize {
		return source.Start(file.path).Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	data, err := os.ReadFile(file.path)
	if err != nil {
		return err
	}
	return loaders[kindOf(file.path)](l, file.path, data)
}

// add makes a draft. The path is empty for a service that no file defines.
func (l *loading) add(kind, path string, signature service.Signature, bind bindFunc) error {
	place := source.Start(path)
	if other := l.drafts[signature.Name]; other != nil {
		return place.Errorf("the service %s is also defined by %s", signature.Name, cmp.Or(other.Path(), "provide in the config"))
	}
	if strings.HasPrefix(signature.Name, reservedPrefix) {
		return place.Errorf("%v", errReservedName)
	}
	d := &draft{
		Entry:    &Entry{Kind: kind, place: place},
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
func (l *loading) addBound(kind, path string, s guard.Kind) error {
	return l.add(kind, path, s.Signature(), func(service.Environment) (guard.Kind, error) { return s, nil })
}

func (l *loading) environment() service.Environment {
	lookup := func(name string) service.Service {
		if d := l.drafts[name]; d != nil {
			return reference{d}
		}
		return nil
	}
	return service.Environment{Transport: l.config.Transport, Allow: l.config.Allow, Lookup: lookup}
}

// finish binds and decorates every draft.
func (l *loading) finish() error {
	names := slices.Sorted(maps.Keys(l.drafts))
	bound, err := l.bindAll(names)
	if err != nil {
		return err
	}
	for _, name := range names {
		d := l.drafts[name]
		d.Outlined = bound[name].(outline.Outlined)
		d.decorate(bound[name], d.settings, l.config.Metrics, l.Events)
		if !d.Signature().Safe && (d.settings.retries() > 0 || d.settings.cache() > 0) {
			l.config.Log.Warn(name + " is not safe, so it is neither cached nor retried; if it changes nothing, add safe to its service block")
		}
	}
	return nil
}

// bindAll binds again for as long as a service turns out to be unsafe, since that makes its
// callers unsafe in turn.
func (l *loading) bindAll(names []string) (map[string]guard.Kind, error) {
	bound := map[string]guard.Kind{}
	for {
		var problems []error
		changed := false
		for _, name := range names {
			d := l.drafts[name]
			kind, err := d.bind(l.environment())
			if err != nil {
				problems = append(problems, err)
				continue
			}
			bound[name] = kind
			if d.declared.Safe && !kind.Signature().Safe {
				d.declared.Safe = false
				changed = true
			}
		}
		if len(problems) > 0 || !changed {
			return bound, errors.Join(problems...)
		}
	}
}
