package xslt

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Files says what a stylesheet may read. It is never anything on the network.
type Files struct {
	// Folders hold all the files that may be read, unless Anywhere is set.
	Folders  []string
	Anywhere bool
	// Read is for the files that are known at load. It returns [fs.ErrNotExist] for one that is not there.
	Read func(path string) ([]byte, error)
}

// refusal is why a file may not be read.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errNetwork  refusal = "a stylesheet reads only files, and never the network"
	errFragment refusal = "Weft reads only whole files, so a name cannot have a #"
	errOutside  refusal = "it is outside the services folders"
)

// locate returns the path of the file that the one at base names.
func (f Files) locate(base, reference string) (string, error) {
	written, fragment, _ := strings.Cut(strings.ReplaceAll(reference, `\`, "/"), "#")
	if fragment != "" {
		return "", errFragment
	}
	if written == "" {
		return base, nil
	}
	if u, err := url.Parse(written); err == nil {
		isDrive := len(u.Scheme) == 1
		if u.Scheme != "" && u.Scheme != "file" && !isDrive || u.Host != "" && u.Host != "localhost" {
			return "", errNetwork
		}
		if !isDrive {
			written = cmp.Or(u.Opaque, u.Path)
		}
	}
	path := filepath.Clean(filepath.FromSlash(written))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(base), path)
	}
	if !f.Anywhere && !f.holds(path) {
		return "", errOutside
	}
	return path, nil
}

// holds reports whether a path is in one of the folders, both as it is written and where its links lead.
func (f Files) holds(path string) bool {
	if !slices.ContainsFunc(f.Folders, func(folder string) bool { return isWithin(folder, path) }) {
		return false
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return true // there is nothing to read
	}
	return slices.ContainsFunc(f.Folders, func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		return err == nil && isWithin(folder, target)
	})
}

func isWithin(folder, path string) bool {
	folder, folderErr := filepath.Abs(folder)
	path, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(folder, path)
	return cmp.Or(folderErr, pathErr, err) == nil && filepath.IsLocal(relative)
}

// Fetch returns the file that the one at base names, and its path.
func (f Files) Fetch(base, reference string) (path string, data []byte, err error) {
	path, err = f.locate(base, reference)
	if err != nil {
		return "", nil, err
	}
	data, err = f.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = source.ErrNoFile
	}
	return path, data, err
}

// Named compiles the stylesheets that one definition names, each once.
type Named struct {
	File  *source.File
	Files Files

	compiled map[string]*Stylesheet
	problems []error
}

// Read returns nil after a problem. One in the stylesheet itself is left for Err.
func (n *Named) Read(at *xmltree.Node, reference string) *Stylesheet {
	if s, isKnown := n.compiled[reference]; isKnown {
		return s
	}
	files := n.Files
	// The definition's folder may be a link to one elsewhere.
	files.Folders = append(slices.Clip(files.Folders), filepath.Dir(n.File.Path))
	path, data, err := files.Fetch(n.File.Path, reference)
	if err != nil {
		n.File.Errorf(at, "the stylesheet %s cannot be read: %v", reference, err)
		return nil
	}
	s, err := Compile(path, data, files)
	n.problems = append(n.problems, err)
	if n.compiled == nil {
		n.compiled = map[string]*Stylesheet{}
	}
	n.compiled[reference] = s
	return s
}

// Err returns the mistakes in the stylesheets.
func (n *Named) Err() error { return errors.Join(n.problems...) }

// Warnings returns those of all the stylesheets.
func (n *Named) Warnings() (all []error) {
	for _, reference := range slices.Sorted(maps.Keys(n.compiled)) {
		if s := n.compiled[reference]; s != nil {
			all = append(all, s.Warnings...)
		}
	}
	return all
}
