package caddymodule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/weft/weft/internal/backend"
)

// sharedThrottle is in shared, so that an old config and a new one keep to one limit together.
type sharedThrottle struct{ backend.Throttle }

type throttleKey struct {
	match, rate string
	concurrency int
}

func (sharedThrottle) Destruct() error { return nil }

func (a *App) throttleOf(s Settings) (t backend.Throttle, err error) {
	if s.Concurrency < 0 {
		return t, errors.New("concurrency is negative")
	}
	if s.Concurrency > 0 {
		t.Concurrency = backend.NewConcurrency(s.Concurrency)
	}
	if s.Rate != "" {
		count, period, err := parseRate(s.Rate)
		if err != nil {
			return t, err
		}
		t.Rate = backend.NewRate(count, period)
	}
	if t == (backend.Throttle{}) {
		return t, nil
	}
	key := throttleKey{match: strings.Join(s.Match, " "), rate: s.Rate, concurrency: s.Concurrency}
	return a.share(key, func() caddy.Destructor { return sharedThrottle{t} }).(sharedThrottle).Throttle, nil
}

// parseRate reads 10/s, or 100/5m.
func parseRate(text string) (count int, period time.Duration, err error) {
	before, after, _ := strings.Cut(text, "/")
	count, countErr := strconv.Atoi(before)
	if strings.IndexAny(after, "0123456789") != 0 {
		after = "1" + after
	}
	period, periodErr := caddy.ParseDuration(after)
	if countErr != nil || periodErr != nil || count < 1 || period <= 0 {
		return 0, 0, fmt.Errorf("want a rate such as 10/s or 100/5m, not %s", text)
	}
	return count, period, nil
}
