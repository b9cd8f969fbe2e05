package usertest

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Run runs the files' cases offline, and reports on each. It fails if any does.
func Run(ctx context.Context, out io.Writer, g *gateway.Gateway, files []*File) error {
	return runAll(ctx, out, g, files, play)
}

// player makes a case's call.
type player func(ctx context.Context, g *gateway.Gateway, c *Case, recording *recorder.Recorder) (playback, error)

// errNeedsLive is how play declines a live case that has no replies to play.
var errNeedsLive = errors.New("it has no backends, and runs only with --live")

func runAll(ctx context.Context, out io.Writer, g *gateway.Gateway, files []*File, call player) error {
	var total, failed int
	for _, f := range files {
		for _, c := range f.Cases {
			failures, err := f.run(ctx, g, c, call)
			if errors.Is(err, errNeedsLive) {
				fmt.Fprintf(out, "skip  %s: %s: %v\n", f.Path, c.Name.value, err)
				continue
			}
			total++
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
func (f *File) run(ctx context.Context, g *gateway.Gateway, c *Case, call player) (failures []string, err error) {
	ctx, recording := recorder.Start(ctx, c.Name.value)
	defer recording.End()
	found := &problems{file: f}
	reply, err := f.replyTo(ctx, g, c, call, recording, found)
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
	ctx context.Context, g *gateway.Gateway, c *Case, call player, recording *recorder.Recorder, found *problems,
) ([]byte, error) {
	if c.Rules != "" {
		return f.verdicts(c)
	}
	p, err := call(ctx, g, c, recording)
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
