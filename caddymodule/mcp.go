package caddymodule

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/front/mcptools"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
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
	views := viewsOf(app, h.Views)
	for _, name := range slices.Sorted(maps.Keys(h.Params)) {
		if err := checkToolParam(name, h.Params, views, log); err != nil {
			return located(h.DeclaredAt, err)
		}
	}
	return nil
}

func viewsOf(app *App, patterns []string) (views []service.Signature) {
	snapshot := app.gateway.Catalog.Snapshot()
	for _, name := range snapshot.Match(patterns...) {
		views = append(views, snapshot.Lookup(name).Signature())
	}
	return views
}

// checkToolParam looks for ways in which a param would fail to confine the tools, which nothing else would show.
func checkToolParam(name string, params map[string]string, views []service.Signature, log *slog.Logger) error {
	var declared []string
	for _, view := range views {
		for _, input := range view.Inputs {
			if _, isFixed := params[input.Name]; !isFixed && strings.EqualFold(input.Name, name) {
				return fmt.Errorf("param %s does not fix the input %s of %s, whose letter case differs", name, input.Name, view.Name)
			}
			if hasPart(catalog.ListFields(input.Fields), name) {
				log.Warn("a param does not fix the part of that name inside an input", "param", name, "service", view.Name, "input", input.Name)
			}
			declared = append(declared, input.Name)
		}
	}
	if slices.Contains(declared, name) {
		return nil
	}
	if hint := spelling.Hint(name, slices.Values(declared)); hint != "" {
		return fmt.Errorf("none of the views has the input %s%s", name, hint)
	}
	log.Warn("none of the views declares the input that a param fixes", "param", name)
	return nil
}

func hasPart(parts []catalog.ListedField, name string) bool {
	return slices.ContainsFunc(parts, func(part catalog.ListedField) bool {
		return strings.EqualFold(strings.TrimPrefix(part.Name, "@"), name) || hasPart(part.Fields, name)
	})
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
