package catalog

import (
	"crypto/sha256"
	"os"
	"slices"

	"github.com/weft/weft/internal/source"
)

const maxFileSize = 16 << 20

// version is a hash of what something was made from.
type version [sha256.Size]byte

// file is a definition file that has been compiled. It depends on nothing but text, so it goes
// from one snapshot to the next for as long as that stays the same.
type file struct {
	path    string
	text    version
	imports []imported
	// These two are those of the load that compiles it.
	folders []string
	watched watchList
	// addTo gives a load the file's services.
	addTo addFunc
}

// imported is another file that a definition has asked for, and what it was given.
type imported struct {
	path string
	text version
}

// compile returns the earlier file, which may be nil, if its text has not changed.
func (l *loading) compile(listed fileState, earlier *file) (*file, error) {
	if listed.size > maxFileSize {
		return nil, source.Start(listed.path).Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	data, err := os.ReadFile(listed.path)
	if err != nil {
		return nil, err
	}
	f := &file{path: listed.path, text: sha256.Sum256(data), folders: l.config.Folders, watched: l.watched}
	if earlier != nil && earlier.text == f.text && slices.Equal(earlier.folders, f.folders) && earlier.hasSameImports(l.watched) {
		return earlier, nil
	}
	f.addTo, err = compilers[kindOf(f.path)](f, data)
	f.watched = nil
	return f, err
}

// read notes what the file imports, and what it has looked for in vain.
func (f *file) read(path string) ([]byte, error) {
	data, err := f.watched.read(path)
	f.imports = append(f.imports, imported{path: path, text: sha256.Sum256(data)})
	return data, err
}

func (f *file) hasSameImports(watched watchList) bool {
	for _, i := range f.imports {
		data, _ := watched.read(i.path) // one that is missing has no text
		if sha256.Sum256(data) != i.text {
			return false
		}
	}
	return true
}

// version covers the file's own text, and all that it imports.
func (f *file) version() version {
	hash := sha256.New()
	hash.Write(f.text[:])
	for _, i := range f.imports {
		hash.Write(i.text[:])
	}
	return version(hash.Sum(nil))
}
