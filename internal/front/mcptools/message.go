package mcptools

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// These bound what the SDK is given. It knows nothing of the request's limits, and what it reads takes
// 70 times its size in memory, and a time that grows with size times depth.
const (
	maxRest      = 64 << 10
	maxRestDepth = 32
)

// message is one of the protocol, as JSON.
type message struct {
	// arguments are a tool's, and may be large. They are empty if there are none.
	arguments string
	// rest has an empty object in their place.
	rest string
}

func readMessage(ctx context.Context, w http.ResponseWriter, r *http.Request) (message, error) {
	body, err := codec.ReadBody(ctx, w, r)
	if err != nil || len(body) == 0 { // the SDK says what a request with no body lacks
		return message{}, err
	}
	mediaType, params := mediatype.Parse(r.Header.Get("Content-Type"))
	if mediaType != codec.JSON.MediaType() {
		return message{}, fault.New(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
	}
	text, err := charsets.Decode(body, params["charset"])
	if err != nil {
		return message{}, fault.Input("the body is not JSON: %v", err)
	}

	m := message{rest: text}
	if found := gjson.Get(text, "params.arguments"); found.Index > 0 {
		m.arguments = found.Raw
		m.rest = text[:found.Index] + "{}" + text[found.Index+len(found.Raw):]
	}
	return m, checkRest(m.rest, request.From(ctx).Budget)
}

func checkRest(text string, meter xmltree.Meter) error {
	if len(text) > maxRest {
		return fault.New(http.StatusRequestEntityTooLarge, "apart from a tool's arguments, a message may have %s", limits.Size(maxRest))
	}
	rest, err := jsonxml.Decode(text, xmltree.Limits{Depth: maxRestDepth, Meter: meter})
	if err != nil {
		return fault.Or(err, fault.Input("the body is not a message: %v", err))
	}
	// The SDK would run all of a batch at once, in one place under the gateway's limits.
	if rest.Kind == jsonxml.Array {
		return fault.Input("a batch is not supported; send one message in each request")
	}
	return nil
}
