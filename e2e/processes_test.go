package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// asNATS makes the test binary a NATS server with that config file, so that a test can kill it.
const asNATS = "WEFT_TEST_AS_NATS"

func runNATS(config string) {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		panic(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	s.Start()
	s.WaitForShutdown()
}

// process is one that ends with its test at the latest.
type process struct{ *exec.Cmd }

func launch(t testing.TB, command *exec.Cmd) process {
	t.Helper()
	var output strings.Builder
	command.Stderr = &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p := process{command}
	t.Cleanup(func() {
		if p.kill(); strings.Contains(output.String(), "DATA RACE") || strings.Contains(output.String(), "panic") {
			t.Error(output.String())
		}
	})
	return p
}

// kill is kill -9.
func (p process) kill() {
	_ = p.Process.Kill() // it may have ended
	_ = p.Wait()
}

// stop is an orderly one.
func (p process) stop() {
	_ = p.Process.Signal(os.Interrupt) // it may have ended
	_ = p.Wait()
}

// run starts Caddy in a folder that setup.folder has made.
func (g *gateway) run() process {
	g.t.Helper()
	return g.runAs(caddyProcess(g.t, g.dir, "run"))
}

func (g *gateway) runAs(command *exec.Cmd) process {
	g.t.Helper()
	p := launch(g.t, command)
	g.t.Cleanup(func() {
		if log := g.log(); g.t.Failed() {
			g.t.Log(log[max(0, len(log)-1500):])
		}
	})
	eventually(g.t, "the gateway has its events", func() bool { return g.get("/events").status == http.StatusOK })
	return p
}

type cluster struct {
	urls  []string
	nodes map[string]process // by name
	js    jetstream.JetStream
}

// natsSetup describes servers on loopback.
type natsSetup struct {
	size int
	// config is added to each server's own.
	config string
	// program is a nats-server. By default the test binary plays one.
	program string
	domain  string        // of JetStream
	store   string        // the folder of a lone server, if not a new one
	options []nats.Option // of the test's own connection
}

func startNATS(t testing.TB, size int) *cluster {
	t.Helper()
	return natsSetup{size: size}.start(t)
}

func (s natsSetup) launch(t testing.TB, config string) process {
	t.Helper()
	dir := t.TempDir()
	config += fmt.Sprintf("jetstream { store_dir: %q, max_file_store: 100G, domain: %q }\n%s\n", cmp.Or(s.store, dir), s.domain, s.config)
	if err := os.WriteFile(filepath.Join(dir, "nats.conf"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	if s.program != "" {
		return launch(t, exec.CommandContext(t.Context(), s.program, "-c", filepath.Join(dir, "nats.conf")))
	}
	command := caddyProcess(t, dir)
	command.Env = append(command.Env, asNATS+"=nats.conf")
	return launch(t, command)
}

func (s natsSetup) start(t testing.TB) *cluster {
	t.Helper()
	c := &cluster{nodes: map[string]process{}}
	var routes []string
	for range s.size {
		c.urls = append(c.urls, "nats://127.0.0.1:"+freePort(t))
		routes = append(routes, "nats://127.0.0.1:"+freePort(t))
	}
	for i := range s.size {
		name := fmt.Sprint(s.domain, "n", i)
		config := fmt.Sprintf("server_name: %s\nlisten: %q\n", name, strings.TrimPrefix(c.urls[i], "nats://"))
		if s.size > 1 {
			config += fmt.Sprintf("cluster { name: test, listen: %q, routes: [%s] }\n", strings.TrimPrefix(routes[i], "nats://"), strings.Join(routes, ", "))
		}
		c.nodes[name] = s.launch(t, config)
	}
	options := []nats.Option{nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond)}
	options = append(options, s.options...)
	conn, err := nats.Connect(strings.Join(c.urls, ","), options...)
	if err == nil {
		t.Cleanup(conn.Close)
		c.js, err = jetstream.New(conn)
	}
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "JetStream answers", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := c.js.Stream(ctx, "none")
		return errors.Is(err, jetstream.ErrStreamNotFound)
	})
	return c
}

func (c *cluster) setting() string { return "nats " + strings.Join(c.urls, " ") }

func (c *cluster) stream(t testing.TB, name string) (info *jetstream.StreamInfo) {
	t.Helper()
	eventually(t, "NATS describes "+name, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		stream, err := c.js.Stream(ctx, name)
		if err != nil {
			return false
		}
		info = stream.CachedInfo()
		return info.Cluster == nil || info.Cluster.Leader != ""
	})
	return info
}

// killLeader kills the server that leads a space's stream.
func (c *cluster) killLeader(t testing.TB, space string) {
	t.Helper()
	c.nodes[c.stream(t, "weft-space-"+space).Cluster.Leader].kill()
}
