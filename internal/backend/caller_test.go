package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/service"
)

func get(ctx context.Context, client *Client, address string) (*Reply, error) {
	return client.Do(ctx, Request{Method: http.MethodGet, URL: mustParse(address), Header: http.Header{}})
}

func TestOnlyASafeCallIsSentAgainOnAnotherIdleConnection(t *testing.T) {
	const idle = 4
	for _, c := range []struct {
		method string
		isSafe bool
	}{{"GET", true}, {"GET", false}, {"POST", false}} {
		var arrived sync.WaitGroup
		var sent atomic.Int64
		arrived.Add(idle)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/warm" {
				arrived.Done()
				arrived.Wait()
				return
			}
			sent.Add(1)
			panic(http.ErrAbortHandler)
		}))
		client := NewClient(service.Environment{}, []*url.URL{mustParse(server.URL)})
		ctx := WithCaller(begin(t, limits.Limits{}), &Caller{Safe: c.isSafe})
		var warming sync.WaitGroup
		for range idle {
			warming.Go(func() { _, _ = get(ctx, client, server.URL+"/warm") })
		}
		warming.Wait()

		_, err := client.Do(ctx, Request{Method: c.method, URL: mustParse(server.URL), Header: http.Header{"Idempotency-Key": {"k"}}})
		server.Close()
		if err == nil || errors.Is(err, ErrNotSent) || (sent.Load() > 1) != c.isSafe {
			t.Errorf("%+v was sent %d times: %v", c, sent.Load(), err)
		}
	}
}

func TestACallersHeaderGoesWhereItsCredentialsWould(t *testing.T) {
	client := clientOf(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header["X-User"], r.Header["X-Role"])
	})
	ctx := WithCaller(begin(t, limits.Limits{}), &Caller{Header: http.Header{"X-User": {"ann"}, "X-Role": nil}})
	for address, want := range map[string]string{
		"http://a.test/": "[ann] []", "http://a.test/?/": "[ann] []", "http://b.test/": "[own] [own]", "http://a.test/?http://b.test/": "[] []",
	} {
		reply, err := client.Do(ctx, Request{Method: http.MethodGet, URL: mustParse(address), Header: http.Header{"X-User": {"own"}, "X-Role": {"own"}}})
		if err != nil || string(reply.Body) != want {
			t.Errorf("%s: got %v, %v, want %s", address, reply, err, want)
		}
	}
}

func TestFaultRules(t *testing.T) {
	rules := FaultRules{{"*.NotFound", 404}, {"urn:*", 410}, {"Locked", 423}, {"50?", 503}}
	for _, c := range []struct {
		status, want int
		code, name   string
	}{{500, 404, "Client.NotFound", ""}, {500, 410, "urn:a/b", ""}, {200, 423, "Server", "Locked"}, {500, 503, "Server", ""}, {429, 502, "429", ""}} {
		reply := &Reply{Status: c.status, URL: mustParse("http://a.test"), rules: rules}
		f := fault.Transient(reply.Fault("no"))
		f.Code = c.code
		got := fault.From(reply.Refusal(f, Refusal{Names: []string{c.name}}))
		if got.Status != c.want || got.Transient != (c.want == http.StatusBadGateway) {
			t.Errorf("%+v: got %d, transient %t", c, got.Status, got.Transient)
		}
	}
	if got := fault.From(rules.Apply(fault.Backend("unreachable"))); got.Status != http.StatusBadGateway {
		t.Errorf("a fault that no backend has sent got %d", got.Status)
	}
}

func TestThrottle(t *testing.T) {
	for want, throttle := range map[string]func() Throttle{
		"[0s 250ms 500ms 750ms 1s] 0": func() Throttle { return Throttle{Rate: NewRate(4, time.Second)} },
		"[0s 0s 1s 1s 2s] 0":          func() Throttle { return Throttle{Concurrency: NewConcurrency(2)} },
		"[0s 1s 2s] 2":                func() Throttle { return Throttle{Concurrency: NewConcurrency(1)} },
		"[0s] 4":                      func() Throttle { return Throttle{Rate: NewRate(1, time.Minute), Concurrency: NewConcurrency(1)} },
	} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			var starts []time.Duration
			began := time.Now()
			client := clientOf(func(http.ResponseWriter, *http.Request) {
				mu.Lock()
				starts = append(starts, time.Since(began))
				mu.Unlock()
				time.Sleep(time.Second)
			})
			ctx := WithCaller(begin(t, limits.Limits{Timeout: 2500 * time.Millisecond}), &Caller{Throttle: throttle()})
			var refused atomic.Int64
			var calls sync.WaitGroup
			for range 5 {
				calls.Go(func() {
					_, err := get(ctx, client, "http://a.test/")
					if errors.Is(err, ErrThrottled) && errors.Is(err, ErrNotSent) && !fault.IsTransient(err) {
						refused.Add(1)
					}
				})
			}
			calls.Wait()
			slices.Sort(starts)
			if got := fmt.Sprint(starts, refused.Load()); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
