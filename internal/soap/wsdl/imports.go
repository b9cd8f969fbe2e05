package wsdl

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// reader gathers a WSDL's documents, and then its operations.
type reader struct {
	imports *source.Imports
	added   map[*source.File]bool // so that imports may form a cycle

	schemas    *schema.Reader
	components map[componentKey]component
	scopes     xmltree.Scopes

	operations []*operation
	warnings   []*source.Problem
	// flaw is the first mistake in the port or the operation that is being read, and flaws are those
	// for which something has been left out.
	flaw  *source.Problem
	flaws []error
}

// newReader takes in a WSDL or a schema, and all that it imports.
func newReader(main *source.File, fetch source.Fetch) *reader {
	advising := func(base, reference string) (source.Document, error) {
		document, err := fetch(base, reference)
		if errors.Is(err, source.ErrNoFile) && isWSDL(main.Root) {
			err = fmt.Errorf("%w; put it there, or save the WSDL with all its parts by: caddy weft import URL", err)
		}
		return document, err
	}
	r := &reader{imports: source.NewImports(main, advising), added: map[*source.File]bool{}, components: map[componentKey]component{}}
	r.schemas = schema.NewReader(func(from *source.File, element *xmltree.Node) *source.File {
		return r.follow(component{Node: element, file: from}, "schemaLocation")
	})
	if isWSDL(main.Root) {
		r.addWSDL(main)
	} else {
		r.schemas.Add(main, main.Root)
	}
	return r
}

// addWSDL follows a WSDL's imports, and takes in its schemas and its named components.
func (r *reader) addWSDL(file *source.File) {
	if r.added[file] {
		return
	}
	r.added[file] = true
	target, _ := xmltree.Attribute(file.Root, "", "targetNamespace")
	for n := range xmltree.Elements(file.Root) {
		c := component{Node: n, file: file}
		switch n.Data {
		case "import":
			if imported := r.follow(c, "location"); imported != nil {
				r.schemas.Add(imported, imported.Root)
			}
		case "types":
			for _, inline := range c.children("schema") {
				r.schemas.Add(file, inline.Node)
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

// follow opens the document that an attribute of an import or include names. It takes in a WSDL
// itself, and returns only a schema.
func (r *reader) follow(at component, attribute string) *source.File {
	if schema.IsBuiltIn(at.attribute("namespace")) {
		return nil
	}
	file := r.imports.Open(at.file, at.Node, attribute)
	switch {
	case file == nil:
	case schema.IsSchema(file.Root):
		return file
	case isWSDL(file.Root):
		r.addWSDL(file)
	default:
		const message = "the import %s is neither a WSDL nor a schema: its root is %s"
		at.file.Errorf(at.Node, message, at.attribute(attribute), xmltree.NameOf(file.Root))
	}
	return nil
}
