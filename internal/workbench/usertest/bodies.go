package usertest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/xml/mediatype"
)

// longestInline is the most bytes of a page that a recorded case holds itself.
const longestInline = 4096

// moveLongBodies puts long pages into files in a folder, so that the case stays easy to read.
// A file is named after its content, so cases that have the same page share it.
func (c *Case) moveLongBodies(folder, service string) error {
	for _, b := range c.Backends {
		if len(b.data) <= longestInline {
			continue
		}
		sum := sha256.Sum256(b.data)
		b.File = fmt.Sprintf("%s.%x%s", service, sum[:5], extensionFor(b.Type))
		b.Body = ""
		b.Charset = ""
		if err := os.WriteFile(filepath.Join(folder, b.File), b.data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// extensionFor never gives that of a definition, which the folder would load.
func extensionFor(contentType string) string {
	mediaType, _ := mediatype.Parse(contentType)
	switch {
	case strings.Contains(mediaType, "html"):
		return ".html"
	case mediatype.IsXML(mediaType):
		return ".xml"
	case mediatype.IsJSON(mediaType):
		return ".json"
	case strings.HasPrefix(mediaType, "text/"):
		return ".txt"
	}
	return ".bin"
}
