package xslt

import (
	"cmp"
	"net/http"
	"os"
	"sync"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

// library keeps the files that document() has read.
type library struct {
	files Files
	space *spaceRules

	mu     sync.Mutex
	byPath map[string]*document
	// size is that of the files which were not known at load.
	size int64
}

// mostKept bounds library.size. Any further file is read again for each run.
const mostKept = 16 << 20

func (l *library) document(file *source.File, meter xmltree.Meter) (*document, error) {
	children, err := l.space.strip(xmltree.Inside(file.Root.Parent), nil, meter)
	return &document{children: children, path: file.Path, dtd: file.DTD}, err
}

// treeFactor is about how much larger a tree is than its text.
const treeFactor = 12

// open reads a file, unless it is as it was. It returns nil if there is none.
func (l *library) open(path string, meter xmltree.Meter) (*document, error) {
	l.mu.Lock()
	known := l.byPath[path]
	l.mu.Unlock()
	if known != nil && known.file == nil {
		return known, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // XSLT lets a processor go on without it
	}
	if known != nil && known.file.Size() == info.Size() && known.file.ModTime().Equal(info.ModTime()) {
		return known, nil
	}

	data, err := source.ReadFile(path)
	if err = cmp.Or(err, meter.Spend(treeFactor*len(data))); err != nil {
		return nil, err
	}
	file, err := source.OpenWithDTD(path, data, l.files.Fetch)
	if err != nil {
		// The parser's own words may quote the file, which a message may have chosen.
		return nil, fault.Because(err, fault.New(http.StatusInternalServerError, "it is not XML"))
	}
	d, err := l.document(file, meter)
	if err != nil {
		return nil, err
	}
	d.file = info
	l.keep(d)
	return d, nil
}

func (l *library) keep(d *document) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.byPath[d.path]; old != nil {
		l.size -= old.file.Size()
		delete(l.byPath, d.path)
	}
	if l.size+d.file.Size() <= mostKept {
		l.size += d.file.Size()
		l.byPath[d.path] = d
	}
}

// lookup is a call of document() with a literal.
type lookup struct {
	site
	base, reference string
}

// loadLookups reads at load what is known then, so that those files are checked and watched.
func (c *compiler) loadLookups() {
	l := &c.stylesheet.library
	l.files = c.files
	l.files.Read = source.ReadFile
	l.space = &c.stylesheet.space
	l.byPath = map[string]*document{}
	for _, wanted := range c.lookups {
		c.File = wanted.file
		path, err := c.files.locate(wanted.base, wanted.reference)
		if l.byPath[path] != nil {
			continue
		}
		var data []byte
		if err == nil && c.opened[path] == nil {
			_, data, err = c.files.Fetch(wanted.base, wanted.reference)
		}
		if err != nil {
			c.warnf(wanted.node, "the document %s cannot be read: %v", wanted.reference, err)
			continue
		}
		if file := c.open(path, data); file != nil {
			l.byPath[path], _ = l.document(file, xmltree.Unmetered) // only a meter can make it fail
		}
	}
}
