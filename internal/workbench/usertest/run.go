package usertest

import (
	"cmp"
	"context"
	"fmt"
	"io"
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
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Run runs the files' cases, and reports on each. It fails if any does.
func Run(ctx context.Context, out io.Writer, g *gateway.Gateway, files []*File) error {
	var total, failed int
	for _, f := range files {
		for _, c := range f.Cases {
			total++
			failures, err := f.run(ctx, g, c)
			if err != nil {
				failures = []string{f.place(c.Name).Errorf("%v", err).Error()}
			}
			if len(failures) == 0 {
				fmt.Fprintf(out, "ok    %s: %s\n", f.Path, c.Name.value)
				continue
			}
			failed++
			fmt.Fprintf(out, "FAIL  %s: %s\n", f.Path, c.Name.value)
			for _, failure := range failures {
				fmt.Fprintf(out, "      %.2000s\n", recorder.Printable(failure))
			}
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d cases failed", failed, total)
	}
	return nil
}

// run returns the lines that say why a case fails, or none. Its error means that the case could not be run.
func (f *File) run(ctx context.Context, g *gateway.Gateway, c *Case) (failures []string, err error) {
	ctx, recording := recorder.Start(ctx, c.Name.value)
	defer recording.End()
	found := &problems{file: f}
	reply, err := f.replyTo(ctx, g, c, recording, found)
	if err != nil {
		return nil, err
	}
	document, err := parseReply(g, reply)
	if err != nil {
		return nil, err
	}
	ctx = request.With(ctx, request.State{Recorder: recording}) // for advice on the expectations too
	c.testExpectations(ctx, document.Fragment(), found)
	if len(found.errs) == 0 {
		return nil, nil
	}

	for _, failure := range found.errs {
		failures = append(failures, recording.Secrets().Mask(failure.Error()))
	}
	for _, advice := range recording.Advice() {
		failures = append(failures, "advice: "+advice)
	}
	return append(failures, "the reply: "+recording.Mask(document.Fragment().String())), nil
}

// replyTo returns the XML that a case's expectations are about. It adds what else is wrong with a call to found.
func (f *File) replyTo(
	ctx context.Context, g *gateway.Gateway, c *Case, recording *recorder.Recorder, found *problems,
) ([]byte, error) {
	if c.Rules != "" {
		return f.verdicts(c)
	}
	p, err := play(ctx, g, c, recording)
	if err != nil {
		return nil, err
	}
	p.compare(c, found)
	if !c.JSON.IsZero() {
		compareJSON(&c.JSON, p.JSON, 2*g.Limits.Depth, found)
	}
	return p.Body, nil
}

// parseReply allows for the elements that a reply has around contents of the greatest depth.
// A reply with no body counts as one with no contents.
func parseReply(g *gateway.Gateway, reply []byte) (*xmltree.Document, error) {
	if len(reply) == 0 {
		reply = []byte("<result/>")
	}
	return xmltree.Parse(reply, "", xmltree.Limits{Depth: g.Limits.Depth + 8})
}

// testExpectations adds to found each expectation that does not hold for the reply.
func (c *Case) testExpectations(ctx context.Context, reply xmltree.Fragment, found *problems) {
	for i, x := range c.expectations {
		holds, err := x.Holds(ctx, reply, xmltree.Limits{})
		if err != nil {
			found.add(c.Expect[i], "%v", err)
		} else if !holds {
			found.add(c.Expect[i], "this is false: %s", c.Expect[i].value)
		}
	}
}

// playback is how a call against a case's backends went.
type playback struct {
	*trial.Outcome
	*backends
}

// play makes a case's call, and waits for its one-way handlers.
func play(ctx context.Context, g *gateway.Gateway, c *Case, recording *recorder.Recorder) (playback, error) {
	mock := &backends{replies: c.Backends, used: map[*backendReply]int{}, wrongHeaders: map[*backendReply][]string{}}
	offline, err := offlineGateway(g, mock)
	if err != nil {
		return playback{}, err
	}
	given := url.Values{}
	for name, list := range c.Inputs {
		given[name] = list
	}
	t := trial.Trial{
		Service:      c.Service,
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
	outcome, err := t.Run(ctx, offline)
	offline.Catalog.Config().Chains.Detached.Wait()
	return playback{Outcome: outcome, backends: mock}, err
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
