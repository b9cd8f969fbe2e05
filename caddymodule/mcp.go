package caddymodule

import (
	"errors"
	"log/slog"
	"slices"

	"github.com/weft/weft/internal/front/mcptools"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/sql"
)

// provisionTools sets up a route that binds weft.mcp.
func (h *Handler) provisionTools(app *App, log *slog.Logger) error {
	if err := h.checkTools(); err != nil {
		return located(h.DeclaredAt, err)
	}
	h.tools = mcptools.New(app.gateway, h.Views, h.Params)
	if err := app.checkNames(h.Views, h.DeclaredAt, log); err != nil {
		return err
	}
	if len(h.Params) == 0 {
		return nil
	}
	// An edit could rename the input, and so end the confinement.
	services := app.gateway.Catalog
	check := func(next *catalog.Snapshot) error { return h.checkToolParams(services.Snapshot(), next) }
	if err := services.RequireThat(h.DeclaredAt, check); err != nil {
		return located(h.DeclaredAt, err)
	}
	warn := func() { h.warnOfOpenTools(services.Snapshot(), log) }
	warn()
	services.OnReload(warn)
	return nil
}

func (h *Handler) checkTools() error {
	hasLists := len(h.Rest)+len(h.Validate)+len(h.Understand)+len(h.Accept) > 0
	hasOptions := h.Format+h.Namespace+h.Errors != "" || h.Unwrap || h.SafeGet || h.WSS != nil
	services := slices.DeleteFunc(slices.Clone(h.Views), func(name string) bool { return name == sql.QueryName })
	switch {
	case len(h.Services) > 1 || hasLists || hasOptions:
		return errors.New("weft.mcp needs a route of its own, with nothing but views and param")
	case len(services) == 0:
		return errors.New("weft.mcp needs views: the names or patterns of the services that it offers as tools")
	case slices.ContainsFunc(services, isBuiltin):
		return errors.New("of the built-in services, only weft.query can be among the views of weft.mcp")
	}
	return nil
}
