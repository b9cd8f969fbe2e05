package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/openapi"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// signatureOf returns an operation's as the route's clients see it.
func (x *exchange) signatureOf(op *gateway.Operation) service.Signature {
	return inputs.Without(op.Signature(), x.Params)
}

func (x *exchange) describeAsWSDL() error {
	// A WSDL has one address, and its clients only POST.
	if len(x.Resources) > 0 {
		resource := x.match.resourceFor(http.MethodPost)
		if resource == nil {
			return fault.New(http.StatusNotFound, "this path takes no POST, so it has no WSDL; ask for ?openapi")
		}
		x.operations = gateway.Only(x.operations.Named(resource.Service))
		x.Params = x.match.withPathInputs(resource, x.Params)
	}
	var described []wsdl.Operation
	for _, op := range x.operations.List {
		described = append(described, wsdl.Operation{Name: op.Name, Signature: x.signatureOf(op), Origin: op.Origin()})
	}
	definitions, err := wsdl.Publish(described, x.Namespace, x.Address.String())
	if err != nil {
		return err
	}
	document, err := codec.AppendDocument(nil, definitions, xmltree.Unmetered)
	if err != nil {
		return err
	}
	x.send(http.StatusOK, "text/xml; charset=utf-8", document)
	return nil
}

func (x *exchange) describeAsOpenAPI(ctx context.Context) error {
	described := openapi.Route{
		Title:       strings.Join(x.Patterns, ", "),
		Server:      x.Address.Scheme + "://" + x.Address.Host,
		MediaType:   x.Format.MediaType(),
		Unwrap:      x.Unwrap,
		HidesFaults: x.LeavesFaults,
		Operations:  x.describedOperations(),
	}
	document, err := described.JSON(ctx)
	if err != nil {
		return err
	}
	x.send(http.StatusOK, "application/json", append(document, '\n'))
	return nil
}

func (x *exchange) describedOperations() (all []openapi.Operation) {
	if len(x.Resources) > 0 {
		return x.describedResources()
	}
	for _, op := range x.operations.List {
		all = append(all, openapi.Operation{Name: op.Name, Path: x.pathOf(op), Signature: x.signatureOf(op)})
	}
	return all
}

func (x *exchange) describedResources() (all []openapi.Operation) {
	// What handle_path has stripped is part of every path.
	prefix, isStripped := strings.CutSuffix(x.Address.EscapedPath(), x.r.URL.EscapedPath())
	if !isStripped && x.r.URL.Path != "/" {
		prefix = ""
	}
	for _, r := range x.Resources {
		op := x.operations.Named(r.Service)
		if !x.mayRun(r.Method, op) {
			continue
		}
		// OpenAPI allows a path only once, whatever its parameters are called.
		first := x.Resources[slices.IndexFunc(x.Resources, r.HasPathsOf)]
		described := openapi.Operation{Name: op.Name, Method: r.Method, Path: prefix + first.template(), Signature: x.signatureOf(op)}
		for i, input := range r.Inputs() {
			described.PathInputs = append(described.PathInputs, openapi.PathInput{Parameter: first.Inputs()[i], Input: input})
		}
		all = append(all, described)
	}
	return all
}

// pathOf works out where an operation is from the address that the description was asked at.
// That is either the folder of the operations, or one of them.
func (x *exchange) pathOf(op *gateway.Operation) string {
	here := x.Address.EscapedPath()
	if x.operations.Sole != nil {
		return here
	}
	folder, _ := path.Split(here)
	if folder != here && x.operations.Named(path.Base(x.Address.Path)) == nil {
		folder = here + "/"
	}
	return cmp.Or(folder, "/") + url.PathEscape(op.Name)
}
