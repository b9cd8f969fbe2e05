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
	data  []byte
	scope *sql.Scope
	// A query that is asked for after it was entered, and before it has ended, reads itself.
	entered, ended bool
	err            error
}

func (l *loading) addQuery(path string, data []byte) error {
	name := source.Name(path)
	q := &savedQuery{path: path, data: data}
	// Loaded again when bound, in case a view has turned out to be unsafe.
	err := l.add("sql", path, service.Signature{Name: name}, func(service.Environment) (guard.Kind, error) {
		return sql.Load(path, data, q.scope)
	})
	if err == nil {
		l.queries[name] = q
	}
	return err
}

// describeQueries gives each query its signature, after those of the queries that it reads.
func (l *loading) describeQueries() error {
	if len(l.queries) == 0 {
		return nil
	}
	var scope *sql.Scope
	scope = sql.NewScope(slices.Sorted(maps.Keys(l.drafts)), func(name string) (service.Service, error) {
		if q := l.queries[name]; q != nil {
			l.describeQuery(name, scope)
			if !q.ended {
				return nil, fmt.Errorf("the query %s reads itself, directly or through others", name)
			}
			if q.err != nil {
				return nil, fmt.Errorf("the query %s cannot be loaded", name)
			}
		}
		return reference{l.drafts[name]}, nil
	})
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(l.queries)) {
		l.describeQuery(name, scope)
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

func (l *loading) describeQuery(name string, scope *sql.Scope) {
	q := l.queries[name]
	if q.entered {
		return
	}
	q.entered = true
	defer func() { q.ended = true }()

	q.scope = scope
	loaded, err := sql.Load(q.path, q.data, scope)
	if err != nil {
		q.err = err
		return
	}
	d := l.drafts[name]
	d.declared = loaded.Signature()
	q.err = d.settings.checkParams(d.declared)
}
