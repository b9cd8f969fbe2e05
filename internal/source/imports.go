package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Document is a file, or what was at a URL.
type Document struct {
	// Location is a path or a URL.
	Location string
	Data     []byte
}

// Fetch returns the document that the one at base imports by reference.
type Fetch func(base, reference string) (Document, error)

// These bound what one definition can make a load read.
const (
	maxDocuments    = 500
	maxDocumentSize = 16 << 20
)

// ErrNoFile is among the causes of an import that is not where it was looked for.
var ErrNoFile = errors.New("there is no such file")

// ReadFile reads one that a definition imports.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	if info.Size() > maxDocumentSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxDocumentSize>>20)
	}
	return os.ReadFile(path)
}

// FromFiles returns a Fetch that never touches the network. It looks for a URL's file
// beside the importer, which is where people put what they download.
func FromFiles(read func(path string) ([]byte, error)) Fetch {
	return func(base, reference string) (Document, error) {
		for _, candidate := range candidatePaths(reference) {
			location := filepath.Join(filepath.Dir(base), filepath.FromSlash(candidate))
			data, err := read(location)
			if !errors.Is(err, fs.ErrNotExist) {
				return Document{Location: location, Data: data}, err
			}
		}
		return Document{}, fmt.Errorf("%w beside %s", ErrNoFile, filepath.Base(base))
	}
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

// Resolve makes a reference absolute. It returns it as it is if either is not a URL.
func Resolve(base, reference string) string {
	from, baseErr := url.Parse(base)
	to, referenceErr := url.Parse(reference)
	if cmp.Or(baseErr, referenceErr) != nil {
		return reference
	}
	return from.ResolveReference(to).String()
}

// Imports opens the documents that a file imports, and those that they do, each only once.
type Imports struct {
	// Files has the main one first.
	Files []*File
	// Links are the attributes that have named one of the files.
	Links []Link

	fetch   Fetch
	opened  map[string]*File   // by location
	fetched map[fetchKey]*File // nil for a fetch that failed
	// problems are those of files that could not be parsed.
	problems []error
}

// Link is an attribute that names another document.
type Link struct {
	Value
	From, To *File
}

// Set changes the attribute in its tree.
func (l Link) Set(reference string) { xmltree.SetValue(l.Element, l.index, reference) }

// fetchKey is the same for imports that are sure to fetch the same document.
type fetchKey struct {
	folder    string // of the importer, if that is a file
	reference string // absolute, if the importer is a URL
}

// NewImports starts from a file that is open already.
func NewImports(main *File, fetch Fetch) *Imports {
	return &Imports{Files: []*File{main}, fetch: fetch, opened: map[string]*File{main.Path: main}, fetched: map[fetchKey]*File{}}
}

// Open returns the document that an attribute of an element names. It returns nil if the
// attribute names none, or after noting a problem.
func (i *Imports) Open(from *File, element *xmltree.Node, attribute string) *File {
	v := ValueOf(element, attribute)
	reference := xmltree.TrimSpace(v.Text)
	if reference == "" || strings.HasPrefix(reference, "#") {
		return nil
	}
	key := fetchKey{folder: filepath.Dir(from.Path), reference: reference}
	if strings.Contains(from.Path, "://") {
		key = fetchKey{reference: Resolve(from.Path, reference)}
	}
	if _, isKnown := i.fetched[key]; !isKnown {
		i.fetched[key] = i.open(from, element, reference)
	}
	file := i.fetched[key]
	if file != nil {
		i.Links = append(i.Links, Link{Value: v, From: from, To: file})
	}
	return file
}

func (i *Imports) open(from *File, element *xmltree.Node, reference string) *File {
	if len(i.fetched) >= maxDocuments {
		from.Errorf(element, "a file may import at most %d documents", maxDocuments)
		return nil
	}
	document, err := i.fetch(from.Path, reference)
	if err != nil {
		from.Errorf(element, "the import %s cannot be read: %v", reference, err)
		return nil
	}
	if file := i.opened[document.Location]; file != nil {
		return file
	}
	file, err := Open(document.Location, document.Data)
	if err != nil {
		i.problems = append(i.problems, err)
		return nil
	}
	i.Files = append(i.Files, file)
	i.opened[file.Path] = file
	return file
}

// Err joins the problems of all the documents.
func (i *Imports) Err() error {
	var problems []error
	for _, file := range i.Files {
		problems = append(problems, file.Err())
	}
	return errors.Join(append(problems, i.problems...)...)
}
