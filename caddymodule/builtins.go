package caddymodule

import (
	"slices"

	"github.com/weft/weft/internal/front/console"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/front/mcptools"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/lang/wsmed"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/service"
)

// The names that a route can bind and no file defines.
var (
	// builtinServices are those that the catalog makes, with builtins.
	builtinServices = []string{sql.QueryName, "weft.wsmed"}
	// endpoints are no services. A front answers them itself.
	endpoints = []string{console.Name, mcptools.Name, httpapi.HealthName, httpapi.Events, httpapi.Publish}
)

func isBuiltin(name string) bool {
	return slices.Contains(builtinServices, name) || slices.Contains(endpoints, name)
}

// needsViews reports whether a name is that of a built-in which calls other services.
func needsViews(name string) bool {
	return slices.Contains(builtinServices, name) || name == console.Name || name == mcptools.Name
}

func builtins(env service.Environment) map[string]catalog.Builtin {
	query := func(views []service.Service) []guard.Kind { return []guard.Kind{sql.ScopeOf(views).Service()} }
	return map[string]catalog.Builtin{sql.QueryName: query, "weft.wsmed": wsmed.New(env).Services}
}
