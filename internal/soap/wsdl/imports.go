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

// These bound what one WSDL can make the reader load.
const (
	maxDocuments    = 500
	maxDocumentSize = 16 << 20
)

// FromFiles is a Fetch that never touches the network. It looks for a URL's file
// beside the importer, which is where people put what they download.
func FromFiles(base, reference string) (Document, error) {
	for _, candidate := range candidatePaths(reference) {
		location := filepath.Join(filepath.Dir(base), filepath.FromSlash(candidate))
		info, err := os.Stat(location)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if info.Size() > maxDocumentSize {
			return Document{}, fmt.Errorf("it is larger than %d MiB", maxDocumentSize>>20)
		}
		data, err := os.ReadFile(location)
		return Document{Location: location, Data: data}, err
	}
	const advice = "put it there, or save the WSDL with all its parts by: caddy weft import URL"
	return Document{}, fmt.Errorf("there is no such file beside %s; %s", filepath.Base(base), advice)
}

// candidatePaths lists the relative paths that a reference may mean, the likeliest first.
func candidatePaths(reference string) []string {
	written := strings.ReplaceAll(reference, `\`, "/")
	u, err := url.Parse(written)
	switch {
	case err != nil || u.RawQuery != "":
		return []string{written}
	case u.IsAbs():
		return []string{path.Base(u.Path)}
	default:
		return []string{written, u.Path} // the second has its escapes decoded
	}
}

// reader gathers a WSDL's documents, and then its operations.
type reader struct {
	fetch   Fetch
	files   []*source.File            // the main one first
	opened  map[string]*source.File   // by location
	fetched map[fetchKey]*source.File // nil for a fetch that failed
	added   map[inclusion]bool        // so that imports may form a cycle
	imports []imported                // for Download to rewrite
	// problems are those of files that could not be opened.
	problems []error

	schemas    *schema.Set
	components map[componentKey]component
	scopes     xmltree.Scopes
	operations []*operation
	warnings   []*source.Problem
}

// fetchKey is the same for imports that are sure to fetch the same document.
type fetchKey struct {
	folder    string // of the importer, if that is a file
	reference string // absolute, if the importer is a URL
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
		fetch:      fetch,
		opened:     map[string]*source.File{},
		fetched:    map[fetchKey]*source.File{},
		added:      map[inclusion]bool{},
		schemas:    schema.NewSet(),
		components: map[componentKey]component{},
	}
}

// keep adds a file to those of the WSDL, once.
func (r *reader) keep(file *source.File) {
	if r.opened[file.Path] == nil {
		r.files = append(r.files, file)
		r.opened[file.Path] = file
	}
}

// addWSDL follows a WSDL's imports, and takes in its schemas and its named components.
func (r *reader) addWSDL(file *source.File) {
	r.keep(file)
	if r.added[inclusion{root: file.Root}] {
		return
	}
	r.added[inclusion{root: file.Root}] = true
	target, _ := xmltree.Attribute(file.Root, "", "targetNamespace")
	for n := range xmltree.Elements(file.Root) {
		c := component{Node: n, file: file}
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
				key := componentKey{tag: n.Data, namespace: namespace, name: c.attribute("name")}
				if r.components[key].Node == nil {
					r.components[key] = c
				}
			}
		}
	}
}

// addSchema takes in a schema and what it imports. includedIn is the target namespace of
// the schema that includes it, if one does.
func (r *reader) addSchema(root component, includedIn string) {
	key := inclusion{root: root.Node, namespace: includedIn}
	if r.added[key] {
		return
	}
	r.added[key] = true
	target := r.schemas.Add(root.file, root.Node, includedIn)
	for n := range xmltree.Elements(root.Node) {
		switch n.Data {
		case "import":
			r.follow(component{Node: n, file: root.file}, "schemaLocation", "")
		case "include", "redefine":
			r.follow(component{Node: n, file: root.file}, "schemaLocation", target)
		}
	}
}

// follow takes in the document that an attribute of an import or include names.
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
		r.addSchema(component{Node: file.Root, file: file}, includedIn)
	default:
		at.errorf("the import %s is neither a WSDL nor a schema: its root is %s", reference, xmltree.NameOf(file.Root))
	}
	for i, a := range at.Attr {
		if a.Name.Local == attribute {
			r.imports = append(r.imports, imported{element: at.Node, attribute: i, from: at.file, target: file})
		}
	}
}

// open fetches and parses a document, once. It returns nil after noting a problem.
func (r *reader) open(at component, reference string) *source.File {
	key := fetchKey{folder: filepath.Dir(at.file.Path), reference: reference}
	if strings.Contains(at.file.Path, "://") {
		key = fetchKey{reference: resolve(at.file.Path, reference)}
	}
	if file, known := r.fetched[key]; known {
		return file
	}
	r.fetched[key] = nil
	if len(r.fetched) > maxDocuments {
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
	r.fetched[key] = file
	return file
}

// resolve makes a reference absolute. It returns it as it is if either is not a URL.
func resolve(base, reference string) string {
	from, baseErr := url.Parse(base)
	to, referenceErr := url.Parse(reference)
	if cmp.Or(baseErr, referenceErr) != nil {
		return reference
	}
	return from.ResolveReference(to).String()
}
