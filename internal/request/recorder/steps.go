package recorder

import (
	"cmp"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Step is a span, as an author sees it.
type Step struct {
	ID     string `json:"-"`
	Parent string `json:"-"`
	Name   string `json:"name"`
	Depth  int    `json:"depth"`
	// Start is from that of the first step, once they are arranged.
	Start  time.Duration `json:"start"`
	Took   time.Duration `json:"took"`
	Failed bool          `json:"failed,omitempty"`
	// Cancelled means that it was stopped, mostly because another has failed. It is then not Failed.
	Cancelled bool `json:"cancelled,omitempty"`
	// Running means that it has not ended yet.
	Running bool `json:"running,omitempty"`
	OneWay  bool `json:"oneWay,omitempty"`
	// Place is the file and line that define it.
	Place string `json:"place,omitempty"`
	Fault string `json:"fault,omitempty"`
	// Cause is the part of the fault that a client is not told.
	Cause string `json:"cause,omitempty"`
	Texts []Text `json:"texts,omitempty"`
}

// Text is something that a step held, sent or received.
type Text struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Steps returns each step under its parent. Once their texts have taken room bytes,
// later steps have none.
func (r *Recorder) Steps(room int) []Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	var steps []Step
	for _, span := range r.spans {
		n := r.notes[span.SpanContext().SpanID()]
		step := r.stepOf(span, n)
		if room > 0 {
			step.Texts = r.texts(n)
		} else if n.output != nil || len(n.exchanges) > 0 {
			step.Texts = []Text{{Title: "Left out", Text: "The run has too much text to show."}}
		}
		for _, t := range step.Texts {
			room -= len(t.Text)
		}
		steps = append(steps, step)
	}
	return Arrange(steps)
}

func (r *Recorder) stepOf(span sdk.ReadOnlySpan, n *notes) Step {
	ended := cmp.Or(span.EndTime(), time.Now())
	step := Step{
		ID:     span.SpanContext().SpanID().String(),
		Parent: span.Parent().SpanID().String(),
		Name:   span.Name(),
		Start:  span.StartTime().Sub(r.spans[0].StartTime()),
		Took:   ended.Sub(span.StartTime()),
		Failed: span.Status().Code == codes.Error,
		Fault:  r.Mask(span.Status().Description),

		Running: span.EndTime().IsZero(),
		OneWay:  n.isOneWay,
	}
	switch f := n.failure; {
	case f == nil:
	case f.Status == fault.StatusCancelled:
		step.Failed = false
		step.Cancelled = true
	case f.Cause != nil:
		step.Cause = r.Mask(f.Cause.Error())
	}
	for _, a := range span.Attributes() {
		switch a.Key {
		case "code.file.path":
			step.Place = a.Value.AsString()
		case "code.line.number":
			step.Place += fmt.Sprint(":", a.Value.AsInt64())
		}
	}
	// The span of an HTTP request is named after its method alone.
	if len(n.exchanges) > 0 && step.Name == n.exchanges[0].Method {
		address := n.exchanges[0].URL
		step.Name += " " + r.Mask(address.Host+address.Path)
	}
	return step
}

// maxText is where one text is cut.
const maxText = 64 << 10

func (r *Recorder) texts(n *notes) []Text {
	var texts []Text
	add := func(title, text string) {
		if len(text) > maxText {
			text = text[:maxText] + fmt.Sprintf("\n… and %d bytes more", len(text)-maxText)
		}
		texts = append(texts, Text{Title: title, Text: strings.ToValidUTF8(text, "\uFFFD")})
	}
	for _, advice := range n.advice {
		add("Advice", r.Mask(advice))
	}
	if len(n.findings) > 0 {
		add("Findings", r.Mask(strings.Join(n.findings, "\n")))
	}
	if n.input != nil {
		add("Starts from", r.MaskXML(written(*n.input)))
	}
	if n.output != nil {
		add("Gives", r.MaskXML(written(*n.output)))
	}
	for _, original := range n.exchanges {
		// Decoded first, since a secret is looked for as text.
		x := *original
		x.Body = asText(x.Body, x.Header)
		x.ReplyBody = asText(x.ReplyBody, x.ReplyHeader)
		x = r.maskExchange(x)

		add("Sent", message(x.Method+" "+x.URL.String(), x.Header, x.Body))
		if x.Status != 0 {
			statusLine := fmt.Sprint(x.Status, " ", http.StatusText(x.Status))
			add("Received", message(statusLine, x.ReplyHeader, x.ReplyBody))
		}
	}
	return texts
}

// allowance is a Meter for writing contents. With shared subtrees, their text can be far
// larger than their memory.
type allowance int

func (a *allowance) Spend(bytes int) error {
	*a -= allowance(bytes)
	if *a < 0 {
		return fmt.Errorf("the contents are over %d MiB", maxWritten>>20)
	}
	return nil
}

const maxWritten = 4 << 20

func written(f xmltree.Fragment) string {
	text, err := xmltree.Append(nil, f, new(allowance(maxWritten)))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// CharsetOf returns the charset to show a body in, or "" for UTF-8.
func CharsetOf(body []byte, header http.Header) string {
	if utf8.Valid(body) {
		return ""
	}
	_, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return cmp.Or(params["charset"], "windows-1252")
}

func asText(body []byte, header http.Header) []byte {
	text, err := charsets.Decode(body, CharsetOf(body, header))
	isMultipart := strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "multipart/")
	switch {
	case err != nil:
		return body
	case strings.ContainsRune(text, 0) && !isMultipart:
		return fmt.Appendf(nil, "(%d bytes that are not text)", len(body))
	}
	return []byte(text)
}

// message writes a request or a reply much as HTTP/1.1 does.
func message(first string, header http.Header, body []byte) string {
	lines := []string{first}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		lines = append(lines, name+": "+strings.Join(header[name], ", "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + string(body))
}

// Arrange puts each step after its parent, in the order that they started.
func Arrange(steps []Step) (arranged []Step) {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Start, b.Start) })
	children := map[string][]Step{}
	for _, s := range steps {
		children[s.Parent] = append(children[s.Parent], s)
	}
	var add func(Step, int)
	add = func(s Step, depth int) {
		s.Depth = depth
		s.Start -= steps[0].Start
		arranged = append(arranged, s)
		for _, child := range children[s.ID] {
			add(child, depth+1)
		}
	}
	if len(steps) > 0 {
		add(steps[0], 0)
	}
	return arranged
}

// Origin returns the index of the arranged step in which a fault with that message arose, or -1. The
// steps around it, and those that waited for it, have failed with the same words.
func Origin(steps []Step, message string) int {
	origin := -1
	for i, s := range steps {
		if !s.Failed || !strings.Contains(message, s.Fault) {
			continue
		}
		if origin < 0 || s.Start+s.Took <= steps[origin].Start+steps[origin].Took {
			origin = i
		}
	}
	return origin
}
