package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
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
	var described []wsdl.Operation
	for _, op := range x.operations.List {
		described = append(described, wsdl.Operation{Name: op.Name, Signature: x.signatureOf(op)})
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
		Title:     strings.Join(x.Patterns, ", "),
		Server:    x.Address.Scheme + "://" + x.Address.Host,
		MediaType: x.Format.MediaType(),
	}
	for _, op := range x.operations.List {
		operation := openapi.Operation{Name: op.Name, Path: x.pathOf(op), Signature: x.signatureOf(op)}
		described.Operations = append(described.Operations, operation)
	}
	document, err := described.JSON(ctx)
	if err != nil {
		return err
	}
	x.send(http.StatusOK, "application/json", append(document, '\n'))
	return nil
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
