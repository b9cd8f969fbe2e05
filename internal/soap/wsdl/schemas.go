package wsdl

import (
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// ReadSchemas reads a schema, or those of a WSDL, to validate with. Any mistake in them is an error.
func ReadSchemas(main source.Document, fetch source.Fetch) (*schema.Set, error) {
	file, err := source.Open(main.Location, main.Data)
	if err != nil {
		return nil, err
	}
	if !schema.IsSchema(file.Root) && !isWSDL(file.Root) {
		const message = "the root is %s, and must be schema in the namespace %s, or the definitions of a WSDL"
		return nil, file.Place(file.Root).Errorf(message, xmltree.NameOf(file.Root), xmltree.NamespaceXSD)
	}
	r := newReader(file, fetch)
	if err := r.imports.Err(); err != nil {
		return nil, err
	}
	set := r.schemas.Finish()
	return set, set.Err()
}

// NamedSchemas reads the schemas that one definition names, each only once.
type NamedSchemas struct {
	File  *source.File
	Fetch source.Fetch
	known map[string]*schema.Set
}

// Read takes a path from the definition's folder. It returns nil after noting a problem at an element.
func (s *NamedSchemas) Read(at *xmltree.Node, path string) *schema.Set {
	if s.known[path] != nil {
		return s.known[path]
	}
	document, err := s.Fetch(s.File.Path, path)
	if err != nil {
		s.File.Errorf(at, "the schema %s cannot be read: %v", path, err)
		return nil
	}
	set, err := ReadSchemas(document, s.Fetch)
	if err != nil {
		s.File.Errorf(at, "the schema %s cannot be used: %v", path, err)
		return nil
	}
	if s.known == nil {
		s.known = map[string]*schema.Set{}
	}
	s.known[path] = set
	return set
}
