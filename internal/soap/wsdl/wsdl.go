// Package wsdl reads WSDL 1.1, whose operations become services, and writes it
// for the services of a route.
package wsdl

import (
	"errors"
	"net/url"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/signature/guard"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
)

const (
	namespaceWSDL   = "http://schemas.xmlsoap.org/wsdl/"
	namespaceSOAP11 = "http://schemas.xmlsoap.org/wsdl/soap/"
	namespaceSOAP12 = "http://schemas.xmlsoap.org/wsdl/soap12/"
)

// Description is a WSDL with everything that it imports.
type Description struct {
	// Warnings are the ports and operations that were left out.
	Warnings   []*source.Problem
	operations []*operation
}

// Read reads a WSDL. Its services are named after name. A file without a service
// element gives none, since it is a part of another.
func Read(name string, main Document, fetch Fetch) (*Description, error) {
	file, err := openWSDL(main)
	if err != nil {
		return nil, err
	}
	r := newReader(fetch)
	if xmltree.Child(file.Root, "service") != nil {
		if r.addWSDL(file); r.err() == nil {
			r.readServices(name, file)
		}
	}
	return &Description{r.warnings, r.operations}, r.err()
}

func openWSDL(main Document) (*source.File, error) {
	file, err := source.Open(main.Location, main.Data)
	switch {
	case err != nil:
		return nil, err
	case file.Root.Data == "description":
		file.Errorf(file.Root, "description is WSDL 2.0, and Weft reads WSDL 1.1")
	case !isWSDL(file.Root):
		file.Errorf(file.Root, "the root is %s, and must be definitions in the namespace %s", xmltree.NameOf(file.Root), namespaceWSDL)
	}
	return file, file.Err()
}

func isWSDL(root *xmltree.Node) bool {
	return root.Data == "definitions" && root.NamespaceURI == namespaceWSDL
}

func (r *reader) err() error {
	var problems []error
	for _, file := range r.files {
		problems = append(problems, file.Err())
	}
	return errors.Join(append(problems, r.problems...)...)
}

// Addresses returns where the operations are.
func (d *Description) Addresses() (addresses []*url.URL) {
	for _, op := range d.operations {
		addresses = append(addresses, op.address)
	}
	return addresses
}

// Bind returns a service for each operation, which calls through client.
func (d *Description) Bind(client *backend.Client) (services []guard.Kind) {
	for _, op := range d.operations {
		services = append(services, &bound{op, client})
	}
	return services
}
