package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/recorder"
)

// printMatches writes one a line, or a row a line for a list of lists. It fails if none has a value.
func printMatches(out io.Writer, p *page.Page, reference string) error {
	query, err := page.ParseQuery(reference, nil, false)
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
			text = p.Text(m)
			if choices, isMultiple := p.Choices(m); isMultiple {
				text = strings.Join(choices, ", ")
			}
			text = recorder.Printable(text)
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
		return p.Explain(err)
	}
	if !hasValue {
		return miss
	}
	_, err = fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

// shorten makes a text fit in a column of a width.
func shorten(text string, width int) string {
	text = recorder.Printable(text)
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// describePage lists a page's tables and forms, with the references that reach them.
func describePage(out io.Writer, p *page.Page, forms []page.Form) error {
	const width = 48
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(columns, "charset %s\n", p.Charset)
	for _, remark := range p.Remarks() {
		fmt.Fprintln(columns, recorder.Printable(remark))
	}
	if paging := pagingAttributes(p.Pager()); paging != "" {
		fmt.Fprintf(columns, "more pages by%s\n", paging)
	}
	for _, t := range p.Tables() {
		use := "for layout"
		if t.Records != "" {
			use = "with data in " + t.Records
		} else if len(t.Columns) > 0 {
			use = "of labels and values"
		}
		fmt.Fprintf(columns, "\n%s: %d rows, %s\n", t.Reference, t.Rows, use)
		for _, c := range t.Columns {
			fmt.Fprintf(columns, "  %s\t%s\n", recorder.Printable(c.Reference), shorten(c.Sample, width))
		}
	}
	for _, form := range forms {
		fmt.Fprintf(columns, "\n%s: %s %s\n", form.Reference, shorten(form.Method, width), recorder.Printable(form.Action))
		for _, c := range form.Controls {
			kind := cmp.Or(c.Type, "text")
			values := strings.Join(c.Values, ", ")
			fmt.Fprintf(columns, "  %s\t%s\t%s\n", recorder.Printable(c.Name), shorten(kind, width), shorten(values, width))
		}
	}
	return columns.Flush()
}
