// Package wsdl reads WSDL 1.1, whose operations become services, and writes it
// for the services of a route.
//
// [Read] gathers a WSDL and all that it imports (imports.go), makes an operation of each one that
// a SOAP port offers (ports.go, operation.go, message.go), and gives it a signature (signature.go).
// A call of an operation writes its inputs as the schema wants them (request.go, then writer.go) and
// unwraps the reply (reply.go). Start reading at Read, and then at bound.Answer in call.go. [Publish],
// which writes a WSDL, [Download] and [ReadSchemas] each stand alone.
//
// A [Contract] is the other side of a WSDL, which a route serves to its clients. choose.go finds the operation that
// a request is for. That is then passed on to its backend (forward.go), or answered by a script (implementation.go, faults.go).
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
	documents  []*servedDocument
}

// Read reads a WSDL. Its services are named after name. A file without a service
// element gives none, since it is a part of another.
func Read(name string, main source.Document, fetch source.Fetch) (*Description, error) {
	file, err := openWSDL(main)
	if err != nil {
		return nil, err
	}
	if xmltree.Child(file.Root, "service") == nil {
		return new(Description), nil
	}
	r := newReader(file, fetch)
	if err := r.imports.Err(); err != nil {
		return nil, err
	}
	r.readServices(name, file)
	r.describeOperations()
	if len(r.operations) == 0 && len(r.flaws) > 0 {
		return nil, errors.Join(r.flaws[:min(len(r.flaws), maxFlawsShown)]...)
	}
	return &Description{Warnings: r.warnings, operations: r.operations, documents: r.servedDocuments(fetch)}, file.Err()
}

const maxFlawsShown = 20

// openWSDL parses a document, and checks that it is WSDL 1.1.
func openWSDL(main source.Document) (*source.File, error) {
	file, err := source.Open(main.Location, main.Data)
	switch {
	case err != nil:
		return nil, err
	case file.Root.Data == "description":
		file.Errorf(file.Root, "description is WSDL 2.0, and Weft reads WSDL 1.1")
	case !isWSDL(file.Root):
		name := xmltree.NameOf(file.Root)
		file.Errorf(file.Root, "the root is %s, and must be definitions in the namespace %s", name, namespaceWSDL)
	}
	return file, file.Err()
}

func isWSDL(root *xmltree.Node) bool {
	return root.Data == "definitions" && root.NamespaceURI == namespaceWSDL
}

// Len returns the number of operations.
func (d *Description) Len() int { return len(d.operations) }

// Addresses returns where the operations are.
func (d *Description) Addresses() (addresses []*url.URL) {
	for _, op := range d.operations {
		if op.address != nil {
			addresses = append(addresses, op.address)
		}
	}
	return addresses
}

// Bind returns a service for each operation, which calls through client.
func (d *Description) Bind(client *backend.Client) (services []guard.Kind) {
	for _, op := range d.operations {
		services = append(services, &bound{operation: op, client: client})
	}
	return services
}
