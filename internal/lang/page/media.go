package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// medium is the kind of document that a reply is.
type medium uint8

const (
	mediumHTML medium = iota
	mediumXHTML
	mediumXML
	mediumJSON
	mediumCSV
	mediumText
	// mediumFile has no tree.
	mediumFile
)

// Options say how to read a reply.
type Options struct {
	// Charset, unless empty, overrides the one that the reply gives.
	Charset string
	// Delimiter, unless zero, separates the fields of CSV. Plain text is then CSV too.
	Delimiter rune
	// AsBrowser leaves out hidden text and rows that span a table, and spells requests as a browser does.
	AsBrowser bool
	// ForFile means that the reply itself is wanted, so it is no mistake if it cannot be parsed.
	ForFile bool
}

// Parse reads a reply as its Content-Type says.
func Parse(ctx context.Context, reply *backend.Reply, options Options) (*Page, error) {
	p := &Page{URL: reply.URL, Reply: reply, asBrowser: options.AsBrowser, ctx: ctx}
	mediaType, declared := reply.MediaType()
	options.Charset = cmp.Or(options.Charset, declared)
	p.medium = mediumOf(mediaType, reply, options)

	err := p.parse(options)
	if err != nil && options.ForFile && ctx.Err() == nil && !errors.Is(err, limits.ErrPassed) {
		p.medium = mediumFile
		err = p.parse(options)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

var csvTypes = []string{"text/csv", "text/x-csv", "application/csv", "application/x-csv", "text/comma-separated-values", tabSeparated}

const tabSeparated = "text/tab-separated-values"

func mediumOf(mediaType string, reply *backend.Reply, options Options) medium {
	filename, isAttachment := reply.Disposition()
	isCSV := slices.Contains(csvTypes, mediaType)
	switch {
	case options.ForFile && (isAttachment || isCSV):
		return mediumFile
	case mediaType == "text/html":
		return mediumHTML
	case mediaType == "application/xhtml+xml":
		return mediumXHTML
	case mediatype.IsXML(mediaType):
		return mediumXML
	case mediatype.IsJSON(mediaType):
		return mediumJSON
	case isCSV:
		return mediumCSV
	}

	found := mediumText
	if mediaType != "text/plain" {
		found = sniff(reply.Body)
	}
	if found == mediumText && (options.Delimiter != 0 || strings.EqualFold(path.Ext(filename), ".csv")) {
		return mediumCSV
	}
	// A page with no type has always been HTML to a browser.
	if found == mediumText && mediaType == "" {
		return mediumHTML
	}
	return found
}

// markup matches the start of a page, which a script's warning may come before.
var markup = regexp.MustCompile(`(?i)^\s*<|<(html|body|table)\b`)

// sniff is for a reply whose type says too little. Old servers send pages and exports
// alike as application/octet-stream.
func sniff(body []byte) medium {
	if !strings.HasPrefix(http.DetectContentType(body), "text/") {
		return mediumFile
	}
	start, _ := charsets.Decode(body[:min(len(body), 4096)], "") // only a label can be wrong
	if markup.MatchString(start) {
		return mediumHTML
	}
	return mediumText
}

func (p *Page) parse(options Options) error {
	switch p.medium {
	case mediumXHTML:
		return p.parseXHTML(options.Charset)
	case mediumXML:
		return p.parseXML(options.Charset)
	case mediumJSON:
		return p.parseJSON(options)
	case mediumCSV:
		return p.parseCSV(options)
	case mediumText:
		parsed, err := htmltree.ParseText(p.ctx, p.Reply.Body, options.Charset)
		return p.take(parsed, "text", err)
	case mediumFile:
		mediaType, _ := p.Reply.MediaType()
		p.Page = htmltree.Page{Root: &html.Node{Type: html.DocumentNode}}
		p.whyBare = fmt.Errorf(`the reply is a file (%.80s), which only TYPE="File" can read`, mediaType)
		return nil
	}
	parsed, err := htmltree.Parse(p.ctx, p.Reply.Body, options.Charset)
	return p.take(parsed, "HTML", err)
}

// take keeps what a parser has returned.
func (p *Page) take(parsed *htmltree.Page, format string, err error) error {
	if err != nil {
		return p.Reply.Unreadable(format, err)
	}
	p.Page = *parsed
	return nil
}

// parseXHTML falls back on HTML, since many pages that claim to be XHTML are not well formed.
func (p *Page) parseXHTML(charset string) error {
	parsed, err := htmltree.ParseXHTML(p.ctx, p.Reply.Body, charset)
	if errors.Is(err, htmltree.ErrNotXML) {
		p.medium = mediumHTML
		return p.parse(Options{Charset: charset})
	}
	return p.take(parsed, "XHTML", err)
}

func (p *Page) parseXML(charset string) error {
	document, err := xmltree.Parse(p.Reply.Body, charset, request.From(p.ctx).Budget.XML())
	if err != nil {
		return p.Reply.Unreadable("XML", err)
	}
	p.Page = htmltree.Page{Root: fromXML(document.Root.Parent, html.DocumentNode), Charset: "utf-8"}
	p.isXML = true
	return nil
}

// fromXML copies an XML tree. It drops prefixes, and leaves atoms unset so that HTML's
// rules for tables and controls do not apply.
func fromXML(source *xmltree.Node, kind html.NodeType) *html.Node {
	n := &html.Node{Type: kind, Data: source.Data}
	for _, a := range source.Attr {
		if _, declares := xmltree.Declares(a); !declares {
			n.Attr = append(n.Attr, html.Attribute{Key: a.Name.Local, Val: a.Value})
		}
	}
	for child := range xmltree.Children(source) {
		if xmltree.IsElement(child) {
			n.AppendChild(fromXML(child, html.ElementNode))
		} else if xmltree.IsText(child) {
			n.AppendChild(fromXML(child, html.TextNode))
		}
	}
	return n
}

// isWhole reports whether n stands for all of a reply that is not markup. Its text is then the reply's own.
func (p *Page) isWhole(n *html.Node) bool {
	if p.medium != mediumJSON && p.medium != mediumCSV && p.medium != mediumText {
		return false
	}
	return n == p.Root || n.DataAtom == atom.Html || n.DataAtom == atom.Body
}

// wholeText returns the root for a selector that reads all of a page, such as contains(., 'error').
// For JSON and CSV that is a body with the reply's own text, unless JSON has a key named body.
func (p *Page) wholeText() *html.Node {
	if p.whole != nil {
		return p.whole
	}
	p.whole = p.Root
	if p.medium != mediumJSON && p.medium != mediumCSV {
		return p.whole
	}
	for n := range p.Root.Descendants() {
		if p.medium == mediumJSON && n.Type == html.ElementNode && (n.Data == "body" || n.Data == "html") {
			return p.whole
		}
	}
	b := treeBuilder{meter: xmltree.Unmetered}
	p.whole = &html.Node{Type: html.DocumentNode}
	b.addText(b.addHTML(b.addHTML(p.whole, atom.Html), atom.Body), p.Source)
	return p.whole
}

// Explain adds to a miss what the reply is like, if that may be the cause.
func (p *Page) Explain(miss error) error {
	switch {
	case p.whyBare != nil:
		return fmt.Errorf("%w; %w", miss, p.whyBare)
	case p.medium == mediumCSV:
		first, _, _ := strings.Cut(p.Source, "\n")
		return fmt.Errorf("%w; the first line of the CSV is %.100q, and its DELIMITER is taken to be %q", miss, first, p.delimiter)
	}
	return miss
}
