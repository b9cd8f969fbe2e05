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
		"lateness":    func() error { e.Lateness = new(caddy.Duration); return duration(d, e.Lateness)() },
		"buffer":      size(d, &e.Buffer),
		"keep":        count(d, &e.Keep, 1),
		"record":      words(d, &e.Record),
		"serve":       param(d, &e.Serve),
		"space":       param(d, &e.Spaces),
	}.parse(d)
}

func (e *Events) brokerConfig() (c nats.Config, err error) {
	paths, err := expandAll([]string{e.Store, e.Credentials, e.CA})
	if err == nil {
		c.URLs, err = expandAll(e.NATS)
	}
	switch isEmbedded := len(e.NATS) == 0; {
	case err != nil:
		return c, err
	case e.Sync != "" && e.Sync != "always":
		return c, fmt.Errorf("sync takes always, not %s", e.Sync)
	case !isEmbedded && e.Store+e.Sync != "":
		return c, errors.New("store and sync are for the embedded server, and cannot stand with nats")
	case isEmbedded && (e.Credentials+e.CA != "" || e.Replicas > 1):
		return c, errors.New("credentials, ca and replicas need nats")
	case isEmbedded:
		c.SyncAlways = e.Sync != ""
		c.Store, err = filepath.Abs(cmp.Or(paths[0], filepath.Join(caddy.AppDataDir(), "weft", "events")))
		return c, err
	}
	for _, address := range c.URLs {
		// Checked here, because the library's error would quote the password.
		if u, err := url.Parse(address); err != nil || u.Host == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return c, errors.New("nats takes URLs such as nats://user:password@host:4222 or tls://host:4222")
		}
	}
	c.Credentials, c.CA = paths[1], paths[2]
	return c, nil
}

func (e *Events) monitorConfig() (c monitor.Config, err error) {
	c = monitor.Config{
		Settings: nats.Settings{
			Retain: cmp.Or(time.Duration(e.Retain), 7*24*time.Hour), Size: cmp.Or(e.Size, 1<<30),
			Deduplicate: cmp.Or(time.Duration(e.Deduplicate), 10*time.Minute), Replicas: e.Replicas,
		},
		Lateness: time.Second, Buffer: cmp.Or(e.Buffer, 32<<20), Keep: e.Keep, Record: e.Record, Remotes: map[string]*url.URL{},
	}
	if e.Lateness != nil {
		c.Lateness = time.Duration(*e.Lateness)
	}
	if min(c.Retain, c.Deduplicate) < time.Second || c.Size < 1<<20 || c.Replicas > 5 || min(int64(c.Lateness), c.Buffer, int64(c.Keep), int64(c.Replicas)) < 0 {
		return c, errors.New("retain and deduplicate must be at least 1s, size at least 1MiB, replicas at most 5, and nothing negative")
	}
	for name, written := range e.Spaces {
		address, err := expand(written)
		if err != nil {
			return c, fmt.Errorf("space %s: %w", name, err)
		}
		if c.Remotes[name], err = url.Parse(address); err != nil || !backend.IsWeb(c.Remotes[name]) || !rules.IsSpaceName(name) {
			return c, fmt.Errorf("space %s: want a space's name, and a URL that starts with http:// or https://", name)
		}
	}
	return c, c.Record.Check()
}

func (a *App) provisionEvents(ctx caddy.Context, services catalog.Config) (*monitor.Monitor, error) {
	where, err := a.Events.brokerConfig()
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
	config.Begin, config.Log = a.gateway.Begin, a.gateway.Log
	config.Announce = func(v *rules.Verdict) {
		caddyEvents.Emit(ctx, "weft_verdict", map[string]any{
			"id": v.ID, "space": v.Space, "rule": v.Rule, "verdict": string(v.Outcome), "happened": v.Happened, "detected": v.Detected,
			"bindings": v.Bindings.ByName(), "witnesses": v.Witnesses,
		})
	}
	// Caddy may stop its servers first, and they would wait for subscribers for ever.
	if err := caddyEvents.On("stopping", onEvent(a.stopServing)); err != nil {
		return nil, err
	}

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
