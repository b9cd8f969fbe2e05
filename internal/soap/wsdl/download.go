package wsdl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// FromWeb returns a Fetch that goes where the client may.
func FromWeb(ctx context.Context, client *backend.Client) source.Fetch {
	return func(base, reference string) (source.Document, error) {
		u, err := url.Parse(source.Resolve(base, reference))
		if err != nil || !backend.IsWeb(u) {
			return source.Document{}, fault.Input("a WSDL's address must start with http:// or https://")
		}
		reply, err := client.Do(ctx, backend.Request{Method: http.MethodGet, URL: u})
		if err != nil {
			return source.Document{}, err
		}
		if err := reply.StatusFault(); err != nil {
			return source.Document{}, err
		}
		return documentIn(ctx, reply)
	}
}

// documentIn parses a reply once under the request's limits, to refuse one that passes them.
func documentIn(ctx context.Context, reply *backend.Reply) (source.Document, error) {
	scratch, refund := request.Scratch(ctx)
	defer refund()
	document := source.Document{Location: reply.URL.String(), Data: reply.Body}
	_, charset := reply.MediaType()
	parsed, err := xmltree.Parse(reply.Body, charset, request.From(scratch).Budget.XML())
	if syntax, is := errors.AsType[*xmltree.SyntaxError](err); is && !syntax.TooDeep {
		return document, nil // the reader will report the mistake, with its place
	}
	if err != nil {
		return source.Document{}, reply.Unreadable("XML", err)
	}
	if charset != "" && !strings.EqualFold(charset, "utf-8") {
		document.Data = serialize(parsed.Root) // as UTF-8, since a file has no header to name its charset
	}
	return document, nil
}

// serialize writes a document as a file in UTF-8.
func serialize(root *xmltree.Node) []byte {
	data, _ := xmltree.Append([]byte(xmltree.Declaration), xmltree.Of(root), xmltree.Unmetered) // only a meter can refuse
	return append(data, '\n')
}

// unsafeInName matches what should not be in the name of a file or a service.
var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// NameFor returns a file's name, without an extension, for what is at a URL.
func NameFor(location string) string {
	address, _, _ := strings.Cut(location, "?")
	return strings.Trim(unsafeInName.ReplaceAllString(source.Name(path.Base(address)), "_"), "_")
}

// Download returns a WSDL and all that it imports as files whose imports name
// each other. The first is NAME.wsdl, and the rest are in a folder NAME.parts.
func Download(name string, main source.Document, fetch source.Fetch) ([]source.Document, error) {
	file, err := openWSDL(main)
	if err != nil {
		return nil, err
	}
	imports := newReader(file, fetch).imports
	if err := imports.Err(); err != nil {
		return nil, err
	}
	paths := map[*source.File]string{file: name + ".wsdl"}
	for i, part := range imports.Files[1:] {
		kind := "xsd"
		if isWSDL(part.Root) {
			kind = "wsdl"
		}
		paths[part] = fmt.Sprintf("%s.parts/%s-%d.%s", name, name, i+1, kind)
	}

	// Each import is made relative to the folder that its own file will be in.
	for _, link := range imports.Links {
		location := (&url.URL{Path: paths[link.To]}).String()
		if link.From != file && link.To == file {
			location = "../" + location
		} else if link.From != file {
			location = path.Base(location)
		}
		link.Set(location)
	}
	var documents []source.Document
	for _, part := range imports.Files {
		documents = append(documents, source.Document{Location: paths[part], Data: serialize(part.Root)})
	}
	return documents, nil
}
