package caddymodule

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/soap/wsdl"
)

// Settings changes how some services are called. What it leaves out is left to
// earlier entries.
type Settings struct {
	// The names of services, or patterns such as "geo.*".
	Match []string `json:"match"`

	// Whether the services change nothing, and so may be cached and retried.
	// Default: what their definitions imply
	Safe *bool `json:"safe,omitempty"`

	// How long one attempt may take. Default: the request's timeout alone
	Timeout *caddy.Duration `json:"timeout,omitempty"`

	// How often a safe service is tried again after a failure that may pass.
	// Default: 0
	Retries *int `json:"retries,omitempty"`

	// Refuses calls for a while after a run of failures. Default: none
	Breaker *Breaker `json:"breaker,omitempty"`

	// How long a safe service's replies are kept. Default: 0
	Cache *caddy.Duration `json:"cache,omitempty"`

	// Inputs that callers cannot set or see. Global placeholders are expanded
	// when the config loads.
	Params map[string]string `json:"params,omitempty"`

	// How the services authenticate to their backends.
	Auth *Auth `json:"auth,omitempty"`

	// Headers for each backend request, by name. Placeholders are those of the client's request.
	Headers map[string]string `json:"headers,omitempty"`
	// Statuses for the backends' faults. The first that matches counts.
	Faults []FaultStatus `json:"faults,omitempty"`
	// A service that has to run first.
	Login *Login `json:"login,omitempty"`
	// How many backend requests the services together may make in a time, as in "10/s" or "100/5m".
	Rate string `json:"rate,omitempty"`
	// How many backend requests the services together may have under way.
	Concurrency int `json:"concurrency,omitempty"`
	// Which messages of imported operations are held to their schema: "request", "reply", both, or "off".
	// Default: off
	Validate []string `json:"validate,omitempty"`
	// Whether SOAP requests are sent as MTOM. Default: what the WSDL's policy asks for
	MTOM *bool `json:"mtom,omitempty"`
	// Signs SOAP requests, and verifies their replies. It replaces all of an earlier entry's.
	WSS *WSS `json:"wss,omitempty"`
	// Where this was written, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`
}

// Breaker is a circuit breaker.
type Breaker struct {
	// How many failures in a row open it. Zero turns it off.
	Failures int `json:"failures"`
	// How long it stays open before one call is let through.
	OpenFor caddy.Duration `json:"open_for"`
}

// FaultStatus is the status for some of a backend's faults, which are then not retried.
type FaultStatus struct {
	// A pattern for the fault's code, its name in the WSDL, or its HTTP status.
	Match  string `json:"match"`
	Status int    `json:"status"`
}

// Login is a service whose outputs and cookies go with the calls of others.
type Login struct {
	Service string `json:"service"`
	// Patterns for the codes of faults that call for a new login. A 401 always does.
	Expired []string `json:"expired,omitempty"`
}

// parse reads
//
//	service <pattern...> {
//		safe [true|false]
//		timeout <duration>
//		retries <count>
//		breaker <failures> <duration>
//		cache <duration>
//		param <name> <value>
//		auth <scheme> <args...>
//		header <name> <value>
//		fault <pattern> <status>
//		login <service> [<pattern...>]
//		rate <count>/<duration>
//		concurrency <count>
//		validate [request] [reply] | off
//		mtom [true|false]
//		wss { ... }
//	}
func (s *Settings) parse(d *caddyfile.Dispenser) error {
	s.DeclaredAt = position(d)
	s.Match = d.RemainingArgs()
	if len(s.Match) == 0 {
		return d.ArgErr()
	}
	return options{
		"safe":    optionalFlag(d, &s.Safe),
		"timeout": optionalDuration(d, &s.Timeout),
		"retries": func() error {
			s.Retries = new(int)
			return count(d, s.Retries, 0)()
		},
		"breaker": func() error {
			s.Breaker = new(Breaker)
			return s.Breaker.parse(d)
		},
		"cache": optionalDuration(d, &s.Cache),
		"param": param(d, &s.Params),
		"auth": func() error {
			s.Auth = new(Auth)
			return s.Auth.parse(d)
		},
		"header":      param(d, &s.Headers),
		"fault":       func() error { return s.parseFault(d) },
		"login":       func() error { return s.parseLogin(d) },
		"rate":        word(d, &s.Rate),
		"concurrency": count(d, &s.Concurrency, 1),
		"validate":    validateWords(d, &s.Validate),
		"mtom":        optionalFlag(d, &s.MTOM),
		"wss":         wssBlock(d, &s.WSS),
	}.parse(d)
}

func validateWords(d *caddyfile.Dispenser, into *[]string) func() error {
	return func() error {
		if err := words(d, into)(); err != nil {
			return err
		}
		if _, err := validationOf(*into); err != nil {
			return d.WrapErr(err)
		}
		return nil
	}
}

// validationOf returns nil for no words.
func validationOf(words []string) (*wsdl.Validation, error) {
	if len(words) == 0 {
		return nil, nil
	}
	v := new(wsdl.Validation)
	for _, word := range words {
		switch {
		case word == "request":
			v.Request = true
		case word == "reply":
			v.Reply = true
		case word != "off" || len(words) > 1:
			return nil, fmt.Errorf("validate takes request, reply or both, or else off; not %s", word)
		}
	}
	return v, nil
}

func (s *Settings) parseFault(d *caddyfile.Dispenser) error {
	var f FaultStatus
	if !d.Args(&f.Match) {
		return d.ArgErr()
	}
	if err := count(d, &f.Status, http.StatusBadRequest)(); err != nil {
		return err
	}
	s.Faults = append(s.Faults, f)
	return nil
}

func (s *Settings) parseLogin(d *caddyfile.Dispenser) error {
	s.Login = new(Login)
	if !d.Args(&s.Login.Service) {
		return d.ArgErr()
	}
	s.Login.Expired = d.RemainingArgs()
	return nil
}

func (b *Breaker) parse(d *caddyfile.Dispenser) error {
	if err := count(d, &b.Failures, 0)(); err != nil {
		return err
	}
	if b.Failures == 0 {
		return nil
	}
	return duration(d, &b.OpenFor)()
}

// block returns the settings for the catalog, with their placeholders expanded.
func (s Settings) block(ctx caddy.Context) (block catalog.ServiceBlock, err error) {
	if s.Timeout != nil && *s.Timeout < 0 {
		return block, errors.New("timeout is negative")
	}
	block.Patterns = s.Match
	block.Settings = catalog.Settings{
		Safe:    s.Safe,
		Timeout: (*time.Duration)(s.Timeout),
		Retries: s.Retries,
		Cache:   (*time.Duration)(s.Cache),
		Params:  map[string]string{},
		MTOM:    s.MTOM,
	}
	block.Validate, err = validationOf(s.Validate)
	if err != nil {
		return block, err
	}
	if s.Breaker != nil {
		block.Breaker = &catalog.Breaker{Failures: s.Breaker.Failures, OpenFor: time.Duration(s.Breaker.OpenFor)}
	}
	for name, value := range s.Params {
		block.Params[name], err = expand(value)
		if err != nil {
			return block, fmt.Errorf("param %s: %w", name, err)
		}
	}
	block.Headers, err = headersOf(s.Headers)
	if err != nil {
		return block, err
	}
	block.Faults, err = s.faultRules()
	if err != nil {
		return block, err
	}
	block.Login, err = s.login()
	if err != nil {
		return block, err
	}
	block.WSS, err = s.WSS.load()
	if err != nil {
		return block, err
	}
	if s.Auth != nil {
		block.Credentials, err = s.Auth.load(ctx)
		if err != nil {
			return block, fmt.Errorf("auth: %w", err)
		}
	}
	return block, nil
}

func (s Settings) faultRules() (rules backend.FaultRules, err error) {
	for _, f := range s.Faults {
		rule := backend.FaultRule{Pattern: f.Match, Status: f.Status}
		if err := rule.Check(); err != nil {
			return nil, fmt.Errorf("fault: %w", err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (s Settings) login() (*catalog.Login, error) {
	if s.Login == nil {
		return nil, nil
	}
	for _, pattern := range s.Login.Expired {
		if err := backend.CheckPattern(pattern); err != nil {
			return nil, fmt.Errorf("login: %w", err)
		}
	}
	return &catalog.Login{Service: s.Login.Service, Expired: s.Login.Expired, DeclaredAt: s.DeclaredAt}, nil
}
