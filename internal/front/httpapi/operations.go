package httpapi

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/openapi"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// operation is a service under the name that it has on a route.
type operation struct {
	name    string
	service service.Service
	table   func() *table.Table
}

// operations is a route's services in one snapshot of the catalog.
type operations struct {
	snapshot *catalog.Snapshot
	list     []*operation
	// byName has both the operations' names and the services'.
	byName map[string]*operation
}

func (route *Route) current() *operations {
	snapshot := route.Catalog.Snapshot()
	if known := route.operations.Load(); known != nil && known.snapshot == snapshot {
		return known
	}
	all := &operations{snapshot: snapshot, byName: map[string]*operation{}}
	services, uses := snapshot.Bound(route.Patterns, route.Views), map[string]int{}
	lastPart := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	for _, s := range services {
		uses[lastPart(s.Signature().Name)]++
	}
	for _, s := range services {
		name := s.Signature().Name
		op := &operation{lastPart(name), s, sync.OnceValue(func() *table.Table { return table.OfReplies(s.Signature()) })}
		if uses[op.name] > 1 {
			op.name = name
		}
		all.byName[op.name] = op
		op.name = jsonxml.ElementName(op.name) // a file may be named "2024 prices"
		all.list, all.byName[name], all.byName[op.name] = append(all.list, op), op, op
	}
	route.operations.Store(all)
	return all
}

func (route *Route) isForOne(all *operations) bool {
	return len(route.Patterns) == 1 && !catalog.IsPattern(route.Patterns[0]) && len(all.list) == 1
}

// choose takes the first of the names that is an operation, else the last segment
// of the path. A route that names one service always chooses it.
func (x *exchange) choose(names ...string) (*operation, error) {
	all := x.current()
	if x.isForOne(all) {
		return all.list[0], nil
	}
	names = slices.DeleteFunc(append(names, path.Base(x.r.URL.Path)), func(name string) bool { return name == "" })
	for _, name := range names {
		if op := all.byName[name]; op != nil {
			return op, nil
		}
	}
	return nil, fault.New(http.StatusNotFound, "there is no operation %.80q here%s", names[0], spelling.Hint(names[0], maps.Keys(all.byName)))
}

func (x *exchange) describe() error {
	var described []wsdl.Operation
	for _, op := range x.current().list {
		described = append(described, wsdl.Operation{Name: op.name, Signature: inputs.Without(op.service.Signature(), x.Fixed)})
	}
	document, err := wsdl.Publish(described, x.Namespace, x.Address.String())
	if err != nil {
		return err
	}
	return x.sendXML(http.StatusOK, "text/xml; charset=utf-8", document)
}

var mediaTypes = map[Format]string{XML: "application/xml", JSON: "application/json", CSV: "text/csv", NDJSON: contentTypeNDJSON}

func (x *exchange) describeAsOpenAPI() error {
	all, here := x.current(), x.Address.EscapedPath()
	described := openapi.Route{Title: strings.Join(x.Patterns, ", "), Server: x.Address.Scheme + "://" + x.Address.Host, MediaType: mediaTypes[x.Format]}
	folder := strings.TrimSuffix(here, "/") + "/"
	if all.byName[path.Base(x.Address.Path)] != nil && folder != here {
		folder, _ = path.Split(here)
	}
	for _, op := range all.list {
		operation := openapi.Operation{Name: op.name, Path: folder + url.PathEscape(op.name), Signature: inputs.Without(op.service.Signature(), x.Fixed)}
		if x.isForOne(all) {
			operation.Path = here
		}
		described.Operations = append(described.Operations, operation)
	}
	document, err := described.JSON()
	if err == nil {
		x.send(http.StatusOK, "application/json", append(document, '\n'))
	}
	return err
}
