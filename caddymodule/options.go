package caddymodule

import (
	"fmt"
	"maps"
	"math"
	"strconv"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/source/spelling"
)

// options is the lines that a block may hold. Each function starts on its line's name.
type options map[string]func() error

func (o options) parse(d *caddyfile.Dispenser) error {
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		name := d.Val()
		if o[name] == nil {
			return d.Errf("unknown option %s%s", name, spelling.Hint(name, maps.Keys(o)))
		}
		if err := o[name](); err != nil {
			return err
		}
		if d.NextArg() {
			return d.Errf("%s has too many arguments", name)
		}
	}
	return nil
}

func position(d *caddyfile.Dispenser) string { return fmt.Sprintf("%s:%d", d.File(), d.Line()) }

// argument returns an option that takes one argument, which read must accept.
func argument(d *caddyfile.Dispenser, want string, read func(string) bool) func() error {
	return func() error {
		if !d.NextArg() {
			return d.ArgErr()
		}
		if !read(d.Val()) {
			return d.Errf("want %s, not %s", want, d.Val())
		}
		return nil
	}
}

func word(d *caddyfile.Dispenser, into *string) func() error {
	return argument(d, "a word", func(text string) bool {
		*into = text
		return true
	})
}

func flag(into *bool) func() error {
	return func() error {
		*into = true
		return nil
	}
}

// optionalFlag is for a setting that is true if it stands alone, and in which false differs from none.
func optionalFlag(d *caddyfile.Dispenser, into **bool) func() error {
	return func() error {
		name := d.Val()
		given := "true"
		d.Args(&given)
		isSet, err := strconv.ParseBool(given)
		if err != nil {
			return d.Errf("%s takes true or false, not %s", name, given)
		}
		*into = &isSet
		return nil
	}
}

func count(d *caddyfile.Dispenser, into *int, least int) func() error {
	return argument(d, fmt.Sprintf("a whole number from %d up", least), func(text string) bool {
		n, err := strconv.Atoi(text)
		*into = n
		return err == nil && n >= least
	})
}

func duration(d *caddyfile.Dispenser, into *caddy.Duration) func() error {
	return argument(d, "a duration such as 5s", func(text string) bool {
		parsed, err := caddy.ParseDuration(text)
		*into = caddy.Duration(parsed)
		return err == nil && parsed >= 0
	})
}

// optionalDuration is for a setting in which zero differs from none.
func optionalDuration(d *caddyfile.Dispenser, into **caddy.Duration) func() error {
	return func() error {
		*into = new(caddy.Duration)
		return duration(d, *into)()
	}
}

func size(d *caddyfile.Dispenser, into *int64) func() error {
	return argument(d, "a size such as 10MiB", func(text string) bool {
		bytes, err := humanize.ParseBytes(text)
		*into = int64(bytes)
		return err == nil && bytes > 0 && bytes < math.MaxInt64/4
	})
}

func words(d *caddyfile.Dispenser, into *[]string) func() error {
	return func() error {
		args := d.RemainingArgs()
		if len(args) == 0 {
			return d.ArgErr()
		}
		*into = append(*into, args...)
		return nil
	}
}

func param(d *caddyfile.Dispenser, into *map[string]string) func() error {
	return func() error {
		var name, value string
		if !d.Args(&name, &value) {
			return d.ArgErr()
		}
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[name] = value
		return nil
	}
}

// unmarshalModule reads the rest of a line, from a module's name on. A module that has no
// syntax of its own can be named too, with no arguments.
func unmarshalModule(d *caddyfile.Dispenser, info caddy.ModuleInfo) (caddy.Module, error) {
	module := info.New()
	if unmarshaler, is := module.(caddyfile.Unmarshaler); is {
		return module, unmarshaler.UnmarshalCaddyfile(d.NewFromNextSegment())
	}
	if d.NextArg() {
		return nil, d.Errf("the module %s takes no arguments", info.ID)
	}
	return module, nil
}

// moduleNames returns the last part of the id of each module in a namespace.
func moduleNames(namespace string) []string {
	var names []string
	for _, info := range caddy.GetModules(namespace) {
		names = append(names, info.ID.Name())
	}
	return names
}
