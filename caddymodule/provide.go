package caddymodule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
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
	info, err := serviceModule(moduleName)
	if err != nil {
		return d.WrapErr(err)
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
	services := map[string]service.Service{}
	for _, name := range slices.Sorted(maps.Keys(a.ProvideRaw)) {
		s, err := a.loadService(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("provide %s: %w", name, err)
		}
		services[name] = s
	}
	return services, nil
}

func (a *App) loadService(ctx caddy.Context, name string) (service.Service, error) {
	info, config, err := splitModule(a.ProvideRaw[name])
	if err != nil {
		return nil, err
	}
	blank, is := info.New().(service.Service)
	if !is {
		return nil, fmt.Errorf("the module %s is not a service.Service", info.ID)
	}
	module, err := ctx.LoadModuleByID(string(info.ID), config)
	if err == nil {
		return module.(service.Service), nil
	}
	// An offline command must work without the secrets or the servers that a module may need.
	if !a.isOffline || caddy.StrictUnmarshalJSON(config, blank) != nil {
		return nil, err
	}
	a.gateway.Log.Warn(fmt.Sprintf("provide %s: only its signature is used, and calls of it fail: %v", name, err))
	return unprovisioned{Service: blank, err: err}, nil
}

// splitModule returns the module that a service's config names, and the rest of that config.
func splitModule(raw json.RawMessage) (caddy.ModuleInfo, json.RawMessage, error) {
	var config map[string]json.RawMessage
	var name string
	if json.Unmarshal(raw, &config) != nil || json.Unmarshal(config["module"], &name) != nil {
		return caddy.ModuleInfo{}, nil, errors.New(`want an object with the module's name under "module"`)
	}
	delete(config, "module")
	info, err := serviceModule(name)
	return info, caddyconfig.JSON(config, nil), err
}

func serviceModule(name string) (caddy.ModuleInfo, error) {
	info, err := caddy.GetModule(servicesNamespace + "." + name)
	if err != nil {
		hint := spelling.Hint(name, slices.Values(moduleNames(servicesNamespace)))
		return info, fmt.Errorf("this build of Caddy has no module %s.%s%s", servicesNamespace, name, hint)
	}
	return info, nil
}

// unprovisioned has a service's signature, and cannot be called.
type unprovisioned struct {
	service.Service
	err error
}

func (u unprovisioned) Call(context.Context, service.Message) (service.Message, error) {
	return service.Message{}, service.NewFault(http.StatusInternalServerError, "it could not be set up: %v", u.err)
}
