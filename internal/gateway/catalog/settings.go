package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/service"
)

// Rule gives settings to the services that match any of its patterns.
type Rule struct {
	Patterns []string
	Settings
}

// Settings is a service block. What is nil is left to earlier rules.
type Settings struct {
	Safe        *bool
	Timeout     *time.Duration
	Retries     *int
	Breaker     *Breaker
	Cache       *time.Duration
	Params      map[string]string
	Credentials *backend.Credentials
}

// Breaker opens after a run of failures.
type Breaker struct {
	Failures int
	OpenFor  time.Duration
}

func settingsFor(rules []Rule, name string) Settings {
	s := Settings{Params: map[string]string{}}
	for _, r := range rules {
		if matches(r.Patterns, name) {
			s.Safe, s.Timeout, s.Retries = cmp.Or(r.Safe, s.Safe), cmp.Or(r.Timeout, s.Timeout), cmp.Or(r.Retries, s.Retries)
			s.Breaker, s.Cache, s.Credentials = cmp.Or(r.Breaker, s.Breaker), cmp.Or(r.Cache, s.Cache), cmp.Or(r.Credentials, s.Credentials)
			maps.Copy(s.Params, r.Params)
		}
	}
	return s
}

func valueOr[T any](setting *T, unset T) T {
	if setting == nil {
		return unset
	}
	return *setting
}

func (s Settings) retries() int         { return valueOr(s.Retries, 0) }
func (s Settings) cache() time.Duration { return valueOr(s.Cache, 0) }

// apply returns a signature as callers see it.
func (s Settings) apply(signature service.Signature) service.Signature {
	signature.Safe = valueOr(s.Safe, signature.Safe)
	return inputs.Without(signature, s.Params)
}

func (s Settings) checkParams(signature service.Signature) error {
	for _, input := range signature.Inputs {
		if value, fixed := s.Params[input.Name]; fixed {
			if value == secrets.Masked { // as in a command that has no secrets
				s.Params[input.Name] = types.StandIn(input.Type, value)
			} else if _, fits := types.Normal(input.Type, value); !fits {
				return fmt.Errorf("the param %s for %s is not of type %s", input.Name, signature.Name, input.Type)
			}
		}
	}
	return nil
}
