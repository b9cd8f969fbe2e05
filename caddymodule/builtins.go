package caddymodule

import (
	"github.com/weft/weft/internal/front/console"
	"github.com/weft/weft/internal/front/httpapi"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/lang/wsmed"
	"github.com/weft/weft/service"
)

func builtins(config catalog.Config) map[string]catalog.Builtin {
	mediator := wsmed.New(service.Environment{Transport: config.Transport, Allow: config.Allow})
	// These speak HTTP themselves.
	none := func([]service.Service) []service.Service { return nil }
	return map[string]catalog.Builtin{
		"weft.query": {NeedsViews: true, Make: func(views []service.Service) []service.Service {
			return []service.Service{sql.ScopeOf(views).Service()}
		}},
		"weft.wsmed":    {NeedsViews: true, Make: mediator.Services},
		console.Name:    {NeedsViews: true, Make: none},
		httpapi.Events:  {Make: none},
		httpapi.Publish: {Make: none},
	}
}
