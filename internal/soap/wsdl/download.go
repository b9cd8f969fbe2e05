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
func FromWeb(ctx context.Context, client *backend.Client) Fetch {
	return func(base, reference string) (Document, error) {
		u, err := url.Parse(resolve(base, reference))
		if err != nil || !backend.IsWeb(u) {
			return Document{}, fault.Input("a WSDL's address must start with http:// or https://")
		}
		reply, err := client.Do(ctx, backend.Request{Method: http.MethodGet, URL: u})
		if err != nil {
			return Document{}, err
		}
		if err := reply.StatusFault(); err != nil {
			return Document{}, err
		}
		_, charset := reply.MediaType()
		data := reply.Body
		scratch, refund := request.Scratch(ctx)
		defer refund()
		parsed, err := xmltree.Parse(data, charset, request.From(scratch).Budget.XML())
		switch syntax, isSyntax := errors.AsType[*xmltree.SyntaxError](err); {
		case err != nil && (!isSyntax || syntax.TooDeep): // a limit; the reader will report other mistakes
			return Document{}, reply.Unreadable("XML", err)
		case err == nil && charset != "" && !strings.EqualFold(charset, "utf-8"):
			data = written(parsed.Root) // as UTF-8, since a file has no header to name its charset
		}
		return Document{reply.URL.String(), data}, nil
	}
}

func written(root *xmltree.Node) []byte {
	data, _ := xmltree.Append([]byte(xmltree.Declaration), xmltree.Of(root), xmltree.Unmetered) // only a meter can refuse
	return append(data, '\n')
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// NameFor returns a file's name, without an extension, for what is at a URL.
func NameFor(location string) string {
	address, _, _ := strings.Cut(location, "?")
	return strings.Trim(unsafeInName.ReplaceAllString(source.Name(path.Base(address)), "_"), "_")
}

// Download returns a WSDL and all that it imports as files whose imports name
// each other. The first is NAME.wsdl, and the rest are in a folder NAME.parts.
func Download(name string, main Document, fetch Fetch) ([]Document, error) {
	file, err := openWSDL(main)
	if err != nil {
		return nil, err
	}
	r := newReader(fetch)
	if r.addWSDL(file); r.err() != nil {
		return nil, r.err()
	}
	paths := map[*source.File]string{file: name + ".wsdl"}
	for i, part := range r.files[1:] {
		kind := "xsd"
		if isWSDL(part.Root) {
			kind = "wsdl"
		}
		paths[part] = fmt.Sprintf("%s.parts/%s-%d.%s", name, name, i+1, kind)
	}
	for _, i := range r.imports {
		location := (&url.URL{Path: paths[i.target]}).String()
		if i.from != file && i.target == file {
			location = "../" + location
		} else if i.from != file {
			location = path.Base(location)
		}
		xmltree.SetValue(i.element, i.attribute, location)
	}
	var documents []Document
	for _, part := range r.files {
		documents = append(documents, Document{paths[part], written(part.Root)})
	}
	return documents, nil
}
