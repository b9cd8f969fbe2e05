package usertest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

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
	live, watching := recorder.Start(ctx, "record")
	for name, given := range t.Inputs {
		if recorder.IsSensitive(name) {
			watching.Secrets().Add(given...)
		}
	}
	t.Recorder = watching
	outcome, err := t.Run(live, g)
	g.Catalog.Config().Chains.Detached.Wait()
	watching.End()
	if err != nil {
		return "", err
	} else if watching.IsIncomplete() {
		return "", errors.New("the run is too large to record")
	}
	entry := g.Catalog.Snapshot().Lookup(t.Service)
	if entry == nil {
		return "", errors.New("a built-in service cannot be recorded")
	}
	if entry.Path() == "" {
		return "", errors.New("a service in Go cannot be recorded, since Weft does not make its backend calls")
	}
	c := caseOf(t, entry.Signature(), watching)
	for _, x := range watching.Exchanges() {
		b := replyOf(x)
		if c.Backends = append(c.Backends, b); b.prepare("") != nil {
			return "", fmt.Errorf("the reply to %s cannot be recorded", b.Request.value)
		}
	}
	again, masking := recorder.Start(ctx, "check")
	p, err := play(again, g, c, masking)
	masking.End()
	if err != nil {
		return "", err
	}
	if want := (played{Outcome: outcome}).status(); p.status() != want || len(p.unexpected) > 0 {
		return "", fmt.Errorf("played back, the run has the status %d and not %d, and the new requests %q; a value of a secret or a fixed param "+
			"may have been masked where it is data, so write this case by hand. The reply: %.500s", p.status(), want, p.unexpected, masking.Mask(string(p.Body)))
	}
	c.Backends = slices.DeleteFunc(c.Backends, func(b *backendReply) bool { b.Times = p.used[b]; return b.Times == 0 })
	if c.Degraded = p.Degraded; p.Fault != nil {
		c.Status = p.status()
		fmt.Fprintf(messages, "The call failed, and the case expects that: %d %s\n", c.Status, recorder.Printable(p.Fault.Error()))
	}
	if slices.ContainsFunc(c.Backends, func(b *backendReply) bool { return strings.Contains(b.Body, secrets.Masked) }) {
		fmt.Fprintf(messages, "Some of what the backends sent is now %s, and is not tested.\n", secrets.Masked)
	}
	reply, err := xmltree.Parse(p.Body, "", xmltree.Limits{Depth: g.Limits.Depth + 8})
	if err != nil {
		return "", err
	}
	for _, expected := range expectationsOf(reply.Root) {
		// A reply may quote a fixed input.
		if masking.Mask(expected) == expected && watching.Mask(expected) == expected {
			c.Expect = append(c.Expect, text{value: expected})
		}
	}
	path = filepath.Join(filepath.Dir(entry.Path()), t.Service+".test.yaml")
	return path, appendCase(path, c)
}

func caseOf(t trial.Trial, signature service.Signature, watching *recorder.Recorder) *Case {
	// Written anew, so that a secret has a spelling that the mask knows.
	body := string(t.Body)
	if document, err := xmltree.Parse(t.Body, "", xmltree.Limits{}); err == nil {
		body = document.Fragment().String()
	}
	c := &Case{Service: t.Service, Inputs: map[string]values{}, Body: watching.Mask(body)}
	var words []string
	for name, given := range t.Inputs {
		for _, value := range given {
			if field := jsonxml.FieldNamed(signature.Inputs, name); field != nil && (field.Secret || recorder.IsSensitive(name)) {
				value = types.StandIn(field.Type, secrets.Masked)
			} else if value = watching.Mask(value); len(value) < 40 {
				words = append(words, name+"="+value)
			}
			c.Inputs[name] = append(c.Inputs[name], value)
		}
	}
	slices.Sort(words)
	c.Name.value = cmp.Or(strings.Join(words, " "), "recorded")
	return c
}

var (
	// What is before a SOAP Body has ids, times and passwords.
	beforeBody = regexp.MustCompile(`(?s)^.*?<(?:[\w.-]+:)?Body[^>]*>|</(?:[\w.-]+:)?Body>\s*</(?:[\w.-]+:)?Envelope>\s*$`)
	routine    = strings.Fields("Accept-Ranges Age Cache-Control Connection Content-Encoding Content-Length Content-Type Date Etag Expires Keep-Alive " +
		"Last-Modified Pragma Server Set-Cookie Transfer-Encoding Vary Via Weft-Clock X-Content-Type-Options X-Powered-By")
)

func replyOf(x recorder.Exchange) *backendReply {
	anySecret := func(text string) string { return strings.ReplaceAll(text, secrets.Masked, "*") }
	b := &backendReply{
		Request: text{value: x.Method + " " + anySecret(x.URL.String())}, Unreachable: x.Status == 0,
		Type: x.ReplyHeader.Get("Content-Type"), Body: string(x.ReplyBody), Headers: map[string]string{},
	}
	if x.Status != http.StatusOK {
		b.Status = x.Status
	}
	switch kind := x.Header.Get("Content-Type"); {
	case !utf8.Valid(x.Body), strings.HasPrefix(kind, "multipart/"): // whose boundary is new each time
	case mediatype.IsXML(strings.Split(kind, ";")[0]) && bytes.Contains(x.Body, []byte("Envelope")):
		b.Containing = anySecret(beforeBody.ReplaceAllString(string(x.Body), ""))
	default:
		b.Sent = anySecret(string(x.Body))
	}
	for name := range x.ReplyHeader {
		if !slices.Contains(routine, name) {
			b.Headers[name] = x.ReplyHeader.Get(name)
		}
	}
	// Text is kinder to read than base64, if it gives the same bytes back.
	if charset := recorder.CharsetOf(x.ReplyBody, x.ReplyHeader); charset != "" {
		decoded, _ := charsets.Decode(x.ReplyBody, charset)
		if encoded, err := page.Encode(decoded, charset); err == nil && encoded == b.Body && utf8.ValidString(decoded) {
			b.Body, b.Charset = decoded, charset
		}
	}
	return b
}

// appendCase keeps the file's other cases and its comments.
func appendCase(path string, c *Case) error {
	existing := new(File)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = []byte("cases:\n"), nil
	} else if err == nil {
		existing, err = parse(path, data, nil)
	}
	if err != nil {
		return err
	}
	if existing.Service == "" {
		c.Service = "" // the file's name gives it
	}
	var document, added yaml.Node
	if err := cmp.Or(yaml.Unmarshal(data, &document), added.Encode(c)); err != nil {
		return err
	}
	top := document.Content[0].Content
	for i := 0; i < len(top); i += 2 {
		if list := top[i+1]; top[i].Value == "cases" {
			list.Kind, list.Tag, list.Style, list.Content = yaml.SequenceNode, "", 0, append(list.Content, &added)
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(&document), encoder.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}
