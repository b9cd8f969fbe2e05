package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/recorder"
)

// Inspect is a look at a page, for an author who is writing WIDL for it.
type Inspect struct {
	// Source is a URL or a file.
	Source string
	// Reference, unless empty, is all that is wanted.
	Reference string
	// Draft asks for a WIDL file in place of a description.
	Draft bool
	// URL, unless empty, is where a file came from.
	URL       string
	Transport http.RoundTripper
}

// Run reads the page as a WIDL service would.
func (i Inspect) Run(ctx context.Context, out io.Writer) error {
	if i.Draft && i.Reference != "" {
		return errors.New("give either a reference or --widl")
	}
	ctx, cancel := request.Ensure(ctx)
	defer cancel()
	reply, err := i.fetch(ctx)
	if err != nil {
		return withCause(err)
	}
	p, err := page.Parse(ctx, reply, "")
	if err != nil {
		return err
	}
	if i.Reference != "" {
		return printMatches(out, p, i.Reference)
	}
	forms, err := p.Forms()
	if err != nil {
		return err
	}
	if i.Draft {
		return writeDraft(out, p.URL, p.Tables(), forms)
	}
	return describePage(out, p, forms)
}

// fetch gets the page from the web if Source is a URL, and else from a file.
func (i Inspect) fetch(ctx context.Context) (*backend.Reply, error) {
	address, err := url.Parse(i.Source)
	if err != nil || !backend.IsWeb(address) {
		return i.readFile(ctx)
	}
	reply, err := unrestrictedClient(i.Transport).Do(ctx, backend.Request{Method: http.MethodGet, URL: address})
	if err != nil {
		return nil, err
	}
	return reply, reply.StatusFault()
}

// readFile returns a file as if a backend had sent it.
func (i Inspect) readFile(ctx context.Context) (*backend.Reply, error) {
	file, err := os.Open(i.Source)
	if err != nil {
		return nil, fmt.Errorf("%w; a URL starts with http:// or https://", err)
	}
	defer file.Close()

	// A page needs an address, against which its links and forms are resolved.
	placeholder := "http://site.example/" + url.PathEscape(filepath.Base(i.Source))
	address, err := url.Parse(cmp.Or(i.URL, placeholder))
	if err != nil || !backend.IsWeb(address) {
		return nil, errors.New("--url must start with http:// or https://")
	}
	reply := &backend.Reply{
		URL:    address,
		Status: http.StatusOK,
		Header: http.Header{"Content-Type": {contentTypeOf(i.Source)}},
	}
	reply.Body, err = backend.ReadAll(file, -1, request.From(ctx).Budget)
	return reply, err
}

// contentTypeOf guesses what a server would say of a file. It gives no charset, so the page's own counts.
func contentTypeOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xml":
		return "text/xml"
	case ".txt":
		return "text/plain"
	}
	return "text/html"
}

// printMatches writes one a line, or a row a line for a list of lists. It fails if none has a value.
func printMatches(out io.Writer, p *page.Page, reference string) error {
	query, err := page.ParseReference(reference, nil)
	if syntax, is := errors.AsType[*page.SyntaxError](err); is {
		column := utf8.RuneCountInString(reference[:syntax.Offset]) + 1
		return fmt.Errorf("%w\n%s", err, pointAt(reference, column))
	}

	var lines []string
	row := -1
	// Without any value, the error names the step of the reference that found nothing.
	hasValue := false
	miss := &page.Miss{Step: reference}
	err = p.Find(query, page.Match{}, func(m page.Match) bool {
		text := ""
		if m.Lacks != "" {
			miss.Step = m.Lacks
		} else if !m.Vacant {
			text = recorder.Printable(p.Text(m))
			hasValue = true
		}

		if query.Lists() > 1 && m.Row == row {
			lines[len(lines)-1] += "\t" + text
		} else {
			lines = append(lines, text)
			row = m.Row
		}
		return true
	})
	if err != nil {
		return err
	}
	if !hasValue {
		return miss
	}
	_, err = fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

// shorten makes a text from a page fit in a column.
func shorten(text string) string {
	const width = 48
	text = recorder.Printable(text)
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// describePage lists a page's tables and forms, with the references that reach them.
func describePage(out io.Writer, p *page.Page, forms []page.Form) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(columns, "charset %s\n", p.Charset)
	for _, t := range p.Tables() {
		if t.IsLayout {
			fmt.Fprintf(columns, "\n%s: %d rows, for layout\n", t.Reference, t.Rows)
			continue
		}
		fmt.Fprintf(columns, "\n%s: %d rows, with data in %[1]s.tr[%[3]d-end]\n", t.Reference, t.Rows, t.FirstRow)
		for _, c := range t.Columns {
			fmt.Fprintf(columns, "  %s\t%s\n", recorder.Printable(c.Reference), shorten(c.Sample))
		}
	}
	for _, form := range forms {
		fmt.Fprintf(columns, "\n%s: %s %s\n", form.Reference, shorten(form.Method), recorder.Printable(form.Action))
		for _, c := range form.Controls {
			kind := cmp.Or(c.Type, "text")
			values := strings.Join(c.Values, ", ")
			fmt.Fprintf(columns, "  %s\t%s\t%s\n", recorder.Printable(c.Name), shorten(kind), shorten(values))
		}
	}
	return columns.Flush()
}
