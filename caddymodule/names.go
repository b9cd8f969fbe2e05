package caddymodule

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/weft/weft/internal/gateway/catalog"
)

// checkNames refuses an unknown name, now and after any edit. A pattern may be waiting for a new file.
func (a *App) checkNames(patterns []string, declaredAt string, log *slog.Logger) error {
	if len(patterns) == 0 {
		return located(declaredAt, errors.New("no service is named"))
	}
	snapshot := a.gateway.Catalog.Snapshot()
	for _, pattern := range patterns {
		switch {
		case snapshot.Lookup(pattern) != nil:
			a.gateway.Catalog.Require(pattern, declaredAt)
		case isBuiltin(pattern), len(snapshot.Match(pattern)) > 0:
		case catalog.IsPattern(pattern):
			log.Warn("no service matches the pattern yet", "pattern", pattern)
		default:
			return located(declaredAt, fmt.Errorf("unknown service %s%s", pattern, snapshot.Hint(pattern)))
		}
	}
	return nil
}

// checkDefined is checkNames for one name that must not be a pattern or a built-in service.
// An empty name passes. The error does not say where it is declared.
func (a *App) checkDefined(name, declaredAt string) error {
	if name == "" {
		return nil
	}
	if snapshot := a.gateway.Catalog.Snapshot(); snapshot.Lookup(name) == nil {
		return fmt.Errorf("unknown service %s%s", name, snapshot.Hint(name))
	}
	a.gateway.Catalog.Require(name, declaredAt)
	return nil
}

// located says in an error where in the Caddyfile its cause is.
func located(declaredAt string, err error) error {
	if declaredAt == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", declaredAt, err)
}
