package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type bench struct {
	options
	ctx     context.Context
	out     io.Writer
	dir     string
	backend *httptest.Server
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}

func (b *bench) get(url string, into io.Writer) error {
	request, err := http.NewRequestWithContext(b.ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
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

func (b *bench) check(url string, kilobytes int) error {
	var reply strings.Builder
	if err := b.get(url, &reply); err != nil {
		return err
	}
	return checkMerged([]byte(reply.String()), kilobytes)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// contender is one way to do the job.
type contender struct {
	name   string
	server *server
	path   string // takes the size
}

// cpuPerRequest keeps some connections busy for a period, and returns microseconds.
func (b *bench) cpuPerRequest(s *server, url string, connections int) (float64, error) {
	before, err := s.cpuTime()
	var (
		clients  sync.WaitGroup
		answered atomic.Int64
		failures = make([]error, connections)
		end      = time.Now().Add(b.period)
	)
	for i := range connections {
		clients.Go(func() {
			for more := true; more; more = failures[i] == nil && time.Now().Before(end) {
				failures[i] = b.get(url, io.Discard)
				answered.Add(1)
			}
		})
	}
	clients.Wait()
	after, afterErr := s.cpuTime()
	return float64((after - before).Microseconds()) / float64(answered.Load()), errors.Join(err, afterErr, errors.Join(failures...))
}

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
	all := []contender{
		{"nginx, njs and libxslt", nginx, "/%d"},
		{"Weft", caddy, "/weft/single%d"},
		{"Weft, balanced upstream", caddy, "/weft/balanced%d"},
		{"Weft, every request traced", caddy, "/traced/single%d"},
	}
	return errors.Join(b.compare(all, small, 16), b.compare(all, large, 4))
}

// compare takes each ratio within one round, because a machine's speed drifts.
func (b *bench) compare(all []contender, kilobytes, connections int) error {
	costs, ratios := make([][]float64, len(all)), make([][]float64, len(all))
	for round := range b.rounds {
		for i, c := range all {
			url := c.server.url + fmt.Sprintf(c.path, kilobytes)
			if err := b.check(url, kilobytes); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			cost, err := b.cpuPerRequest(c.server, url, connections)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			costs[i] = append(costs[i], cost)
			ratios[i] = append(ratios[i], cost/costs[0][round])
		}
	}
	fmt.Fprintf(b.out, "CPU for a request, 3 x %d KB\n", kilobytes)
	for i, c := range all {
		fmt.Fprintf(b.out, "  %-27s %6.0f µs  %.2f of nginx (%.2f to %.2f)\n", c.name, median(costs[i]), median(ratios[i]), slices.Min(ratios[i]), slices.Max(ratios[i]))
	}
	return nil
}

func (b *bench) latency() error {
	caddy, err := b.startCaddy()
	if err != nil {
		return err
	}
	defer caddy.stop()
	urls := []string{b.backend.URL + "/" + depots[0] + "/slow", caddy.url + "/weft/singleslow"}
	if err := b.check(urls[1], small); err != nil {
		return err
	}
	took := make([][]float64, len(urls))
	for range 10 * b.rounds {
		for i, url := range urls {
			began := time.Now()
			if err := b.get(url, io.Discard); err != nil {
				return err
			}
			took[i] = append(took[i], time.Since(began).Seconds()*1e3)
		}
	}
	alone, merged := median(took[0]), median(took[1])
	fmt.Fprintf(b.out, "Latency\n  the slowest backend %.1f ms, through Weft %.1f ms: %.3f times\n", alone, merged, merged/alone)
	return nil
}

func (b *bench) memory() error {
	var taken [2][]float64
	for range b.rounds {
		for i, kilobytes := range []int{large, huge} {
			growth, err := b.growth(kilobytes)
			if err != nil {
				return err
			}
			taken[i] = append(taken[i], growth/1024)
		}
	}
	less, more := median(taken[0]), median(taken[1])
	fmt.Fprintf(b.out, "Memory for a request\n  3 x %d KB %.1f MB, 3 x %d KB %.1f MB: %.1f times\n", large, less, huge, more, more/less)
	return nil
}

// growth is what one request adds to a new process. With the collector off, that is all
// that it allocates, and none of it is memory that something else has let go.
func (b *bench) growth(kilobytes int) (float64, error) {
	caddy, err := b.startCaddy("GOGC=off")
	if err != nil {
		return 0, err
	}
	defer caddy.stop()
	if err := b.check(fmt.Sprint(caddy.url, "/weft/single", small), small); err != nil {
		return 0, err
	}
	before, beforeErr := caddy.peakMemory()
	err = b.check(fmt.Sprint(caddy.url, "/weft/single", kilobytes), kilobytes)
	after, afterErr := caddy.peakMemory()
	return after - before, errors.Join(beforeErr, err, afterErr)
}
