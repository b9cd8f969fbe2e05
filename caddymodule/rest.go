package caddymodule

import (
	"errors"
	"fmt"
	"slices"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/source/spelling"
)

// Resource binds a service to a method and a path.
type Resource struct {
	// GET, POST, PUT, PATCH or DELETE. HEAD comes with GET.
	Method string `json:"method"`
	// A path such as /customers/:id, in which each :name is an input.
	Path    string `json:"path"`
	Service string `json:"service"`
}

func (h *Handler) parseResource(d *caddyfile.Dispenser) error {
	var r Resource
	if !d.Args(&r.Method, &r.Path, &r.Service) {
		return d.Err("rest takes a method, a path and a service, as in: rest GET /customers/:id crm.getCustomer")
	}
	h.Rest = append(h.Rest, r)
	return nil
}

// resources returns those of the handler, and the names of their services.
func (h *Handler) resources(app *App) (all []httpapi.Resource, services []string, err error) {
	if len(h.Services) > 0 {
		return nil, nil, errors.New("a route with rest lines names its services only there")
	}
	for _, written := range h.Rest {
		r, err := httpapi.NewResource(written.Method, written.Path, written.Service)
		if err == nil {
			err = h.checkResource(app, r, all)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("rest %s %s: %w", written.Method, written.Path, err)
		}
		all = append(all, r)
		if !slices.Contains(services, r.Service) {
			services = append(services, r.Service)
		}
	}
	return all, services, nil
}

func (h *Handler) checkResource(app *App, r httpapi.Resource, earlier []httpapi.Resource) error {
	if slices.ContainsFunc(earlier, func(other httpapi.Resource) bool { return other.Method == r.Method && other.HasPathsOf(r) }) {
		return errors.New("an earlier line has the same method and path")
	}
	if r.Service == "" {
		return errors.New("no service is named")
	}
	if err := app.checkDefined(r.Service, h.DeclaredAt); err != nil {
		return err
	}
	signature := app.gateway.Catalog.Snapshot().Lookup(r.Service).Signature()
	var declared []string
	for _, input := range signature.Inputs {
		declared = append(declared, input.Name)
	}
	for _, name := range r.Inputs() {
		if _, isFixed := h.Params[name]; isFixed {
			return fmt.Errorf("%s is given by both the path and a param", name)
		}
		// It would pass unread, and the call would be about some other record, or all of them.
		if !signature.Generic && !slices.Contains(declared, name) {
			return fmt.Errorf("%s has no input %s%s", r.Service, name, spelling.Hint(name, slices.Values(declared)))
		}
	}
	return nil
}
