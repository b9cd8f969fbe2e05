package wsdl

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Document is a WSDL or a schema.
type Document struct {
	// Location is a path or a URL.
	Location string
	Data     []byte
}

// Fetch returns the document that the one at base imports by reference.
type Fetch func(base, reference string) (Document, error)

const (
	maxDocuments    = 500
	maxDocumentSize = 16 << 20
)

// FromFiles is a Fetch that never touches the network. It looks for a URL's file
// beside the importer, which is where people put what they download.
func FromFiles(base, reference string) (Document, error) {
	relative := strings.ReplaceAll(reference, `\`, "/")
	candidates := []string{relative}
	if u, err := url.Parse(relative); err == nil && u.RawQuery == "" {
		if candidates = append(candidates, u.Path); u.IsAbs() {
			candidates = []string{path.Base(u.Path)}
		}
	}
	for _, candidate := range candidates {
		location := filepath.Join(filepath.Dir(base), filepath.FromSlash(candidate))
		if info, err := os.Stat(location); err == nil && info.Mode().IsRegular() {
			if info.Size() > maxDocumentSize {
				return Document{}, fmt.Errorf("it is larger than %d MiB", maxDocumentSize>>20)
			}
			data, err := os.ReadFile(location)
			return Document{location, data}, err
		}
	}
	return Document{}, fmt.Errorf("there is no such file beside %s; put it there, or save the WSDL with all its parts by: caddy weft import URL", filepath.Base(base))
}

// reader gathers a WSDL's documents, and then its operations.
type reader struct {
	fetch   Fetch
	files   []*source.File
	opened  map[string]*source.File // by location
	fetched map[[2]string]*source.File
	added   map[inclusion]bool
	imports []imported
	// problems are those of files that could not be opened.
	problems []error

	schemas    *schema.Set
	components map[componentKey]component
	scopes     xmltree.Scopes
	operations []*operation
	warnings   []*source.Problem
}

// inclusion is a document, and the namespace that it takes if it has none.
type inclusion struct {
	root      *xmltree.Node
	namespace string
}

// imported is an attribute that names another document.
type imported struct {
	element      *xmltree.Node
	attribute    int
	from, target *source.File
}

func newReader(fetch Fetch) *reader {
	return &reader{
		fetch: fetch, opened: map[string]*source.File{}, fetched: map[[2]string]*source.File{}, added: map[inclusion]bool{},
		schemas: schema.NewSet(), components: map[componentKey]component{},
	}
}

func (r *reader) keep(file *source.File) {
	if r.opened[file.Path] == nil {
		r.files, r.opened[file.Path] = append(r.files, file), file
	}
}

func (r *reader) addWSDL(file *source.File) {
	if r.keep(file); r.added[inclusion{root: file.Root}] {
		return
	}
	r.added[inclusion{root: file.Root}] = true
	target, _ := xmltree.Attribute(file.Root, "", "targetNamespace")
	for n := range xmltree.Elements(file.Root) {
		c := component{n, file}
		switch n.Data {
		case "import":
			r.follow(c, "location", "")
		case "types":
			for _, inline := range c.children("schema") {
				r.addSchema(inline, "")
			}
		default:
			// By the bare name too, as hand-written files often get the prefix wrong.
			for _, namespace := range []string{target, anyNamespace} {
				if k := (componentKey{n.Data, namespace, c.attribute("name")}); r.components[k].Node == nil {
					r.components[k] = c
				}
			}
		}
	}
}

func (r *reader) addSchema(root component, includedIn string) {
	if r.added[inclusion{root.Node, includedIn}] {
		return
	}
	r.added[inclusion{root.Node, includedIn}] = true
	target := r.schemas.Add(root.file, root.Node, includedIn)
	for n := range xmltree.Elements(root.Node) {
		switch n.Data {
		case "import":
			r.follow(component{n, root.file}, "schemaLocation", "")
		case "include", "redefine":
			r.follow(component{n, root.file}, "schemaLocation", target)
		}
	}
}

func (r *reader) follow(at component, attribute, includedIn string) {
	reference := at.attribute(attribute)
	if reference == "" || strings.HasPrefix(reference, "#") || schema.IsBuiltIn(at.attribute("namespace")) {
		return
	}
	file := r.open(at, reference)
	switch {
	case file == nil:
		return
	case isWSDL(file.Root):
		r.addWSDL(file)
	case file.Root.Data == "schema" && schema.IsXSD(file.Root.NamespaceURI):
		r.addSchema(component{file.Root, file}, includedIn)
	default:
		at.errorf("the import %s is neither a WSDL nor a schema: its root is %s", reference, xmltree.NameOf(file.Root))
	}
	for i, a := range at.Attr {
		if a.Name.Local == attribute {
			r.imports = append(r.imports, imported{at.Node, i, at.file, file})
		}
	}
}

// open returns nil once it has noted a problem.
func (r *reader) open(at component, reference string) *source.File {
	request := [2]string{filepath.Dir(at.file.Path), reference}
	if strings.Contains(at.file.Path, "://") {
		request = [2]string{resolve(at.file.Path, reference)}
	}
	if file, known := r.fetched[request]; known {
		return file
	}
	if r.fetched[request] = nil; len(r.fetched) > maxDocuments {
		at.errorf("a WSDL may import at most %d documents", maxDocuments)
		return nil
	}
	document, err := r.fetch(at.file.Path, reference)
	if err != nil {
		at.errorf("the import %s cannot be read: %v", reference, err)
		return nil
	}
	file := r.opened[document.Location]
	if file == nil {
		if file, err = source.Open(document.Location, document.Data); err != nil {
			r.problems = append(r.problems, err)
			return nil
		}
		r.keep(file)
	}
	r.fetched[request] = file
	return file
}

// resolve returns a reference as it is if either is not a URL.
func resolve(base, reference string) string {
	from, baseErr := url.Parse(base)
	to, referenceErr := url.Parse(reference)
	if cmp.Or(baseErr, referenceErr) != nil {
		return reference
	}
	return from.ResolveReference(to).String()
}
