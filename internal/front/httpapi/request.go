package httpapi

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// payload is what a request's body holds.
type payload struct {
	inputs    inputs.List
	header    xmltree.Fragment
	operation *operation // if the body has settled it
	// message stands in place of the inputs, for a verbatim service.
	message *soap.Message
}

// read returns what a request holds, with the operation that it is for.
func (x *exchange) read(ctx context.Context) (p payload, err error) {
	data, err := x.body(ctx)
	if err == nil && len(data) > 0 {
		p, err = x.decode(data)
	}
	if err == nil && p.operation == nil {
		p.operation, err = x.choose()
	}
	return p, err
}

// generic returns a payload and the query string as the generic message.
func (x *exchange) generic(p payload) (service.Message, error) {
	inputs, err := pairs(x.r.URL.RawQuery, "", x.budget)
	if err != nil {
		return service.Message{}, err
	}
	contents, err := append(inputs, p.inputs...).Fix(x.Fixed).Contents(x.budget)
	return service.Message{Header: service.Contents(p.header), Contents: contents}, err
}

func bodyTooLarge(limit int64) error {
	return fault.New(http.StatusRequestEntityTooLarge, "the body is larger than the request_body limit of %s", limits.Size(limit))
}

// ReadBody reads that of a request which no route serves, within the same limits.
func (g *Gateway) ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	x := &exchange{Route: &Route{Gateway: g}, w: w, r: r}
	ctx, cancel := x.begin(r.Context())
	defer cancel()
	defer g.inFlight.Add(-1)
	if err := x.admit(); err != nil {
		return nil, err
	}
	return x.body(ctx)
}

func (x *exchange) body(ctx context.Context) (data []byte, err error) {
	if x.r.Body == nil || x.r.ContentLength == 0 {
		return nil, nil
	}
	if x.r.ContentLength > x.Limits.RequestBody {
		return nil, bodyTooLarge(x.Limits.RequestBody)
	}
	// A context cannot interrupt a read, so a client that stalls needs this.
	connection := http.NewResponseController(x.w)
	if deadline, _ := ctx.Deadline(); connection.SetReadDeadline(deadline) == nil {
		defer func() {
			if err == nil {
				_ = connection.SetReadDeadline(time.Time{}) // it worked a moment ago
			}
		}()
	}
	var source io.Reader = x.r.Body
	switch coding := strings.ToLower(x.r.Header.Get("Content-Encoding")); coding {
	case "", "identity":
	case "gzip", "x-gzip":
		source, err = gzip.NewReader(source)
	default:
		return nil, fault.New(http.StatusUnsupportedMediaType, "the Content-Encoding must be gzip or none, not %.40q", coding)
	}
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(source, x.Limits.RequestBody+1))
	}
	switch byServer, cutByServer := errors.AsType[*http.MaxBytesError](err); {
	case cutByServer:
		return nil, fault.New(http.StatusRequestEntityTooLarge, "the body is larger than the server's limit of %s", limits.Size(byServer.Limit))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fault.New(http.StatusRequestTimeout, "the body did not arrive within the timeout")
	case err != nil:
		return nil, fault.Because(err, fault.Input("the body is cut short or damaged"))
	case int64(len(data)) > x.Limits.RequestBody:
		return nil, bodyTooLarge(x.Limits.RequestBody)
	}
	return data, x.budget.Spend(len(data))
}

func (x *exchange) decode(data []byte) (p payload, err error) {
	contentType := x.r.Header.Get("Content-Type")
	switch mediaType, params := mediatype.Parse(contentType); {
	case mediatype.IsXML(mediaType) || mediaType == "multipart/related":
		return x.decodeXML(contentType, data)
	case mediatype.IsJSON(mediaType):
		if p.operation, err = x.choose(); err == nil {
			p.inputs, err = x.decodeJSON(data, params["charset"], p.operation.service.Signature())
		}
	case mediaType == "application/x-www-form-urlencoded":
		p.inputs, err = decodeForm(data, params["charset"], x.budget)
	case mediaType == "multipart/form-data":
		p.inputs, err = decodeMultipart(data, params["boundary"], x.budget)
	default:
		err = fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be that of XML, JSON or a form, not %.60s", cmp.Or(mediaType, "absent"))
	}
	return p, err
}

func (x *exchange) decodeJSON(data []byte, charset string, signature service.Signature) (all inputs.List, err error) {
	var object jsonxml.Value
	text, err := charsets.Decode(data, charset)
	if err == nil {
		object, err = jsonxml.Decode(text, x.budget.XML())
	}
	if err != nil {
		return nil, fault.Or(err, fault.Input("the body is not JSON: %v", err))
	}
	if object.Kind != jsonxml.Object {
		return nil, fault.Input("a JSON body must be an object")
	}
	for _, member := range object.Parts {
		given, err := inputs.FromJSON(member, jsonxml.FieldNamed(signature.Inputs, member.Key), x.budget)
		if err != nil {
			return nil, err
		}
		all = append(all, given...)
	}
	return all, nil
}
