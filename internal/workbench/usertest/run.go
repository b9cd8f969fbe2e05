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
	total, failed := 0, 0
	for _, f := range files {
		for _, c := range f.Cases {
			failures, err := f.run(ctx, g, c)
			if total++; err != nil {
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

// played is a call against a case's backends.
type played struct {
	*trial.Outcome
	*backends
}

// play loads the definitions anew, so that no cache, login or breaker links two cases.
func play(ctx context.Context, g *gateway.Gateway, c *Case, recording *recorder.Recorder) (p played, err error) {
	p.backends = &backends{replies: c.Backends, used: map[*backendReply]int{}}
	config := g.Catalog.Config()
	config.Transport, config.Log = p.backends, slog.New(slog.DiscardHandler)
	config.Chains = chain.Host{Request: p.worker, Detached: new(chain.Detached), Log: config.Log}
	config.Settings = slices.Clone(config.Settings)
	for i := range config.Settings {
		config.Settings[i].Credentials = nil // a token could not be fetched
	}
	offline := &gateway.Gateway{Limits: g.Limits, Log: config.Log}
	// One call at a time, so that a query makes no call that it turns out not to need.
	if offline.Fanout, err = fanout.Parse([]string{"fixed", "1"}); err != nil {
		return p, err
	}
	if offline.Catalog, err = catalog.Open(config); err != nil {
		return p, err
	}
	inputs := url.Values{}
	for name, given := range c.Inputs {
		inputs[name] = given
	}
	t := trial.Trial{Service: c.Service, Inputs: inputs, Body: []byte(c.Body), Format: codec.XML, Recorder: recording}
	p.Outcome, err = t.Run(ctx, offline)
	config.Chains.Detached.Wait()
	return p, err
}

func (p played) status() int {
	if p.Fault != nil {
		return p.Fault.Status // which SOAP would hide behind a 500
	}
	return p.Status
}

func (f *File) run(ctx context.Context, g *gateway.Gateway, c *Case) (failures []string, err error) {
	ctx, watching := recorder.Start(ctx, c.Name.value)
	defer watching.End()
	fail := func(at text, format string, args ...any) {
		failures = append(failures, f.place(at).Errorf(format, args...).Error())
	}
	var reply []byte
	if c.Rules != "" {
		reply, err = f.verdicts(c)
	} else {
		var p played
		if p, err = play(ctx, g, c, watching); err == nil {
			reply = p.Body
			p.compare(c, fail)
		}
	}
	if err != nil {
		return nil, err
	}
	document, err := xmltree.Parse(reply, "", xmltree.Limits{Depth: g.Limits.Depth + 8})
	if err != nil {
		return nil, err
	}
	ctx = request.With(ctx, request.State{Recorder: watching}) // for advice on the expectations too
	for i, x := range c.expectations {
		if holds, err := x.Holds(ctx, document.Fragment(), xmltree.Limits{}); err != nil {
			fail(c.Expect[i], "%v", err)
		} else if !holds {
			fail(c.Expect[i], "this is false: %s", c.Expect[i].value)
		}
	}
	if len(failures) > 0 {
		for _, advice := range watching.Advice() {
			failures = append(failures, "advice: "+advice)
		}
		failures = append(failures, "the reply: "+watching.Mask(document.Fragment().String()))
	}
	return failures, nil
}

func (p played) compare(c *Case, fail func(text, string, ...any)) {
	for _, request := range slices.Compact(p.unexpected) {
		fail(c.Name, "none of the backends answers %s", request)
	}
	for _, reply := range c.Backends {
		if used := p.used[reply]; used == 0 {
			fail(reply.Request, "this request was not made")
		} else if reply.Times > 0 && used != reply.Times {
			fail(reply.Request, "this request was made %d times, and not %d", used, reply.Times)
		}
	}
	if want := cmp.Or(c.Status, http.StatusOK); p.status() != want {
		fail(c.Name, "the status is %d, and not %d", p.status(), want)
	}
	if got := slices.Sorted(slices.Values(p.Degraded)); !slices.Equal(got, slices.Sorted(slices.Values(c.Degraded))) {
		fail(c.Name, "degraded is [%s], and not [%s]", strings.Join(got, ", "), strings.Join(c.Degraded, ", "))
	}
}
