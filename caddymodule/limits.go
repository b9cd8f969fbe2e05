package caddymodule

import (
	"errors"
	"fmt"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/request/limits"
)

// Limits bounds each request, and all of them together. Passing one is a fault that names it.
type Limits struct {
	// Bytes in a request's body. Default: 10 MiB
	RequestBody int64 `json:"request_body,omitempty"`
	// Bytes in a backend's reply, after decompression. Default: 32 MiB
	ReplyBody int64 `json:"reply_body,omitempty"`
	// Bytes that one request may read and build. Default: 256 MiB
	Memory int64 `json:"memory,omitempty"`
	// Bytes that all requests together may read and build. Past it, the largest are refused
	// first. Default: half of what GOMEMLIMIT, the cgroup or the machine allows
	TotalMemory int64 `json:"total_memory,omitempty"`
	// How long a request may take. Default: 30s
	Timeout caddy.Duration `json:"timeout,omitempty"`
	// How long a client may take to read each 64 KiB of its reply. Default: 10s, or timeout if that is less
	SendTimeout caddy.Duration `json:"send_timeout,omitempty"`
	// How long one compensate block of a script may take. Default: 30s
	CompensationTimeout caddy.Duration `json:"compensation_timeout,omitempty"`
	// Backend calls that one request may make. Default: 10000
	Calls int `json:"calls,omitempty"`
	// How deeply services may call each other. Default: 16
	Nesting int `json:"nesting,omitempty"`
	// How deeply XML or JSON may nest. Default: 256
	Depth int `json:"depth,omitempty"`
	// Requests that the gateway serves at once. Default: 4096
	InFlight int `json:"in_flight,omitempty"`
	// One-way handlers of chains that run at once. Default: 1024
	Oneway int `json:"oneway,omitempty"`
}

// maxDepth keeps the depth and nesting limits within what a goroutine's stack holds.
const maxDepth = 10_000

func (l Limits) resolve() (limits.Limits, error) {
	leastSize := min(l.RequestBody, l.ReplyBody, l.Memory, l.TotalMemory)
	leastCount := min(l.Calls, l.Nesting, l.Depth, l.InFlight, l.Oneway)
	if leastSize < 0 || leastCount < 0 || min(l.Timeout, l.SendTimeout, l.CompensationTimeout) < 0 {
		return limits.Limits{}, errors.New("limits: none may be negative")
	}
	if max(l.Depth, l.Nesting) > maxDepth {
		return limits.Limits{}, fmt.Errorf("limits: depth and nesting may be at most %d", maxDepth)
	}
	return limits.Limits{
		RequestBody: l.RequestBody,
		ReplyBody:   l.ReplyBody,
		Memory:      l.Memory,
		Timeout:     time.Duration(l.Timeout),
		SendTimeout: time.Duration(l.SendTimeout),
		Calls:       l.Calls,
		Nesting:     l.Nesting,
		Depth:       l.Depth,
		InFlight:    l.InFlight,
		Oneway:      l.Oneway,

		CompensationTimeout: time.Duration(l.CompensationTimeout),
	}.OrDefault(), nil
}

func (l *Limits) parse(d *caddyfile.Dispenser) error {
	return options{
		"request_body": size(d, &l.RequestBody),
		"reply_body":   size(d, &l.ReplyBody),
		"memory":       size(d, &l.Memory),
		"total_memory": size(d, &l.TotalMemory),
		"timeout":      duration(d, &l.Timeout),
		"send_timeout": duration(d, &l.SendTimeout),
		"calls":        count(d, &l.Calls, 1),
		"nesting":      count(d, &l.Nesting, 1),
		"depth":        count(d, &l.Depth, 1),
		"oneway":       count(d, &l.Oneway, 1),
		"in_flight":    count(d, &l.InFlight, 1),

		"compensation_timeout": duration(d, &l.CompensationTimeout),
	}.parse(d)
}
