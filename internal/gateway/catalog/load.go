package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/outline"
	"github.com/weft/weft/service"
	"github.com/weft/weft/widl"
	"github.com/weft/weft/wsipl"
)

const maxFileSize = 16 << 20

// loaders are by file extension.
var loaders = map[string]func(l *loading, path string, source []byte) error{
	"wsipl": (*loading).addScript,
	"widl":  (*loading).addSite,
	"wsdl":  (*loading).addDescription,
	"sql":   (*loading).addQuery,
	"chain": (*loading).addChain,
	"rules": (*loading).addRules,
	// A WSDL reads its schemas itself. This has them watched.
	"xsd": func(*loading, string, []byte) error { return nil },
}

// loading is a snapshot being made.
type loading struct {
	*Config
	*Snapshot
	drafts    map[string]*draft
	templates map[string][]implementation
	queries   map[string]*savedQuery
	// broken are the paths of files whose services are missing.
	broken []string
}

// draft is a service that may call others, which need not be loaded yet.
type draft struct {
	Entry
	// signature is the service's own, before its settings.
	signature service.Signature
	bind      func(service.Environment) (service.Service, error)
	settings  Settings
}

// reference is how one service sees another while they are being bound.
type reference struct{ *draft }

func (r reference) Signature() service.Signature { return r.settings.apply(r.signature) }

func (r reference) Call(ctx context.Context, request service.Message) (service.Message, error) {
	return r.Service.Call(ctx, request)
}

func (c *Catalog) load() (err error) {
	defer fault.Recover(&err)
	if c.files.problem != "" {
		return errors.New(c.files.problem)
	}
	snapshot := &Snapshot{config: &c.config, entries: map[string]*Entry{}, spaces: map[string]*rules.Space{}}
	l := &loading{&c.config, snapshot, map[string]*draft{}, map[string][]implementation{}, map[string]*savedQuery{}, nil}
	// Every stage runs, so that an author sees all mistakes at once.
	var problems []error
	for _, file := range c.files.files {
		if err := l.addFile(file); err != nil {
			problems, l.broken = append(problems, err), append(l.broken, file.path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.templates)) {
		problems = append(problems, l.addTemplate(name))
	}
	problems = append(problems, l.describeQueries(), l.planEvents(), l.bindAll())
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

func (l *loading) add(kind, path string, signature service.Signature, bind func(service.Environment) (service.Service, error)) error {
	place := source.Start(path)
	if other := l.drafts[signature.Name]; other != nil {
		return place.Errorf("the service %s is also defined by %s", signature.Name, other.place.Path)
	}
	if strings.HasPrefix(signature.Name, "weft.") {
		return place.Errorf("names that start with weft. are kept for built-in services")
	}
	d := &draft{Entry{Kind: kind, place: place}, signature, bind, settingsFor(l.Rules, signature.Name)}
	l.drafts[signature.Name], l.entries[signature.Name] = d, &d.Entry
	return d.settings.checkParams(signature)
}

// addBound adds a service that calls no other.
func (l *loading) addBound(kind, path string, s service.Service) error {
	return l.add(kind, path, s.Signature(), func(service.Environment) (service.Service, error) { return s, nil })
}

func (l *loading) environment() service.Environment {
	return service.Environment{Transport: l.Transport, Allow: l.Allow, Lookup: func(name string) service.Service {
		if d := l.drafts[name]; d != nil {
			return reference{d}
		}
		return nil
	}}
}

func (l *loading) addScript(path string, source []byte) error {
	script, err := wsipl.Parse(path, source)
	if err != nil {
		return err
	}
	return l.add("wsipl", path, script.Signature(), script.Bind)
}

func (l *loading) addChain(path string, source []byte) error {
	parsed, err := chain.Parse(path, source)
	if err != nil {
		return err
	}
	for _, warning := range parsed.Warnings {
		l.Log.Warn(warning.Error())
	}
	host := l.Chains
	host.Observe = l.Metrics.observeHandler
	return l.add("chain", path, parsed.Signature(), func(env service.Environment) (service.Service, error) { return parsed.Bind(env, host) })
}

func (l *loading) addSite(path string, data []byte) error {
	site, err := widl.Parse(path, data)
	if err != nil {
		return err
	}
	for _, warning := range site.Warnings() {
		l.Log.Warn(warning.Error())
	}
	var problems []error
	implemented := implementation{path: path}
	for _, s := range site.Bind(l.environment()) {
		problems = append(problems, l.addBound("widl", path, s))
		implemented.operations = append(implemented.operations, strings.TrimPrefix(s.Signature().Name, source.Name(path)+"."))
	}
	if name := site.Template(); name != "" && errors.Join(problems...) == nil {
		l.templates[name] = append(l.templates[name], implemented)
	}
	return errors.Join(problems...)
}

func (l *loading) addDescription(path string, data []byte) error {
	description, err := wsdl.Read(source.Name(path), wsdl.Document{Location: path, Data: data}, wsdl.FromFiles)
	if err != nil {
		return err
	}
	for _, warning := range description.Warnings {
		l.Log.Warn(warning.Error())
	}
	for _, s := range description.Bind(backend.NewClient(l.environment(), description.Addresses())) {
		if err := l.addBound("wsdl", path, s); err != nil {
			return err
		}
	}
	return nil
}

// bindAll binds again for as long as a service turns out to be unsafe, since that
// makes its callers unsafe in turn.
func (l *loading) bindAll() error {
	names, bound := slices.Sorted(maps.Keys(l.drafts)), map[string]service.Service{}
	for changed := true; changed; {
		changed = false
		var problems []error
		for _, name := range names {
			d := l.drafts[name]
			s, err := d.bind(l.environment())
			if err != nil {
				problems = append(problems, err)
			} else if bound[name] = s; d.signature.Safe && !s.Signature().Safe {
				d.signature.Safe, changed = false, true
			}
		}
		if len(problems) > 0 {
			return errors.Join(problems...)
		}
	}
	for _, name := range names {
		d := l.drafts[name]
		if !(reference{d}).Signature().Safe && (d.settings.retries() > 0 || d.settings.cache() > 0) {
			l.Log.Warn(fmt.Sprintf("%s is not safe, so it is neither cached nor retried; if it changes nothing, add safe to its service block", name))
		}
		d.Outlined = bound[name].(outline.Outlined)
		d.Service = decorate(bound[name], d.Entry, d.settings, l.Metrics, l.Events)
	}
	return nil
}
