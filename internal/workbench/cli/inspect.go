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

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/recorder"
)

// Inspect is a look at a page.
type Inspect struct {
	// Source is a URL or a file.
	Source string
	// Reference, unless empty, is all that is wanted.
	Reference string
	Draft     bool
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

func (i Inspect) fetch(ctx context.Context) (*backend.Reply, error) {
	if address, err := url.Parse(i.Source); err == nil && backend.IsWeb(address) {
		reply, err := unconfined(i.Transport).Do(ctx, backend.Request{Method: http.MethodGet, URL: address})
		if err != nil {
			return nil, err
		}
		return reply, reply.StatusFault()
	}
	file, err := os.Open(i.Source)
	if err != nil {
		return nil, fmt.Errorf("%w; a URL starts with http:// or https://", err)
	}
	defer file.Close()
	reply := &backend.Reply{Status: http.StatusOK, Header: http.Header{}}
	if reply.URL, err = url.Parse(cmp.Or(i.URL, "http://site.example/"+url.PathEscape(filepath.Base(i.Source)))); err != nil || !backend.IsWeb(reply.URL) {
		return nil, errors.New("--url must start with http:// or https://")
	}
	reply.Header.Set("Content-Type", cmp.Or(map[string]string{".xml": "text/xml", ".txt": "text/plain"}[strings.ToLower(filepath.Ext(i.Source))], "text/html"))
	reply.Body, err = backend.ReadAll(file, -1, request.From(ctx).Budget)
	return reply, err
}

// printMatches writes one a line, or a row a line for a list of lists.
func printMatches(out io.Writer, p *page.Page, reference string) error {
	query, err := page.ParseReference(reference, nil)
	if syntax, is := errors.AsType[*page.SyntaxError](err); is {
		return fmt.Errorf("%w\n%s", err, pointAt(reference, len([]rune(reference[:syntax.Offset]))+1))
	}
	var (
		lines  []string
		row    = -1
		lacked = &page.Miss{Step: reference}
	)
	err = p.Find(query, page.Match{}, func(m page.Match) bool {
		text := ""
		if m.Lacks != "" && lacked != nil {
			lacked.Step = m.Lacks
		} else if m.Lacks == "" && !m.Vacant {
			text, lacked = recorder.Printable(p.Text(m)), nil
		}
		if query.Lists() > 1 && m.Row == row {
			lines[len(lines)-1] += "\t" + text
		} else {
			lines, row = append(lines, text), m.Row
		}
		return true
	})
	if err == nil && lacked != nil {
		err = lacked
	}
	if err == nil {
		_, err = fmt.Fprintln(out, strings.Join(lines, "\n"))
	}
	return err
}

func describePage(out io.Writer, p *page.Page, forms []page.Form) error {
	short := func(text string) string {
		if runes := []rune(recorder.Printable(text)); len(runes) > 48 {
			return string(runes[:47]) + "…"
		}
		return recorder.Printable(text)
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(columns, "charset %s\n", p.Charset)
	for _, t := range p.Tables() {
		if t.IsLayout {
			fmt.Fprintf(columns, "\n%s: %d rows, for layout\n", t.Reference, t.Rows)
			continue
		}
		fmt.Fprintf(columns, "\n%s: %d rows, with data in %[1]s.tr[%[3]d-end]\n", t.Reference, t.Rows, t.FirstRow)
		for _, c := range t.Columns {
			fmt.Fprintf(columns, "  %s\t%s\n", recorder.Printable(c.Reference), short(c.Sample))
		}
	}
	for _, form := range forms {
		fmt.Fprintf(columns, "\n%s: %s %s\n", form.Reference, short(form.Method), recorder.Printable(form.Action))
		for _, c := range form.Controls {
			fmt.Fprintf(columns, "  %s\t%s\t%s\n", recorder.Printable(c.Name), short(cmp.Or(c.Type, "text")), short(strings.Join(c.Values, ", ")))
		}
	}
	return columns.Flush()
}
