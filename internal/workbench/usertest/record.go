package usertest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/front/trial"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Record makes a live call, and adds it as a case to the test file beside the service's
// definition. What the case expects comes from playing it back, so it is sure to pass.
func Record(ctx context.Context, messages io.Writer, g *gateway.Gateway, t trial.Trial) (path string, err error) {
	t.Now = time.Now().UTC().Truncate(time.Second)
	snapshot := g.Catalog.Snapshot()
	name := t.Service
	t = t.Resolved(snapshot)
	outcome, recording, err := runLive(ctx, g, t)
	if err != nil {
		return "", err
	}
	entry := snapshot.Lookup(t.Service)
	if served := snapshot.Contract(t.Contract); served != nil {
		entry = snapshot.Lookup(served.Offers[0].Service()) // any operation has the WSDL's path
	}
	if entry == nil {
		return "", errors.New("a built-in service cannot be recorded")
	}
	if entry.Path() == "" {
		return "", errors.New("a service in Go cannot be recorded, since Weft does not make its backend calls")
	}
	c := caseOf(t, entry.Signature(), recording)
	if err := c.addBackends(recording); err != nil {
		return "", err
	}

	p, replaying, err := verify(ctx, g, c, statusOf(outcome))
	if err != nil {
		return "", err
	}
	c.expectOutcome(p)
	// A reply may quote a fixed input, or a value that is new in each run.
	generalize := func(text string) string {
		return anyRandom(wildcardSecrets(recording.Mask(replaying.Mask(text))), replaying)
	}
	c.ReplyHeaders = headerPatterns{}
	for name, values := range p.replyHeader() {
		c.ReplyHeaders[name] = generalize(strings.Join(values, ", "))
		if recorder.IsSensitive(name) {
			c.ReplyHeaders[name] = "*"
		}
	}
	c.printCaveats(messages, p.Fault)
	reply, err := parseReply(g, p.Body)
	if err != nil {
		return "", err
	}
	for _, expected := range expectationsOf(reply.Root) {
		// A backend may have answered with the live run's random value.
		if generalize(expected) == expected && anyRandom(expected, recording) == expected {
			c.Expect = append(c.Expect, text{value: expected})
		}
	}

	path = filepath.Join(filepath.Dir(entry.Path()), name+".test.yaml")
	if err := c.moveLongBodies(filepath.Dir(path), name); err != nil {
		return "", err
	}
	return path, appendCase(path, c)
}

// runLive makes the call against the real backends, and waits for its one-way handlers.
func runLive(ctx context.Context, g *gateway.Gateway, t trial.Trial) (*trial.Outcome, *recorder.Recorder, error) {
	ctx, recording := recorder.Start(ctx, "record")
	// A test file gets committed, so what only looks like a secret is masked too.
	for name, given := range t.Inputs {
		if recorder.IsSensitive(name) {
			recording.Secrets().Add(given...)
		}
	}
	for name, values := range t.Header {
		if recorder.IsSensitive(name) {
			backend.KeepHeaderSecret(recording.Secrets(), name, values[0])
		}
	}
	t.Recorder = recording
	outcome, err := t.Run(ctx, g)
	g.Catalog.Config().Chains.Detached.Wait()
	recording.End()
	if err != nil {
		return nil, nil, err
	}
	if recording.IsIncomplete() {
		return nil, nil, errors.New("the run is too large to record")
	}
	return outcome, recording, nil
}

// verify plays a new case back, and fails if masking has changed what the service does.
// The recorder that it returns knows the secrets of that run.
func verify(ctx context.Context, g *gateway.Gateway, c *Case, liveStatus int) (playback, *recorder.Recorder, error) {
	ctx, replaying := recorder.Start(ctx, "check")
	p, err := play(ctx, g, c, replaying)
	replaying.End()
	if err != nil {
		return playback{}, nil, err
	}
	status := statusOf(p.Outcome)
	if status != liveStatus || len(p.unexpected) > 0 {
		const format = "played back, the run has the status %d and not %d, and the new requests %q; " +
			"a value of a secret or a fixed param may have been masked where it is data, so write this case by hand. " +
			"The reply: %.500s"
		return playback{}, nil, fmt.Errorf(format, status, liveStatus, p.unexpected, replaying.Mask(string(p.Body)))
	}
	return p, replaying, nil
}

// caseOf returns a case with the trial's inputs, masked, and named after the short ones.
func caseOf(t trial.Trial, signature service.Signature, recording *recorder.Recorder) *Case {
	// Written anew, so that a secret has a spelling that the mask knows.
	body := string(t.Body)
	if document, err := xmltree.Parse(t.Body, "", xmltree.Limits{}); err == nil {
		body = document.Fragment().String()
	}
	c := &Case{Service: t.Service, Contract: t.Contract, Inputs: map[string]values{}, Body: recording.Mask(body)}

	if _, readsClock := recording.Varying(); readsClock {
		c.now = t.Now
		c.Now.value = t.Now.Format(time.RFC3339)
	}
	c.Headers = map[string]string{}
	for name := range t.Header {
		c.Headers[name] = recording.Mask(t.Header.Get(name))
	}
	var words []string
	for name, given := range t.Inputs {
		field := jsonxml.FieldNamed(signature.Inputs, name)
		isSecret := field != nil && (field.Secret || recorder.IsSensitive(name))
		for _, value := range given {
			if isSecret {
				// What stands in for it must still pass the check of its type.
				c.Inputs[name] = append(c.Inputs[name], types.StandIn(field.Type, secrets.Masked))
				continue
			}
			value = recording.Mask(value)
			c.Inputs[name] = append(c.Inputs[name], value)
			if len(value) < 40 {
				words = append(words, name+"="+value)
			}
		}
	}
	slices.Sort(words)
	c.Name.value = cmp.Or(strings.Join(words, " "), "recorded")
	return c
}

// addBackends gives the case a reply for each call of the live run, in the same order.
func (c *Case) addBackends(recording *recorder.Recorder) error {
	for _, x := range recording.Exchanges() {
		b := replyOf(x)
		b.Request.value = anyRandom(b.Request.value, recording)
		b.Containing = anyRandom(b.Containing, recording)
		b.Sent = anyRandom(b.Sent, recording)
		if err := b.prepare(""); err != nil {
			return fmt.Errorf("the reply to %s cannot be recorded", b.Request.value)
		}
		c.Backends = append(c.Backends, b)
	}
	return nil
}

// expectOutcome has the case expect what its playback did. It drops the replies that were
// not used, such as those to the calls that a live query made ahead of need.
func (c *Case) expectOutcome(p playback) {
	var used []*backendReply
	for _, b := range c.Backends {
		b.Times = p.used[b]
		if b.Times > 0 {
			used = append(used, b)
		}
	}
	c.Backends = used
	c.Degraded = p.Degraded
	if status := statusOf(p.Outcome); status != http.StatusOK {
		c.Status = status
	}
}

// printCaveats tells the author what might surprise them in the case. The fault may be nil.
func (c *Case) printCaveats(messages io.Writer, f *service.Fault) {
	if f != nil {
		fmt.Fprintf(messages, "The call failed, and the case expects that: %d %s\n", c.Status, recorder.Printable(f.Error()))
	}
	isMasked := func(b *backendReply) bool { return strings.Contains(b.Body, secrets.Masked) }
	if slices.ContainsFunc(c.Backends, isMasked) {
		fmt.Fprintf(messages, "Some of what the backends sent is now %s, and is not tested.\n", secrets.Masked)
	}
}

var (
	// aroundBody matches all but the inside of a SOAP Body. What is before that has ids, times and passwords.
	aroundBody = regexp.MustCompile(`(?s)^.*?<(?:[\w.-]+:)?Body[^>]*>|</(?:[\w.-]+:)?Body>\s*</(?:[\w.-]+:)?Envelope>\s*$`)
	// routineHeaders are those of a reply that are left out of a case.
	routineHeaders = strings.Fields(`
		Accept-Ranges Age Cache-Control Connection Content-Encoding Content-Length Content-Type Date Etag Expires Keep-Alive
		Last-Modified Pragma Server Set-Cookie Transfer-Encoding Vary Via Weft-Clock X-Content-Type-Options X-Powered-By`)
)

// replyOf returns a recorded exchange as one of a case's backends.
func replyOf(x recorder.Exchange) *backendReply {
	b := &backendReply{
		Request:     text{value: x.Method + " " + wildcardSecrets(x.URL.String())},
		Unreachable: x.Status == 0,
		Type:        x.ReplyHeader.Get("Content-Type"),
		Body:        string(x.ReplyBody),
		Headers:     map[string]string{},
	}
	if x.Status != http.StatusOK {
		b.Status = x.Status
	}
	b.expectBody(x.Header.Get("Content-Type"), x.Body)
	for name := range x.ReplyHeader {
		if !slices.Contains(routineHeaders, name) {
			b.Headers[name] = x.ReplyHeader.Get(name)
		}
	}

	// Text is kinder to read than base64, if it gives the same bytes back.
	if charset := recorder.CharsetOf(x.ReplyBody, x.ReplyHeader); charset != "" {
		decoded, _ := charsets.Decode(x.ReplyBody, charset)
		encoded, err := page.Encode(decoded, charset)
		if err == nil && encoded == b.Body && utf8.ValidString(decoded) {
			b.Body = decoded
			b.Charset = charset
		}
	}
	return b
}

// expectBody has the reply ask for as much of a request's body as is the same in each run.
func (b *backendReply) expectBody(contentType string, body []byte) {
	mediaType, params := mediatype.Parse(contentType)
	switch {
	case !utf8.Valid(body), params["boundary"] != "" && len(body) > longestInline:
	case params["boundary"] != "": // which is new each time
		b.Sent = wildcardSecrets(strings.ReplaceAll(string(body), params["boundary"], "*"))
	case mediatype.IsXML(mediaType) && bytes.Contains(body, []byte("Envelope")):
		b.Containing = wildcardSecrets(aroundBody.ReplaceAllString(string(body), ""))
	default:
		b.Sent = wildcardSecrets(string(body))
	}
}

// wildcardSecrets returns a pattern that takes any value where a secret has been masked.
func wildcardSecrets(masked string) string { return strings.ReplaceAll(masked, secrets.Masked, "*") }

// anyRandom returns a pattern that takes any value where a run has made one up.
func anyRandom(text string, recording *recorder.Recorder) string {
	random, _ := recording.Varying()
	for _, value := range random {
		text = strings.ReplaceAll(text, value, "*")
	}
	return text
}
