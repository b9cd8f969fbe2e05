package usertest

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/lang/chain"
	"github.com/weft/weft/internal/request/recorder"
)

// playback is how a call against a case's backends went.
type playback struct {
	*trial.Outcome
	*backends
}

// play makes a case's call against its own backends.
func play(ctx context.Context, g *gateway.Gateway, c *Case, recording *recorder.Recorder) (playback, error) {
	if c.Live && len(c.Backends) == 0 {
		return playback{}, errNeedsLive
	}
	mock := &backends{replies: c.Backends, used: map[*backendReply]int{}, wrongHeaders: map[*backendReply][]string{}}
	offline, err := offlineGateway(g, mock)
	if err != nil {
		return playback{}, err
	}
	outcome, err := c.call(ctx, offline, recording)
	return playback{Outcome: outcome, backends: mock}, err
}

// call makes the case's call on a gateway, and waits for its one-way handlers.
func (c *Case) call(ctx context.Context, g *gateway.Gateway, recording *recorder.Recorder) (*trial.Outcome, error) {
	given := url.Values{}
	for name, list := range c.Inputs {
		given[name] = list
	}
	t := trial.Trial{
		Service:      c.Service,
		Contract:     c.Contract,
		Inputs:       given,
		Body:         []byte(c.Body),
		Header:       headerOf(c.Headers),
		Placeholders: c.Placeholders,
		Now:          c.now,
		Format:       codec.XML,
		Unwrap:       c.Unwrap,
		AlsoJSON:     !c.JSON.IsZero(),
		Recorder:     recording,
	}
	outcome, err := t.Run(ctx, g)
	g.Catalog.Config().Chains.Detached.Wait()
	return outcome, err
}

// offlineGateway returns one like g that reaches only the mock. It loads the definitions anew,
// so that no cache, login or breaker links two cases.
func offlineGateway(g *gateway.Gateway, mock *backends) (*gateway.Gateway, error) {
	log := slog.New(slog.DiscardHandler)
	config := g.Catalog.Config()
	config.Transport = mock
	config.Log = log
	config.Chains = chain.Host{Request: mock.worker, Detached: new(chain.Detached), Log: log}
	config.Settings = slices.Clone(config.Settings)
	for i := range config.Settings {
		config.Settings[i].Credentials = nil // a token could not be fetched
		config.Settings[i].WSS = nil         // a recorded signature has expired
		config.Settings[i].Throttle = backend.Throttle{}
	}

	// One call at a time, so that a query makes no call that it turns out not to need.
	policy, err := fanout.Parse([]string{"fixed", "1"})
	if err != nil {
		return nil, err
	}
	services, err := catalog.Open(config, nil)
	if err != nil {
		return nil, err
	}
	return &gateway.Gateway{Catalog: services, Limits: g.Limits, Fanout: policy, Log: log, Server: g.Server}, nil
}

// statusOf returns the status that a case's own is compared with.
func statusOf(outcome *trial.Outcome) int {
	if outcome.Fault != nil {
		return outcome.Fault.Status // which SOAP would hide behind a 500
	}
	return outcome.Status
}

// replyHeader returns those of the service's headers that a client would have been sent.
func (p playback) replyHeader() http.Header {
	header := http.Header{}
	codec.AddHeader(header, p.Header)
	return header
}

// compare finds where the requests, the headers, the status and what was degraded differ from the case.
func (p playback) compare(c *Case, found *problems) {
	for _, unexpected := range slices.Compact(p.unexpected) {
		found.add(c.Name, "none of the backends answers %s", unexpected)
	}
	for _, reply := range c.Backends {
		used := p.used[reply]
		if used == 0 {
			found.add(reply.Request, "this request was not made")
		} else if reply.Times > 0 && used != reply.Times {
			found.add(reply.Request, "this request was made %d times, and not %d", used, reply.Times)
		}
		for _, difference := range slices.Compact(p.wrongHeaders[reply]) {
			found.add(reply.Request, "in this request, the header %s", difference)
		}
	}
	for _, difference := range c.ReplyHeaders.differences(p.replyHeader()) {
		found.add(c.Name, "in the reply, the header %s", difference)
	}

	status := statusOf(p.Outcome)
	wantStatus := cmp.Or(c.Status, http.StatusOK)
	if status != wantStatus {
		found.add(c.Name, "the status is %d, and not %d", status, wantStatus)
	}
	degraded := slices.Sorted(slices.Values(p.Degraded))
	wantDegraded := slices.Sorted(slices.Values(c.Degraded))
	if !slices.Equal(degraded, wantDegraded) {
		found.add(c.Name, "degraded is [%s], and not [%s]", strings.Join(degraded, ", "), strings.Join(c.Degraded, ", "))
	}
}
