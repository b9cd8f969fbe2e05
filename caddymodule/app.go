// Package caddymodule registers Weft with Caddy. Import it for that effect, or name it to xcaddy.
//
// It is the only package that knows Caddy, and it does little but turn config into the
// gateway and its fronts. Start reading at [App.Provision], which is the app "weft" and the
// Caddyfile's global option. [Handler] and [Filter] are the directives weft and weft_filter,
// upstream.go makes transports of reverse_proxy, and command.go adds "caddy weft".
//
// Other modules can extend Weft in two namespaces. One in weft.auth is an [Authenticator],
// and one in weft.services is a service.Service. docs/extending.md has an example of each.
package caddymodule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/natsworker"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/service"
)

func init() { caddy.RegisterModule(new(App)) }

// App holds the catalog of services that weft handlers bind to routes.
type App struct {
	// The folders that hold definitions. They are read recursively, and watched.
	// Default: ./services
	Services []string `json:"services,omitempty"`

	// The configs of reverse_proxy handlers, by host name. A call to such a host
	// goes through that handler, which decides the address and TLS.
	Upstreams caddy.ModuleMap `json:"upstreams,omitempty"`

	// Services that are written in Go, by their names.
	ProvideRaw caddy.ModuleMap `json:"provide,omitempty" caddy:"namespace=weft.services inline_key=module"`

	// The origins that computed URLs, redirects and links may reach, beside those
	// written in a definition. A host may start with "*.".
	Allow []string `json:"allow,omitempty"`

	// Settings for services. Where several entries match, later ones win.
	Settings []Settings `json:"settings,omitempty"`

	// How many calls of a parallel loop or a query run at once: "adaptive MAX", "fixed N" or
	// "aff_applyp P [drop]". Default: "adaptive 128"
	Fanout string `json:"fanout,omitempty"`

	// What one request may use.
	Limits Limits `json:"limits,omitzero"`

	// Events and their rules. Without it, none are made and no NATS is started.
	Events *Events `json:"events,omitempty"`

	gateway     *gateway.Gateway
	stopServing context.CancelFunc
	log         *slog.Logger // unless nil, in place of Caddy's
	// isCommand means that no server will run.
	isCommand bool
	// isOffline means that there may be no backends, and no secrets.
	isOffline bool
	// writesDraft means that an empty definition may be the file that the output is going to.
	writesDraft bool
	// sharedKeys are those that the app holds in shared.
	sharedKeys []any
	// servers are those that have a route or a filter of this app.
	servers      []*caddyhttp.Server
	workers      []*natsworker.Worker
	unsubscribes []func() // of the workers
	watching     sync.WaitGroup
}

// CaddyModule returns the Caddy module information.
func (*App) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "weft", New: func() caddy.Module { return new(App) }}
}

// Provision loads the definitions, so that caddy validate checks them too.
func (a *App) Provision(ctx caddy.Context) error {
	if err := a.provisionGateway(ctx); err != nil {
		return err
	}
	config, err := a.catalogConfig(ctx)
	if err != nil {
		return err
	}
	a.gateway.Server = newServer(config.Settings, a.Upstreams)
	warnOfHeaderUp(a.Upstreams, a.gateway.Log)
	if a.Events != nil {
		a.gateway.Monitor, err = a.provisionEvents(ctx, config)
		if err != nil {
			return fmt.Errorf("events: %w", err)
		}
	}
	config.Monitor = a.gateway.Monitor
	config.Chains = a.chainHost()
	a.gateway.Catalog, err = catalog.Open(config, catalogInService())
	if err != nil {
		return err
	}

	// What names a service can be checked only now.
	for _, s := range a.Settings {
		if err := a.checkNames(s.Match, s.DeclaredAt, a.gateway.Log); err != nil {
			return err
		}
	}
	if a.Events != nil {
		return a.provisionWorkers(config.Chains.Detached)
	}
	return nil
}

// provisionGateway makes one that has no catalog yet.
func (a *App) provisionGateway(ctx caddy.Context) (err error) {
	a.gateway = &gateway.Gateway{Log: cmp.Or(a.log, ctx.Slogger())}
	a.gateway.Serving, a.stopServing = context.WithCancel(context.Background())
	a.gateway.Limits, err = a.Limits.resolve()
	if err != nil {
		return err
	}
	if err := a.provisionMemory(ctx); err != nil {
		return err
	}
	a.gateway.Fanout, err = fanout.Parse(strings.Fields(a.Fanout))
	if err != nil {
		return err
	}
	return ctx.GetMetricsRegistry().Register(a.gateway.Fanout)
}

// appFor returns the app to a handler that is being provisioned, and has the handler's server
// tell each request its connection.
func appFor(ctx caddy.Context) (*App, error) {
	loaded, err := ctx.App("weft")
	if err != nil {
		return nil, err
	}
	a := loaded.(*App)
	if server, found := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server); found && !slices.Contains(a.servers, server) {
		a.servers = append(a.servers, server)
		server.RegisterConnContext(codec.WithConnection)
	}
	return a, nil
}

func (a *App) folders() ([]string, error) {
	if len(a.Services) == 0 {
		return []string{"services"}, nil
	}
	return expandAll(a.Services)
}

func (a *App) catalogConfig(ctx caddy.Context) (config catalog.Config, err error) {
	config.Log = a.gateway.Log
	config.Metrics = catalog.NewMetrics(ctx.GetMetricsRegistry())
	config.SkipsEmptyFiles = a.writesDraft
	config.Folders, err = a.folders()
	if err != nil {
		return config, err
	}
	config.Allow, err = a.allowed()
	if err != nil {
		return config, err
	}
	for _, s := range a.Settings {
		block, err := a.blockOf(ctx, s)
		if err != nil {
			return config, located(s.DeclaredAt, fmt.Errorf("service %s: %w", strings.Join(s.Match, " "), err))
		}
		config.Settings = append(config.Settings, block)
	}
	config.Transport, err = loadUpstreams(ctx, a.Upstreams)
	if err != nil {
		return config, err
	}
	config.UpstreamConfig = upstreamConfigs(a.Upstreams)
	config.Builtins = builtins(service.Environment{Transport: config.Transport, Allow: config.Allow})
	config.Endpoints = endpoints
	config.ProvidedConfigs = map[string]string{}
	for name, raw := range a.ProvideRaw {
		config.ProvidedConfigs[name] = configText(raw)
	}
	config.Provided, err = a.loadProvided(ctx)
	return config, err
}

// blockOf returns some settings for the catalog, with the parts that outlast a reload.
func (a *App) blockOf(ctx caddy.Context, s Settings) (catalog.ServiceBlock, error) {
	block, err := s.block(ctx)
	if err != nil {
		return block, err
	}
	if s.Auth != nil && slices.Contains(builtinSchemes, s.Auth.Scheme) {
		block.Credentials = a.shareCredentials(block.Credentials, s.Auth.TokenURL)
	}
	block.Throttle, err = a.throttleOf(s)
	return block, err
}

func (a *App) allowed() (func(*url.URL) bool, error) {
	origins, err := expandAll(a.Allow)
	if err != nil {
		return nil, err
	}
	allowed, err := backend.ParseAllowed(origins)
	return allowed.Has, err
}

// Start starts the monitor, and watches the folders: Caddy itself would not notice a
// changed definition.
func (a *App) Start() error {
	a.share(headroomKey{}, newHeadroom)
	if a.gateway.Monitor != nil {
		if err := a.gateway.Monitor.Start(); err != nil {
			return err
		}
		if err := a.startWorkers(); err != nil {
			return errors.Join(err, a.Stop())
		}
	} else if a.gateway.Catalog.Snapshot().HasRules() {
		a.gateway.Log.Warn("the rules are not evaluated, because the weft option has no events block")
	}
	a.takeOver()
	a.watching.Go(func() { a.gateway.Catalog.Watch(a.gateway.Serving) })
	return nil
}

// Stop ends the watching. Requests in flight keep their services.
func (a *App) Stop() error {
	a.standDown()
	if a.stopServing != nil {
		a.stopServing()
	}
	a.watching.Wait()
	if a.gateway != nil && a.gateway.Monitor != nil {
		a.gateway.Monitor.Stop()
	}
	return nil
}

// Cleanup waits for one-way handlers and compensations, and then stops NATS, unless the next config has them too.
func (a *App) Cleanup() (err error) {
	// Not in Stop, which may come while this gateway's own requests still need its workers.
	for _, unsubscribe := range a.unsubscribes {
		unsubscribe()
	}
	for _, key := range slices.Backward(a.sharedKeys) {
		_, failed := shared.Delete(key)
		err = errors.Join(err, failed)
	}
	a.sharedKeys = nil
	a.unsubscribes = nil
	return err
}

var (
	_ caddy.App          = (*App)(nil)
	_ caddy.Provisioner  = (*App)(nil)
	_ caddy.CleanerUpper = (*App)(nil)
)
