package caddymodule

import (
	"encoding/json"
	"net/url"
	"slices"
	"sync"

	"github.com/caddyserver/caddy/v2"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/gateway/catalog"
)

// shared holds what must outlive both the old and the new config of a reload.
var shared = caddy.NewUsagePool()

// share returns the value under a key, and makes it unless another config has.
func (a *App) share(key any, create func() caddy.Destructor) any {
	a.sharedKeys = append(a.sharedKeys, key)
	value, _, _ := shared.LoadOrNew(key, func() (caddy.Destructor, error) { return create(), nil })
	return value
}

// running is the apps that have started and not stopped. The last is the one in service, which
// is the one before it again if a new config fails to start.
var running struct {
	sync.Mutex
	apps []*App
}

// takeOver makes the app the one in service.
func (a *App) takeOver() {
	running.Lock()
	defer running.Unlock()
	running.apps = append(running.apps, a)
	a.applyTotalMemory()
}

// standDown undoes takeOver. It does nothing if that was not called.
func (a *App) standDown() {
	running.Lock()
	defer running.Unlock()
	running.apps = slices.DeleteFunc(running.apps, func(other *App) bool { return other == a })
	if len(running.apps) > 0 {
		running.apps[len(running.apps)-1].applyTotalMemory()
	}
}

// catalogInService returns the one from which a new config keeps what has not changed, or nil.
func catalogInService() *catalog.Catalog {
	running.Lock()
	defer running.Unlock()
	if len(running.apps) == 0 {
		return nil
	}
	return running.apps[len(running.apps)-1].gateway.Catalog
}

// configText returns a text that changes when a module's config does, or a placeholder in it.
func configText(config json.RawMessage) string {
	return string(config) + caddy.NewReplacer().ReplaceKnown(string(config), "")
}

// sharedCredentials lets an OAuth2 token outlast a reload. It is only for the built-in schemes,
// since another module may end with its config.
type sharedCredentials struct{ *backend.Credentials }

type credentialsKey struct{ version, tokenUpstream string }

func (sharedCredentials) Destruct() error { return nil }

func (a *App) shareCredentials(own *backend.Credentials, tokenURL string) *backend.Credentials {
	key := credentialsKey{version: own.Version()}
	if issuer, err := url.Parse(caddy.NewReplacer().ReplaceKnown(tokenURL, "")); err == nil {
		key.tokenUpstream = upstreamConfigs(a.Upstreams)(issuer)
	}
	create := func() caddy.Destructor { return sharedCredentials{own} }
	return a.share(key, create).(sharedCredentials).Credentials
}
