package wsdl

import (
	"cmp"
	"encoding/xml"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// servedDocument is a WSDL or a schema as a route serves it. It keeps the file's own text, so that
// a client finds all but the addresses as they were.
type servedDocument struct {
	// query is what asks for it, such as xsd=2.
	query string
	text  string
	gaps  []gap
}

// gap is a place in the text for the route's address.
type gap struct {
	start, end int
	// Either query asks for another document, or port names the one whose address this is.
	query, port string
}

// servedDocuments returns the main one first.
func (r *reader) servedDocuments(fetch source.Fetch) (all []*servedDocument) {
	byPath := map[string]*servedDocument{}
	add := func(file *source.File) {
		if byPath[file.Path] == nil {
			byPath[file.Path] = newServedDocument(file, len(all))
			all = append(all, byPath[file.Path])
		}
	}
	for _, file := range r.imports.Files {
		add(file)
	}
	for _, link := range slices.Concat(r.imports.Links, foundBeside(builtInImports(r.imports.Files), fetch)) {
		add(link.To)
		start, end := link.From.SpanOf(link.Value)
		from := byPath[link.From.Path]
		from.gaps = append(from.gaps, gap{start: start, end: end, query: byPath[link.To.Path].query})
	}
	for _, document := range all {
		slices.SortFunc(document.gaps, func(a, b gap) int { return cmp.Compare(a.start, b.start) })
		document.gaps = slices.Compact(document.gaps) // a schema may have been read for two namespaces
	}
	return all
}

// builtInImports returns those of the namespaces that Weft knows by itself, which it has not followed.
func builtInImports(files []*source.File) (imports []source.Link) {
	for _, file := range files {
		root := rootOf(file)
		for _, parent := range append(root.child("types").children("schema"), root) {
			for _, at := range parent.children("import") {
				location := source.ValueOf(at.Node, "schemaLocation")
				if location.Given() && schema.IsBuiltIn(at.attribute("namespace")) {
					imports = append(imports, source.Link{Value: location, From: file})
				}
			}
		}
	}
	return imports
}

// foundBeside returns those of the imports whose files are there, since a client may need them.
func foundBeside(imports []source.Link, fetch source.Fetch) (found []source.Link) {
	opened := map[string]*source.File{}
	for _, link := range imports {
		document, err := fetch(link.From.Path, xmltree.TrimSpace(link.Text))
		if err != nil {
			continue
		}
		if _, isTried := opened[document.Location]; !isTried {
			opened[document.Location], _ = source.Open(document.Location, document.Data) // nil if it is not XML
		}
		// An import can name any file, and only a schema is for clients to see.
		if link.To = opened[document.Location]; link.To != nil && schema.IsSchema(link.To.Root) {
			found = append(found, link)
		}
	}
	return found
}

func newServedDocument(file *source.File, number int) *servedDocument {
	d := &servedDocument{query: "xsd=" + strconv.Itoa(number), text: file.Text()}
	if !isWSDL(file.Root) {
		return d
	}
	d.query = "wsdl=" + strconv.Itoa(number)
	if number == 0 {
		d.query = "wsdl"
	}
	for _, s := range rootOf(file).children("service") {
		for _, port := range s.children("port") {
			d.addAddresses(port)
		}
	}
	return d
}

// otherScheme matches an address that is for another transport, such as JMS.
var otherScheme = regexp.MustCompile(`(?i)^\s*(jms|net\.\w+|mailto|smtp|tcp|soap\.\w+):`)

func (d *servedDocument) addAddresses(port component) {
	address := port.child("address")
	if address.Node == nil {
		return
	}
	location := source.ValueOf(address.Node, "location")
	if !location.Given() || otherScheme.MatchString(location.Text) {
		return
	}
	start, end := port.file.SpanOf(location)
	d.gaps = append(d.gaps, gap{start: start, end: end, port: port.attribute("name")})

	// WCF has it a second time, and its clients go by that.
	again := port.child("EndpointReference").child("Address")
	if again.Node != nil && again.FirstChild != nil && again.FirstChild == again.LastChild {
		start := xmltree.Order(again.FirstChild)
		d.gaps = append(d.gaps, gap{start: start, end: start + strings.Index(d.text[start:], "</"), port: port.attribute("name")})
	}
}

// declaredEncoding has the name of the charset in its second group.
var declaredEncoding = regexp.MustCompile(`^\s*(<\?xml\s[^>]*?encoding\s*=\s*["'])([^"']*)`)

// at returns the document in UTF-8, for a route at an address. The addresses of some ports also have their names.
func (d *servedDocument) at(address string, isNamed map[string]bool) []byte {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(address)) // it writes to memory

	var out []byte
	done := 0
	if match := declaredEncoding.FindStringSubmatch(d.text); match != nil && !strings.EqualFold(match[2], "UTF-8") {
		out = append(out, match[1]+"UTF-8"...)
		done = len(match[0])
	}
	for _, g := range d.gaps {
		out = append(out, d.text[done:g.start]...)
		out = append(out, escaped.String()...)
		if g.query != "" {
			out = append(out, "?"+g.query...)
		} else if isNamed[g.port] {
			out = append(out, "?"+PortParameter+"="+url.QueryEscape(g.port)...)
		}
		done = g.end
	}
	return append(out, d.text[done:]...)
}
