package codec

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/mediatype"
)

// Body is a request's, with what the request says about it.
type Body struct {
	Data        []byte
	ContentType string
	// Action is the SOAP action, if there is one.
	Action string
	// Operation is the name to choose if the body gives none, such as the end of the path.
	Operation string
}

// decoder reads one body.
type decoder struct {
	*Codec
	Body
	operations *gateway.Operations
	state      request.State
}

// Decode returns the call that a body makes of one of the operations.
func (c *Codec) Decode(ctx context.Context, operations *gateway.Operations, body Body) (call gateway.Call, err error) {
	d := decoder{Codec: c, Body: body, operations: operations, state: request.From(ctx)}
	mediaType, params := mediatype.Parse(body.ContentType)
	switch {
	case len(body.Data) > 0 && (mediatype.IsXML(mediaType) || mediaType == "multipart/related"):
		return d.decodeXML()
	case c.Security.Verifies():
		return call, wss.Refusal(errors.New("it is not SOAP"))
	case len(body.Data) == 0:
	case mediatype.IsJSON(mediaType):
		return d.decodeJSON(params["charset"])
	case mediaType == "application/x-www-form-urlencoded":
		call.Inputs, err = decodeForm(body.Data, params["charset"], d.state.Budget)
	case mediaType == "multipart/form-data":
		return d.decodeMultipart(params["boundary"])
	default:
		given := cmp.Or(mediaType, "absent")
		err = fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be that of XML, JSON or a form, not %.60s", given)
	}
	if err != nil {
		return call, err
	}
	call.Operation, err = operations.Choose(body.Operation)
	return call, err
}

func (d *decoder) decodeMultipart(boundary string) (call gateway.Call, err error) {
	call.Operation, err = d.operations.Choose(d.Operation)
	if err != nil {
		return call, err
	}
	call.Inputs, err = decodeMultipart(d.Data, boundary, call.Operation.Signature().Inputs, d.state.Budget)
	return call, err
}
