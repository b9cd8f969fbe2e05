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
	"unicode"
	"unicode/utf8"

	"go.opentelemetry.io/otel/codes"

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
	// Place is the file and line that define it.
	Place string `json:"place,omitempty"`
	Fault string `json:"fault,omitempty"`
	Texts []Text `json:"texts,omitempty"`
}

// Text is something that a step held, sent or received.
type Text struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Steps returns each step under its parent, with at most so many bytes of text in all.
func (p *Recorder) Steps(room int) (steps []Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, span := range p.spans {
		n, ended := p.notes[span.SpanContext().SpanID()], cmp.Or(span.EndTime(), time.Now()) // a one-way handler may still run
		s := Step{
			ID: span.SpanContext().SpanID().String(), Parent: span.Parent().SpanID().String(), Name: span.Name(),
			Start: span.StartTime().Sub(p.spans[0].StartTime()), Took: ended.Sub(span.StartTime()),
			Failed: span.Status().Code == codes.Error, Fault: p.Mask(span.Status().Description),
		}
		for _, a := range span.Attributes() {
			switch a.Key {
			case "code.file.path":
				s.Place = a.Value.AsString()
			case "code.line.number":
				s.Place += fmt.Sprint(":", a.Value.AsInt64())
			}
		}
		if len(n.exchanges) > 0 && s.Name == n.exchanges[0].Method {
			s.Name += " " + p.Mask(n.exchanges[0].URL.Host+n.exchanges[0].URL.Path)
		}
		if room > 0 {
			s.Texts = p.texts(n)
		} else if n.output != nil || len(n.exchanges) > 0 {
			s.Texts = []Text{{"Left out", "The run has too much text to show."}}
		}
		for _, t := range s.Texts {
			room -= len(t.Text)
		}
		steps = append(steps, s)
	}
	return Arrange(steps)
}

// maxText is where one text is cut.
const maxText = 64 << 10

func (p *Recorder) texts(n *notes) (texts []Text) {
	add := func(title, text string) {
		if len(text) > maxText {
			text = text[:maxText] + fmt.Sprintf("\n… and %d bytes more", len(text)-maxText)
		}
		texts = append(texts, Text{title, strings.ToValidUTF8(text, "\uFFFD")})
	}
	xml := func(title string, f *xmltree.Fragment) {
		if f != nil {
			add(title, p.Mask(written(*f)))
		}
	}
	for _, advice := range n.advice {
		add("Advice", p.Mask(advice))
	}
	xml("Starts from", n.input)
	xml("Gives", n.output)
	for _, original := range n.exchanges {
		x := *original
		// As text first, since a secret is looked for as text.
		x.Body, x.ReplyBody = asText(x.Body, x.Header), asText(x.ReplyBody, x.ReplyHeader)
		x = p.masked(&x)
		if add("Sent", message(x.Method+" "+x.URL.String(), x.Header, x.Body)); x.Status != 0 {
			add("Received", message(fmt.Sprint(x.Status, " ", http.StatusText(x.Status)), x.ReplyHeader, x.ReplyBody))
		}
	}
	return texts
}

// allowance is a Meter. Shared subtrees can make contents far larger than their memory.
type allowance int

func (a *allowance) Spend(bytes int) error {
	if *a -= allowance(bytes); *a < 0 {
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
	if text, err := charsets.Decode(body, CharsetOf(body, header)); err == nil {
		return []byte(text)
	}
	return body
}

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
		s.Depth, s.Start = depth, s.Start-steps[0].Start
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

// Waterfall draws at most so many of some arranged steps.
func Waterfall(steps []Step, most int) string {
	const barWidth, widestName = 32, 56
	var (
		out   strings.Builder
		total = time.Microsecond
		width = 0
		shown = steps[:min(len(steps), most)]
	)
	for _, s := range steps {
		total, width = max(total, s.Start+s.Took), min(max(width, 2*s.Depth+utf8.RuneCountInString(s.Name)), widestName)
	}
	column := func(t time.Duration) int { return min(int(t*barWidth/total), barWidth-1) }
	for _, s := range shown {
		bar := strings.Repeat(" ", column(s.Start)) + strings.Repeat("█", column(s.Start+s.Took)-column(s.Start)+1)
		fmt.Fprintf(&out, "%-*.*s %-*s %6.1f ms", width, width, strings.Repeat("  ", s.Depth)+Printable(s.Name), barWidth, bar, s.Took.Seconds()*1000)
		if s.Failed {
			out.WriteString("  failed")
		}
		out.WriteByte('\n')
	}
	if len(steps) > most {
		fmt.Fprintf(&out, "and %d more spans\n", len(steps)-most)
	}
	return out.String()
}

// Printable keeps a backend's text from steering a terminal or breaking a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
