package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/service"
)

// savedQuery is a .sql file. Its signature comes from those of the views that it
// reads, which may be other queries.
type savedQuery struct {
	path  string
	file  *sql.File
	scope *sql.Scope
	// A query that is asked for after it was entered, and before it has ended, reads itself.
	entered, ended bool
	err            error
}

func compileQuery(f *file, data []byte) (addFunc, error) {
	parsed, err := sql.Parse(f.path, data)
	if err != nil {
		return nil, err
	}
	return func(l *loading) error { return l.addQuery(f.origin(), parsed) }, nil
}

func (l *loading) addQuery(from origin, parsed *sql.File) error {
	name := source.Name(from.path)
	q := &savedQuery{path: from.path, file: parsed}
	if err := l.add(from, service.Signature{Name: name}, q.bind); err != nil {
		return err
	}
	l.queries[name] = q
	return nil
}

// bind checks the query again, in case a view has turned out to be unsafe.
func (q *savedQuery) bind(env service.Environment) (guard.Kind, error) {
	saved, err := q.file.Bind(q.scope)
	if err != nil {
		return nil, err
	}
	for _, view := range saved.Views() {
		env.Lookup(view) // which is how the load learns what a service calls
	}
	return saved, nil
}

// describeQueries gives each query its signature, after those of the queries that it reads.
func (l *loading) describeQueries() error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(l.queries)) {
		l.describeQuery(name)
		problems = append(problems, l.queries[name].err)
	}
	for name, q := range l.queries {
		if q.err != nil {
			delete(l.drafts, name)
			l.broken = append(l.broken, q.path)
		}
	}
	return errors.Join(problems...)
}

func (l *loading) describeQuery(name string) {
	q := l.queries[name]
	if q.entered {
		return
	}
	q.entered = true
	defer func() { q.ended = true }()

	if l.views == nil {
		l.views = sql.NewScope(slices.Sorted(maps.Keys(l.drafts)), l.view)
	}
	q.scope = l.views
	loaded, err := q.file.Bind(q.scope)
	if err != nil {
		q.err = err
		return
	}
	d := l.drafts[name]
	d.declared = loaded.Signature()
	q.err = d.settings.checkParams(d.declared)
}

// view returns a service for a query to read, once that has its signature.
func (l *loading) view(name string) (service.Service, error) {
	l.describeLike(name)
	if q := l.queries[name]; q != nil {
		l.describeQuery(name)
		if !q.ended {
			return nil, fmt.Errorf("the query %s reads itself, directly or through others", name)
		}
		if q.err != nil {
			return nil, fmt.Errorf("the query %s cannot be loaded", name)
		}
	}
	return reference{l.drafts[name]}, nil
}
