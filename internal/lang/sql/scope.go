package sql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
)

// Scope is the services that a query may name. It is safe for concurrent use.
type Scope struct {
	names  []string
	lookup func(name string) (service.Service, error)
	// These find whole names. The keys are whole names and their last parts, in lower case.
	byWhole, byLastPart map[string][]string
	tables              sync.Map // *table.Table, by whole name
}

// NewScope returns a scope that asks lookup for a service when a query names it.
func NewScope(names []string, lookup func(name string) (service.Service, error)) *Scope {
	s := &Scope{names: names, lookup: lookup, byWhole: map[string][]string{}, byLastPart: map[string][]string{}}
	for _, name := range names {
		whole := strings.ToLower(name)
		last := lastPart(whole)
		s.byWhole[whole] = append(s.byWhole[whole], name)
		s.byLastPart[last] = append(s.byLastPart[last], name)
	}
	return s
}

// ScopeOf returns the scope of services that are at hand.
func ScopeOf(services []service.Service) *Scope {
	byName := map[string]service.Service{}
	for _, s := range services {
		byName[s.Signature().Name] = s
	}
	lookup := func(name string) (service.Service, error) { return byName[name], nil }
	return NewScope(slices.Sorted(maps.Keys(byName)), lookup)
}

// lastPart returns what follows the last dot, or else the whole name.
func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// candidates returns the services that a name in a query can mean. The exact name comes
// before one in other letter case, and that before a last part.
func (s *Scope) candidates(name string) []string {
	key := strings.ToLower(name)
	names := s.byWhole[key]
	switch {
	case slices.Contains(names, name):
		return []string{name}
	case len(names) > 0:
		return names
	}
	return s.byLastPart[key]
}

// Names returns the whole names of the services, whether or not they are views.
func (s *Scope) Names() []string { return s.names }

// Table returns the whole name and the columns of a view.
func (s *Scope) Table(name string) (string, *table.Table, error) {
	v, err := s.view(name)
	if err != nil {
		return "", nil, err
	}
	return v.name, v.Table, nil
}

// view returns a new view of the service that a name in a query means.
func (s *Scope) view(name string) (*view, error) {
	names := s.candidates(name)
	if len(names) == 0 {
		return nil, s.unknownView(name)
	}
	if len(names) > 1 {
		return nil, fmt.Errorf(`the view %s is ambiguous; write "%s"`, name, strings.Join(names, `" or "`))
	}
	whole := names[0]
	found, err := s.lookup(whole)
	if err != nil {
		return nil, err
	}

	signature := found.Signature()
	if !signature.Safe {
		return nil, fmt.Errorf("%s is not safe, so it is not a view; "+
			"if it changes nothing, add safe to the block service %[1]s in the Caddyfile", whole)
	}
	if len(signature.Outputs) == 0 {
		return nil, fmt.Errorf("%s declares no outputs, so it is not a view", whole)
	}
	known, cached := s.tables.Load(whole)
	if !cached {
		known, _ = s.tables.LoadOrStore(whole, table.Of(signature))
	}
	return &view{Table: known.(*table.Table), name: whole, service: found, mentioned: map[int]bool{}}, nil
}

func (s *Scope) unknownView(name string) error {
	var known []string
	for _, whole := range s.names {
		known = append(known, whole, lastPart(whole))
	}
	return fmt.Errorf("there is no view %.80s here%s", name, spelling.Hint(name, slices.Values(known)))
}

// view is a service in one statement.
type view struct {
	*table.Table
	name    string
	service service.Service
	// mentioned are the inputs that must be bound, or the statement would work with NULL.
	mentioned map[int]bool
	// further are an open table's other columns: guessed from the statement, until
	// they are learnt from a reply.
	further []table.Column
	learnt  bool
}

// columns returns all of them, in the order that SQLite numbers them.
func (v *view) columns() []table.Column { return slices.Concat(v.Inputs, v.Outputs, v.further) }

// isUnknown reports whether the view has columns that no reply has shown yet.
func (v *view) isUnknown() bool { return v.Open && !v.learnt }

// learnsFrom reports whether a call that has ended is the first to show those columns.
func (v *view) learnsFrom(c *call) bool { return v.isUnknown() && len(c.Further) > 0 }

// outputLike returns an output that the author may mean by the name of an input, or "".
func (v *view) outputLike(input string) string {
	input = strings.ToLower(input)
	for _, output := range v.Outputs {
		name := strings.ToLower(output.Name)
		if name == input+"_out" || strings.HasSuffix(name, "_"+input) {
			return output.Name
		}
	}
	return ""
}
