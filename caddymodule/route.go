package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/console"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/gateway/catalog"
)

// provisionRoute is Provision for a route that binds services by name, or by rest lines.
func (h *Handler) provisionRoute(app *App, security codec.Security, log *slog.Logger) (err error) {
	patterns := h.Services
	var resources []httpapi.Resource
	if len(h.Rest) > 0 {
		resources, patterns, err = h.resources(app)
		if err != nil {
			return located(h.DeclaredAt, err)
		}
	}
	h.route = &httpapi.Route{
		Gateway:      app.gateway,
		Patterns:     patterns,
		Binding:      app.gateway.Bind(patterns, catalog.Views{Patterns: h.Views}),
		Resources:    resources,
		Unwrap:       h.Unwrap,
		SafeGet:      h.SafeGet,
		LeavesFaults: h.Errors != "",
		Accept:       h.Accept,
		Format:       codec.Format(h.Format),
		Namespace:    cmp.Or(h.Namespace, codec.DefaultNamespace),
		Security:     security,
	}
	switch {
	case slices.Contains(h.Services, console.Name):
		h.own = console.New(app.gateway, h.Views)
	case slices.Contains(h.Services, httpapi.HealthName):
		h.own = httpapi.Health{Gateway: app.gateway}
	}

	if err := app.checkNames(patterns, h.DeclaredAt, log); err != nil {
		return err
	}
	if err := cmp.Or(h.checkOptions(), h.checkEvents(app), h.checkViews()); err != nil {
		return located(h.DeclaredAt, err)
	}
	snapshot := app.gateway.Catalog.Snapshot()
	h.warnOfMisspeltParams(snapshot, patterns, log)
	if len(h.Views) == 0 {
		return nil
	}
	h.warnOfOpenViews(snapshot, log)
	return app.checkNames(h.Views, h.DeclaredAt, log)
}

func (h *Handler) checkOptions() error {
	if h.Format != "" && !slices.Contains(codec.Formats, h.route.Format) {
		return fmt.Errorf("unknown format %q; want one of %v", h.Format, codec.Formats)
	}
	if h.Errors != "" && h.Errors != "caddy" {
		return fmt.Errorf("errors takes caddy, not %s", h.Errors)
	}
	if len(h.Validate)+len(h.Understand) > 0 {
		return errors.New("validate and understand are for a route with a contract; a service block has validate too")
	}
	isEndpoint := func(name string) bool { return slices.Contains(endpoints, name) }
	if h.WSS != nil && (len(h.Rest) > 0 || slices.ContainsFunc(h.Services, isEndpoint)) {
		return errors.New("wss is for a route that takes SOAP, so not for one with rest lines, the console, health or events")
	}
	for _, name := range []string{console.Name, httpapi.HealthName} {
		if slices.Contains(h.Services, name) && (len(h.Services) > 1 || len(h.Params) > 0) {
			return fmt.Errorf("%s needs a route of its own, with no param", name)
		}
	}
	return nil
}

func (h *Handler) checkViews() error {
	caller := slices.IndexFunc(h.Services, needsViews)
	switch {
	case caller < 0 && len(h.Views) > 0:
		return errors.New("views is only for built-in services that call others, such as weft.query")
	case caller >= 0 && len(h.Views) == 0:
		return fmt.Errorf("%s needs views: the names or patterns of the services that it may call", h.Services[caller])
	case slices.ContainsFunc(h.Views, isBuiltin):
		return errors.New("a built-in service cannot be among the views")
	}
	return nil
}

func (h *Handler) checkEvents(app *App) error {
	publishes := slices.Contains(h.Services, httpapi.Publish)
	switch {
	case app.Events == nil && (publishes || slices.Contains(h.Services, httpapi.Events)):
		return errors.New("weft.events and weft.publish need an events block in the weft option")
	case len(h.Accept) > 0 && !publishes:
		return errors.New("accept is only for weft.publish")
	}
	return h.route.Accept.Check()
}
