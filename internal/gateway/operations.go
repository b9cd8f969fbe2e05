package gateway

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// Operation is a service under the name that it has on a route.
type Operation struct {
	// Name is the last part of the service's name, unless another on the route shares
	// that. It is always an XML name.
	Name string

	entry *catalog.Entry
	table func() *table.Table
}

func newOperation(name string, entry *catalog.Entry) *Operation {
	return &Operation{
		Name:  jsonxml.ElementName(name), // a file may be named "2024 prices"
		entry: entry,
		table: sync.OnceValue(func() *table.Table { return table.OfReplies(entry.Signature()) }),
	}
}

// Signature returns that of the service.
func (op *Operation) Signature() service.Signature { return op.entry.Signature() }

// IsFixed reports whether the service's settings give one of its inputs, so that no client does.
func (op *Operation) IsFixed(input string) bool { return op.entry.IsFixed(input) }

// Origin returns nil unless the service's replies are those of an imported operation.
func (op *Operation) Origin() *wsdl.Origin { return op.entry.Origin }

// Table returns how the service's replies are read as rows.
func (op *Operation) Table() *table.Table { return op.table() }

// Find returns a service that a config names. The catalog keeps such a service if it has been
// told to require it. Otherwise it may be gone, and user says in that fault who has named it.
func (g *Gateway) Find(name, user string) (*Operation, error) {
	entry := g.Catalog.Snapshot().Lookup(name)
	if entry == nil {
		return nil, fault.New(http.StatusInternalServerError, "the %s's service %s does not exist any more", user, name)
	}
	return newOperation(name, entry), nil
}

// FindContract is Find for the contract of a route.
func (g *Gateway) FindContract(name string) (*catalog.Contract, error) {
	contract := g.Catalog.Snapshot().Contract(name)
	if contract == nil {
		return nil, fault.New(http.StatusInternalServerError, "the contract %s does not exist any more", name)
	}
	return contract, nil
}

// Binding is the services of one route, which change as files come and go.
type Binding struct {
	catalog  *catalog.Catalog
	patterns []string
	views    catalog.Views
	latest   atomic.Pointer[Operations]
}

// Bind returns the binding of some names and patterns. The views are for the built-in services
// among them. It is for a route, and is called before the gateway serves.
func (g *Gateway) Bind(patterns []string, views catalog.Views) *Binding {
	b := &Binding{catalog: g.Catalog, patterns: patterns, views: views}
	// Or a route that is seldom used would keep an old snapshot in memory.
	g.Catalog.OnReload(func() { b.latest.Store(nil) })
	return b
}

// Operations is Bind for one use.
func (g *Gateway) Operations(patterns, views []string) *Operations {
	b := &Binding{patterns: patterns, views: catalog.Views{Patterns: views}}
	return b.operationsIn(g.Catalog.Snapshot())
}

// Operations is a binding in one snapshot of the catalog. It never changes.
type Operations struct {
	// List is in the order of the services' names.
	List []*Operation
	// Sole is set if the route names one service, and so has nothing to choose.
	Sole *Operation

	snapshot *catalog.Snapshot
	// byName has both the operations' names and the services'.
	byName map[string]*Operation
}

// Operations returns them as they are now. A request asks once, and keeps to the answer.
func (b *Binding) Operations() *Operations {
	snapshot := b.catalog.Snapshot()
	if latest := b.latest.Load(); latest != nil && latest.snapshot == snapshot {
		return latest
	}
	all := b.operationsIn(snapshot)
	b.latest.Store(all)
	return all
}

func (b *Binding) operationsIn(snapshot *catalog.Snapshot) *Operations {
	entries := snapshot.Bound(b.patterns, b.views)
	uses := map[string]int{}
	for _, entry := range entries {
		uses[lastPart(entry.Signature().Name)]++
	}

	all := &Operations{snapshot: snapshot, byName: map[string]*Operation{}}
	for _, entry := range entries {
		whole := entry.Signature().Name
		name := lastPart(whole)
		if uses[name] > 1 {
			name = whole
		}
		op := newOperation(name, entry)
		all.List = append(all.List, op)
		all.byName[name] = op
		all.byName[whole] = op
		all.byName[op.Name] = op
	}
	if len(all.List) == 1 && len(b.patterns) == 1 && !catalog.IsPattern(b.patterns[0]) {
		all.Sole = all.List[0]
	}
	return all
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Named returns nil if no operation or service has that name.
func (all *Operations) Named(name string) *Operation { return all.byName[name] }

// Only returns the operations of a request that has chosen one already.
func Only(op *Operation) *Operations {
	byName := map[string]*Operation{op.Name: op, op.Signature().Name: op}
	return &Operations{List: []*Operation{op}, Sole: op, byName: byName}
}

// Choose returns the sole operation, or else the first that has one of the names. It
// ignores names that are empty.
func (all *Operations) Choose(names ...string) (*Operation, error) {
	if all.Sole != nil {
		return all.Sole, nil
	}
	for _, name := range names {
		if op := all.byName[name]; op != nil && name != "" {
			return op, nil
		}
	}
	wanted := cmp.Or(names...)
	return nil, fault.New(http.StatusNotFound, "there is no operation %.80q here%s", wanted, spelling.Hint(wanted, maps.Keys(all.byName)))
}
