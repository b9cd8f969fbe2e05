package caddymodule

import (
	"github.com/weft/weft/internal/catalog"
	"github.com/weft/weft/internal/console"
	"github.com/weft/weft/internal/edge"
	"github.com/weft/weft/internal/query"
	"github.com/weft/weft/internal/wsmed"
	"github.com/weft/weft/service"
)

func builtins(config catalog.Config) map[string]catalog.Builtin {
	mediator := wsmed.New(service.Environment{Transport: config.Transport, Allow: config.Allow})
	// These speak HTTP themselves.
	none := func([]service.Service) []service.Service { return nil }
	return map[string]catalog.Builtin{
		"weft.query": {NeedsViews: true, Make: func(views []service.Service) []service.Service {
			return []service.Service{query.ScopeOf(views).Service()}
		}},
		"weft.wsmed": {NeedsViews: true, Make: mediator.Services},
		console.Name: {NeedsViews: true, Make: none},
		edge.Events:  {Make: none},
		edge.Publish: {Make: none},
	}
}
