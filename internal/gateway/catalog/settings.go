package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/service"
)

// ServiceBlock gives settings to the services that match any of its patterns.
type ServiceBlock struct {
	Patterns []string
	Settings
}

// Settings change how a service is called. What is nil is left to earlier blocks.
// A new field needs a line in settingsFor, and a place in version.
type Settings struct {
	Safe        *bool
	Timeout     *time.Duration
	Retries     *int
	Breaker     *Breaker
	Cache       *time.Duration
	Params      map[string]string
	Credentials *backend.Credentials
	Headers     []Header
	Faults      backend.FaultRules
	Login       *Login
	Validate    *wsdl.Validation
	MTOM        *bool
	WSS         *wss.Policy
	// Throttle's limits are shared by all the services of the block that sets them.
	Throttle backend.Throttle

	// A load fills these in. loginService is the one that Login names, and varies are the
	// headers of the service and of all that it calls whose values depend on the client.
	loginService *draft
	varies       []string
}

// Breaker opens after a run of failures.
type Breaker struct {
	Failures int
	OpenFor  time.Duration
}

func settingsFor(blocks []ServiceBlock, name string) Settings {
	s := Settings{Params: map[string]string{}}
	for _, block := range blocks {
		if !matches(block.Patterns, name) {
			continue
		}
		s.Safe = cmp.Or(block.Safe, s.Safe)
		s.Timeout = cmp.Or(block.Timeout, s.Timeout)
		s.Retries = cmp.Or(block.Retries, s.Retries)
		s.Breaker = cmp.Or(block.Breaker, s.Breaker)
		s.Cache = cmp.Or(block.Cache, s.Cache)
		s.Credentials = cmp.Or(block.Credentials, s.Credentials)
		s.Login = cmp.Or(block.Login, s.Login)
		s.Validate = cmp.Or(block.Validate, s.Validate)
		s.MTOM = cmp.Or(block.MTOM, s.MTOM)
		s.WSS = cmp.Or(block.WSS, s.WSS)
		s.Throttle.Rate = cmp.Or(block.Throttle.Rate, s.Throttle.Rate)
		s.Throttle.Concurrency = cmp.Or(block.Throttle.Concurrency, s.Throttle.Concurrency)
		s.Headers = overriding(s.Headers, block.Headers)
		s.Faults = slices.Concat(block.Faults, s.Faults) // the first that matches counts
		maps.Copy(s.Params, block.Params)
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
	signature.Statuses = slices.Clone(signature.Statuses)
	for _, rule := range s.Faults {
		signature.Statuses = append(signature.Statuses, rule.Status)
	}
	if s.loginService != nil {
		signature = inputs.Without(signature, s.loginService.outputNames())
	}
	return inputs.Without(signature, s.Params)
}

// checkParams finds at load a fixed input that would fail every call.
func (s Settings) checkParams(signature service.Signature) error {
	for _, input := range signature.Inputs {
		value, isFixed := s.Params[input.Name]
		if !isFixed {
			continue
		}
		// A command that has no secrets gives the mask, which needs to be of the input's type.
		if value == secrets.Masked {
			s.Params[input.Name] = types.StandIn(input.Type, value)
			continue
		}
		if _, fits := types.Normal(input.Type, value); !fits {
			return fmt.Errorf("the param %s for %s is not of type %s", input.Name, signature.Name, input.Type)
		}
	}
	return nil
}

// version is equal for settings that have the same effect.
func (s Settings) version() version {
	// fmt prints a map in the order of its keys.
	text := fmt.Appendf(nil, "%s %d %d %d %d %q %q",
		describeSwitch(s.Safe), valueOr(s.Timeout, 0), s.retries(), valueOr(s.Breaker, Breaker{}), s.cache(), s.Params, s.Credentials.Version())
	// The throttle is left out, as it changes no reply.
	login := valueOr(s.Login, Login{})
	text = fmt.Appendf(text, "%#v %#v %q %q", s.Headers, s.Faults, login.Service, login.Expired)
	text = fmt.Appendf(text, "%v %s %s", valueOr(s.Validate, wsdl.Validation{}), describeSwitch(s.MTOM), valueOr(s.WSS, wss.Policy{}).Version())
	return sha256.Sum256(text)
}

func describeSwitch(setting *bool) string {
	if setting == nil {
		return "as defined"
	}
	return strconv.FormatBool(*setting)
}
