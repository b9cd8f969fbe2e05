package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// bench is one run. Its methods cpu, latency, memory and contract each print one section of the report.
type bench struct {
	options
	ctx     context.Context
	out     io.Writer
	dir     string // holds the gateways' configs
	backend *httptest.Server
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}

func (b *bench) get(url string, into io.Writer) error { return b.send(http.MethodGet, url, "", into) }

// send takes a body that is empty or XML.
func (b *bench) send(method, url, body string, into io.Writer) error {
	request, err := http.NewRequestWithContext(b.ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	if body != "" {
		request.Header.Set("Content-Type", "text/xml; charset=utf-8")
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}

// check makes one request, and fails unless the reply is the right merge.
func (b *bench) check(url string, kilobytes int) error {
	var reply strings.Builder
	if err := b.get(url, &reply); err != nil {
		return err
	}
	return checkMerged([]byte(reply.String()), kilobytes)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2]
}

// job is what some contenders are compared at.
type job struct {
	// baseline is a short name for the first of them.
	title, baseline string
	connections     int
	send            func(url string, into io.Writer) error
	check           func(reply []byte) error
}

// contender is one way to do a job.
type contender struct {
	name   string
	server *server
	path   string
}

// cpuPerRequest keeps some connections busy for a period, and returns microseconds.
func (b *bench) cpuPerRequest(s *server, url string, j job) (float64, error) {
	before, beforeErr := s.cpuTime()
	answered, loadErr := b.load(url, j)
	after, afterErr := s.cpuTime()
	spent := float64((after - before).Microseconds())
	return spent / float64(answered), errors.Join(beforeErr, afterErr, loadErr)
}

// load sends requests back to back for a period, at least one on each connection, and counts them.
func (b *bench) load(url string, j job) (int64, error) {
	var clients sync.WaitGroup
	var answered atomic.Int64
	failures := make([]error, j.connections)
	end := time.Now().Add(b.period)
	for i := range j.connections {
		clients.Go(func() {
			for {
				failures[i] = j.send(url, io.Discard)
				answered.Add(1)
				if failures[i] != nil || !time.Now().Before(end) {
					return
				}
			}
		})
	}
	clients.Wait()
	return answered.Load(), errors.Join(failures...)
}

// cpu compares what a request costs in nginx and in Weft.
func (b *bench) cpu() error {
	nginx, err := b.startNginx()
	if err != nil {
		return err
	}
	defer nginx.stop()
	caddy, err := b.startCaddy()
	if err != nil {
		return err
	}
	defer caddy.stop()
	merging := func(kilobytes, connections int) error {
		j := job{title: fmt.Sprintf("CPU for a request, 3 x %d KB", kilobytes), baseline: "nginx", connections: connections, send: b.get}
		j.check = func(reply []byte) error { return checkMerged(reply, kilobytes) }
		size := strconv.Itoa(kilobytes)
		return b.compare(j, []contender{
			{name: "nginx, njs and libxslt", server: nginx, path: "/" + size},
			{name: "Weft", server: caddy, path: "/weft/single" + size},
			{name: "Weft, balanced upstream", server: caddy, path: "/weft/balanced" + size},
			{name: "Weft, with lb_retries too", server: caddy, path: "/weft/retrying" + size},
			{name: "Weft, every request traced", server: caddy, path: "/traced/single" + size},
		})
	}
	return errors.Join(merging(small, 16), merging(large, 4), b.stylesheet(nginx, caddy, small, 16), b.stylesheet(nginx, caddy, large, 4))
}

// compare measures each contender against the first. It takes each ratio within
// one round, because a machine's speed drifts.
func (b *bench) compare(j job, all []contender) error {
	costs := make([][]float64, len(all))
	ratios := make([][]float64, len(all))
	for round := range b.rounds {
		for i, c := range all {
			url := c.server.url + c.path
			var reply bytes.Buffer
			err := j.send(url, &reply)
			if err == nil {
				err = j.check(reply.Bytes())
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			cost, err := b.cpuPerRequest(c.server, url, j)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			costs[i] = append(costs[i], cost)
			ratios[i] = append(ratios[i], cost/costs[0][round])
		}
	}

	fmt.Fprintln(b.out, j.title)
	for i, c := range all {
		fmt.Fprintf(b.out, "  %-27s %6.0f µs  %.2f of %s (%.2f to %.2f)\n",
			c.name, median(costs[i]), median(ratios[i]), j.baseline, slices.Min(ratios[i]), slices.Max(ratios[i]))
	}
	return nil
}

// latency compares a request through Weft with one straight to the slowest backend.
func (b *bench) latency() error {
	caddy, err := b.startCaddy()
	if err != nil {
		return err
	}
	defer caddy.stop()
	backendURL := b.backend.URL + "/" + depots[0] + "/slow"
	gatewayURL := caddy.url + "/weft/singleslow"
	if err := b.check(gatewayURL, small); err != nil {
		return err
	}

	milliseconds := map[string][]float64{}
	for range 10 * b.rounds {
		for _, url := range []string{backendURL, gatewayURL} {
			began := time.Now()
			if err := b.get(url, io.Discard); err != nil {
				return err
			}
			took := time.Since(began)
			milliseconds[url] = append(milliseconds[url], took.Seconds()*1e3)
		}
	}

	alone := median(milliseconds[backendURL])
	merged := median(milliseconds[gatewayURL])
	fmt.Fprintf(b.out, "Latency\n  the slowest backend %.1f ms, through Weft %.1f ms: %.3f times\n", alone, merged, merged/alone)
	return nil
}

// memory shows how a request's memory grows with the size of its replies.
func (b *bench) memory() error {
	megabytes := map[int][]float64{} // by the size of a reply
	for range b.rounds {
		for _, kilobytes := range []int{large, huge} {
			growth, err := b.growth(kilobytes)
			if err != nil {
				return err
			}
			megabytes[kilobytes] = append(megabytes[kilobytes], growth/1024)
		}
	}

	forLarge := median(megabytes[large])
	forHuge := median(megabytes[huge])
	fmt.Fprintf(b.out, "Memory for a request\n  3 x %d KB %.1f MB, 3 x %d KB %.1f MB: %.1f times\n",
		large, forLarge, huge, forHuge, forHuge/forLarge)
	return nil
}

// growth is what one request adds to a new process, in KB. With the collector off, that is all
// that it allocates, and none of it is memory that something else has let go.
func (b *bench) growth(kilobytes int) (float64, error) {
	caddy, err := b.startCaddy("GOGC=off")
	if err != nil {
		return 0, err
	}
	defer caddy.stop()
	// A small request first pays for what is set up only once.
	if err := b.check(fmt.Sprint(caddy.url, "/weft/single", small), small); err != nil {
		return 0, err
	}
	before, beforeErr := caddy.peakMemory()
	err = b.check(fmt.Sprint(caddy.url, "/weft/single", kilobytes), kilobytes)
	after, afterErr := caddy.peakMemory()
	return after - before, errors.Join(beforeErr, err, afterErr)
}
