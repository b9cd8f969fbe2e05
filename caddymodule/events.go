package caddymodule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyevents"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/events/monitor"
	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/service"
)

// Events turns on the making of events, and the evaluation of *.rules files.
// Global placeholders in its paths and URLs are expanded when the config loads.
type Events struct {
	// The folder of the embedded NATS server. Default: weft/events in Caddy's data folder
	Store string `json:"store,omitempty"`
	// "always" makes the embedded server sync each event to disk. Default: every second
	Sync string `json:"sync,omitempty"`

	// The URLs of an existing NATS server or cluster, in place of the embedded one.
	NATS []string `json:"nats,omitempty"`
	// A NATS credentials file.
	Credentials string `json:"credentials,omitempty"`
	// A PEM file of the authority that signed the NATS servers' certificates.
	CA string `json:"ca,omitempty"`
	// How many servers hold each event. Default: 3 on a cluster, else 1
	Replicas int `json:"replicas,omitempty"`

	// How long events and verdicts are kept. Default: 7d
	Retain caddy.Duration `json:"retain,omitempty"`
	// Bytes that a space may take on disk. Default: 1 GiB
	Size int64 `json:"size,omitempty"`
	// How long an event's source and id are remembered. Default: 10m
	Deduplicate caddy.Duration `json:"deduplicate,omitempty"`
	// How long to wait for events that come out of order. Default: 1s
	Lateness *caddy.Duration `json:"lateness,omitempty"`
	// Bytes of events that may wait to be stored. Default: 32 MiB
	Buffer int64 `json:"buffer,omitempty"`
	// How many occurrences one operator, rule or fluent may hold. Default: 250000
	Keep int `json:"keep,omitempty"`

	// Patterns of the types, or services, whose events are made though no rule names them.
	Record []string `json:"record,omitempty"`
	// The URLs of the weft.events routes of spaces on other gateways, by name.
	Spaces map[string]string `json:"spaces,omitempty"`
	// The services that handle the messages of chains as workers, by NATS subject.
	Serve map[string]string `json:"serve,omitempty"`
}

func (e *Events) parse(d *caddyfile.Dispenser) error {
	return options{
		"store":       word(d, &e.Store),
		"sync":        word(d, &e.Sync),
		"nats":        words(d, &e.NATS),
		"credentials": word(d, &e.Credentials),
		"ca":          word(d, &e.CA),
		"replicas":    count(d, &e.Replicas, 1),
		"retain":      duration(d, &e.Retain),
		"size":        size(d, &e.Size),
		"deduplicate": duration(d, &e.Deduplicate),
		"lateness":    optionalDuration(d, &e.Lateness),
		"buffer":      size(d, &e.Buffer),
		"keep":        count(d, &e.Keep, 1),
		"record":      words(d, &e.Record),
		"serve":       param(d, &e.Serve),
		"space":       param(d, &e.Spaces),
	}.parse(d)
}

// natsConfig says which NATS to use.
func (e *Events) natsConfig() (nats.Config, error) {
	if e.Sync != "" && e.Sync != "always" {
		return nats.Config{}, fmt.Errorf("sync takes always, not %s", e.Sync)
	}
	if len(e.NATS) == 0 {
		return e.embeddedConfig()
	}
	return e.externalConfig()
}

func (e *Events) embeddedConfig() (nats.Config, error) {
	if e.Credentials != "" || e.CA != "" || e.Replicas > 1 {
		return nats.Config{}, errors.New("credentials, ca and replicas need nats")
	}
	store, err := expand(e.Store)
	if err != nil {
		return nats.Config{}, err
	}
	store, err = filepath.Abs(cmp.Or(store, filepath.Join(caddy.AppDataDir(), "weft", "events")))
	return nats.Config{Store: store, SyncAlways: e.Sync != ""}, err
}

func (e *Events) externalConfig() (nats.Config, error) {
	if e.Store != "" || e.Sync != "" {
		return nats.Config{}, errors.New("store and sync are for the embedded server, and cannot stand with nats")
	}
	urls, err := expandAll(e.NATS)
	if err != nil {
		return nats.Config{}, err
	}
	for _, address := range urls {
		// Checked here, because the library's error would quote the password.
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nats.Config{}, errors.New("nats takes URLs such as nats://user:password@host:4222 or tls://host:4222")
		}
	}
	c := nats.Config{URLs: urls, Credentials: e.Credentials, CA: e.CA}
	err = expandInPlace(&c.Credentials, &c.CA)
	return c, err
}

func (e *Events) monitorConfig() (c monitor.Config, err error) {
	c = monitor.Config{
		Settings: nats.Settings{
			Retain:      cmp.Or(time.Duration(e.Retain), 7*24*time.Hour),
			Size:        cmp.Or(e.Size, 1<<30),
			Deduplicate: cmp.Or(time.Duration(e.Deduplicate), 10*time.Minute),
			Replicas:    e.Replicas,
		},
		Lateness: time.Second,
		Buffer:   cmp.Or(e.Buffer, 32<<20),
		Keep:     e.Keep,
		Record:   e.Record,
	}
	if e.Lateness != nil {
		c.Lateness = time.Duration(*e.Lateness)
	}
	isTooSmall := min(c.Retain, c.Deduplicate) < time.Second || c.Size < 1<<20
	isNegative := c.Lateness < 0 || c.Buffer < 0 || c.Keep < 0 || c.Replicas < 0
	if isTooSmall || isNegative || c.Replicas > 5 {
		return c, errors.New("retain and deduplicate must be at least 1s, size at least 1MiB, replicas at most 5, and nothing negative")
	}
	c.Remotes, err = e.remotes()
	if err != nil {
		return c, err
	}
	return c, c.Record.Check()
}

func (e *Events) remotes() (map[string]*url.URL, error) {
	remotes := map[string]*url.URL{}
	for name, written := range e.Spaces {
		address, err := expand(written)
		if err != nil {
			return nil, fmt.Errorf("space %s: %w", name, err)
		}
		u, err := url.Parse(address)
		if err != nil || !backend.IsWeb(u) || !rules.IsSpaceName(name) {
			return nil, fmt.Errorf("space %s: want a space's name, and a URL that starts with http:// or https://", name)
		}
		remotes[name] = u
	}
	return remotes, nil
}

func (a *App) provisionEvents(ctx caddy.Context, services catalog.Config) (*monitor.Monitor, error) {
	where, err := a.Events.natsConfig()
	if err != nil {
		return nil, err
	}
	config, err := a.Events.monitorConfig()
	if err != nil {
		return nil, err
	}
	loaded, err := ctx.App("events")
	if err != nil {
		return nil, err
	}
	caddyEvents := loaded.(*caddyevents.App)
	config.Environment = service.Environment{Transport: services.Transport, Allow: services.Allow}
	config.Begin = a.gateway.Begin
	config.Log = a.gateway.Log
	config.Announce = func(v *rules.Verdict) {
		caddyEvents.Emit(ctx, "weft_verdict", map[string]any{
			"id":        v.ID,
			"space":     v.Space,
			"rule":      v.Rule,
			"verdict":   string(v.Outcome),
			"happened":  v.Happened,
			"detected":  v.Detected,
			"bindings":  v.Bindings.ByName(),
			"witnesses": v.Witnesses,
		})
	}
	// Caddy may stop its servers first, and they would wait for subscribers for ever.
	if err := caddyEvents.On("stopping", onEvent(a.stopServing)); err != nil {
		return nil, err
	}

	// Configs that name the same NATS share one node.
	key := strings.Join(append([]string{where.Store, where.Credentials, where.CA}, where.URLs...), "\n")
	node := a.share(key, func() caddy.Destructor { return monitor.NewNode(where) }).(*monitor.Node)
	if node.Config.SyncAlways != where.SyncAlways {
		return nil, errors.New("a change of sync needs a restart")
	}
	m := monitor.New(node, config, func() *monitor.Plan { return a.gateway.Catalog.Snapshot().Events })
	return m, ctx.GetMetricsRegistry().Register(m.Metrics())
}

type onEvent func()

func (f onEvent) Handle(context.Context, caddy.Event) error {
	f()
	return nil
}
