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
	// The keys are whole names and their last parts, in lower case.
	whole, short map[string][]string
	tables       sync.Map // whole name to *table.Table
}

// NewScope returns a scope that asks lookup for a service when a query names it.
func NewScope(names []string, lookup func(name string) (service.Service, error)) *Scope {
	s := &Scope{names: names, lookup: lookup, whole: map[string][]string{}, short: map[string][]string{}}
	for _, name := range names {
		whole, short := strings.ToLower(name), strings.ToLower(lastPart(name))
		s.whole[whole], s.short[short] = append(s.whole[whole], name), append(s.short[short], name)
	}
	return s
}

// ScopeOf returns the scope of services that are at hand.
func ScopeOf(services []service.Service) *Scope {
	byName := map[string]service.Service{}
	for _, s := range services {
		byName[s.Signature().Name] = s
	}
	return NewScope(slices.Sorted(maps.Keys(byName)), func(name string) (service.Service, error) { return byName[name], nil })
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// candidates returns the services that a name in a query can mean.
func (s *Scope) candidates(name string) []string {
	names := s.whole[strings.ToLower(name)]
	if slices.Contains(names, name) {
		return []string{name}
	} else if len(names) == 0 {
		return s.short[strings.ToLower(name)]
	}
	return names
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

func (s *Scope) view(name string) (*view, error) {
	names := s.candidates(name)
	if len(names) == 0 {
		return nil, s.unknown(name)
	} else if len(names) > 1 {
		return nil, fmt.Errorf(`the view %s is ambiguous; write "%s"`, name, strings.Join(names, `" or "`))
	}
	found, err := s.lookup(names[0])
	if err != nil {
		return nil, err
	}
	signature := found.Signature()
	if !signature.Safe {
		return nil, fmt.Errorf("%s is not safe, so it is not a view; if it changes nothing, add safe to the block service %[1]s in the Caddyfile", names[0])
	} else if len(signature.Outputs) == 0 {
		return nil, fmt.Errorf("%s declares no outputs, so it is not a view", names[0])
	}
	known, cached := s.tables.Load(names[0])
	if !cached {
		known, _ = s.tables.LoadOrStore(names[0], table.Of(signature))
	}
	return &view{Table: known.(*table.Table), name: names[0], service: found, mentioned: map[int]bool{}}, nil
}

func (s *Scope) unknown(name string) error {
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

func (v *view) columns() []table.Column { return slices.Concat(v.Inputs, v.Outputs, v.further) }
func (v *view) isUnknown() bool         { return v.Open && !v.learnt }

// twin returns an output that the author may mean by the name of an input.
func (v *view) twin(input string) string {
	input = strings.ToLower(input)
	for _, output := range v.Outputs {
		if name := strings.ToLower(output.Name); name == input+"_out" || strings.HasSuffix(name, "_"+input) {
			return output.Name
		}
	}
	return ""
}
