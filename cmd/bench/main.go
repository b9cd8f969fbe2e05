// Command bench measures Weft at one job: fetch three XML replies, sum a field and merge them. stylesheet.go
// and contract.go add two more: transform those replies, and pass a SOAP call on.
// It runs on Linux, from the project's root, and needs nginx with its njs and XSLT modules.
// docs/speed.md explains the figures.
//
// The backend (job.go) and the load run in this process. Each gateway runs in a process of its own
// (servers.go), so that /proc can tell what it alone has cost. Start reading at run, and then measure.go.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"
)

// options are the flags.
type options struct {
	caddy   string
	modules string
	rounds  int
	period  time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.caddy, "caddy", "", "a Caddy binary with Weft (default: build ./cmd/caddy)")
	flag.StringVar(&o.modules, "modules", "/usr/lib/nginx/modules", "the folder of nginx's modules")
	flag.IntVar(&o.rounds, "rounds", 7, "how often each case is measured, in turn with the others")
	flag.DurationVar(&o.period, "period", 2*time.Second, "how long one measurement takes")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	if o.rounds < 1 || o.period <= 0 {
		return fmt.Errorf("want at least one round and a period above zero, not %d and %s", o.rounds, o.period)
	}
	if _, err := exec.LookPath("nginx"); err != nil {
		return fmt.Errorf("%w; on Debian, install nginx libnginx-mod-http-js libnginx-mod-http-xslt-filter", err)
	}

	dir, err := os.MkdirTemp("", "weft-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.caddy == "" {
		o.caddy = filepath.Join(dir, "caddy")
		build := exec.CommandContext(ctx, "go", "build", "-o", o.caddy, "./cmd/caddy")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("go build ./cmd/caddy: %w\n%s", err, output)
		}
	}

	b := &bench{options: o, ctx: ctx, out: out, dir: dir, backend: startBackend()}
	defer b.backend.Close()
	for _, measure := range []func() error{b.cpu, b.latency, b.memory, b.contract} {
		if err := measure(); err != nil {
			return err
		}
	}
	return nil
}
