package caddymodule

import (
	"fmt"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/service"
)

// servicesNamespace has the modules that are a service.Service.
const servicesNamespace = "weft.services"

// parseProvide reads
//
//	provide <name> <module> <args...>
func (a *App) parseProvide(d *caddyfile.Dispenser) error {
	var name, moduleName string
	if !d.Args(&name, &moduleName) {
		return d.Err("provide takes the name of a service, a module in weft.services, and that module's arguments")
	}
	if a.ProvideRaw[name] != nil {
		return d.Errf("the service %s is provided twice", name)
	}
	info, err := caddy.GetModule(servicesNamespace + "." + moduleName)
	if err != nil {
		hint := spelling.Hint(moduleName, slices.Values(moduleNames(servicesNamespace)))
		return d.Errf("this build of Caddy has no module %s.%s%s", servicesNamespace, moduleName, hint)
	}

	module, err := unmarshalModule(d, info)
	if err != nil {
		return err
	}
	if a.ProvideRaw == nil {
		a.ProvideRaw = caddy.ModuleMap{}
	}
	a.ProvideRaw[name] = caddyconfig.JSONModuleObject(module, "module", moduleName, nil)
	return nil
}

// loadProvided provisions the modules, and returns them by the names of their services.
func (a *App) loadProvided(ctx caddy.Context) (map[string]service.Service, error) {
	if len(a.ProvideRaw) == 0 {
		return nil, nil
	}
	modules, err := ctx.LoadModule(a, "ProvideRaw")
	if err != nil {
		return nil, fmt.Errorf("provide: %w", err)
	}
	services := map[string]service.Service{}
	for name, module := range modules.(map[string]any) {
		s, is := module.(service.Service)
		if !is {
			return nil, fmt.Errorf("provide %s: the module %s is not a service.Service", name, caddy.GetModuleID(module))
		}
		services[name] = s
	}
	return services, nil
}
