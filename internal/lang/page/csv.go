package page

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/htmltree"
)

// separatorLine is how a file tells Excel its delimiter.
var separatorLine = regexp.MustCompile(`^sep=([^"\r\n])\r?\n`)

// parseCSV makes a page with one table. A file that is not CSV gives one with none.
func (p *Page) parseCSV(options Options) error {
	text, charset, err := htmltree.DecodeText(p.Reply.Body, options.Charset)
	if err != nil {
		return p.Reply.Unreadable("text", err)
	}
	p.Page = htmltree.Page{Root: &html.Node{Type: html.DocumentNode}, Source: text, Charset: charset}
	b := treeBuilder{meter: request.From(p.ctx).Budget}
	body := b.addHTML(b.addHTML(p.Root, atom.Html), atom.Body)

	// DOS ends a file with Ctrl-Z, and the old Mac OS its lines with CR.
	text = strings.TrimSuffix(text, "\x1a")
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	delimiter := ','
	if mediaType, _ := p.Reply.MediaType(); mediaType == tabSeparated {
		delimiter = '\t'
	}
	if line := separatorLine.FindStringSubmatch(text); line != nil {
		delimiter = []rune(line[1])[0]
		text = text[len(line[0]):]
	}
	p.delimiter = cmp.Or(options.Delimiter, delimiter)

	// Exports often leave a field such as 5" nail unquoted. The lenient reader is kept for
	// those, since it also lets a quote that is never closed swallow the rows after it.
	err = addTable(&b, body, text, p.delimiter, false)
	if errors.Is(err, csv.ErrBareQuote) {
		err = addTable(&b, body, text, p.delimiter, true)
	}
	if err != nil {
		p.whyBare = fmt.Errorf("the reply is not CSV: %w", err)
	}
	return b.err
}

// addTable adds nothing if it fails.
func addTable(b *treeBuilder, body *html.Node, text string, delimiter rune, allowsBareQuotes bool) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.LazyQuotes = allowsBareQuotes
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	// This would also take an empty field out of a file with tabs.
	reader.TrimLeadingSpace = !unicode.IsSpace(delimiter)

	table := b.addHTML(body, atom.Table)
	rows := b.addHTML(table, atom.Tbody)
	hasColumns := false
	for b.err == nil {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = checkQuoting(reader, fields)
		}
		if err != nil {
			body.RemoveChild(table)
			return err
		}
		if len(fields) == 1 && strings.TrimSpace(fields[0]) == "" && hasColumns {
			continue // a blank line with spaces in it
		}
		hasColumns = hasColumns || len(fields) > 1
		row := b.addHTML(rows, atom.Tr)
		for i := 0; i < len(fields) && b.err == nil; i++ {
			b.addText(b.addHTML(row, atom.Td), fields[i])
		}
	}
	return nil
}

// checkQuoting refuses a field that a stray quote may have made out of several.
func checkQuoting(reader *csv.Reader, fields []string) error {
	for i, field := range fields {
		// Many files with tabs have no quoting at all.
		hasTabs := reader.Comma == '\t' && strings.Contains(field, "\t")
		hasLines := strings.Contains(field, "\n")
		if hasTabs || reader.LazyQuotes && hasLines {
			line, _ := reader.FieldPos(i)
			return fmt.Errorf("on line %d, it is not clear where a quoted field ends", line)
		}
	}
	return nil
}
