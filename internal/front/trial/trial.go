// Package trial is the front for authors. The console, caddy weft run and test cases use it
// to call any service of the catalog, whether or not a route binds it.
//
// [Trial.Run] gives what a client of a route would have been sent. It differs from a route in
// two ways: it refuses an input that looks like a slip, and it keeps the cause of a fault.
package trial

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/lang/sql"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/request/recorder"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/table"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Trial is one call.
type Trial struct {
	// Service is a name, and Views are as on a route.
	Service string
	Views   []string
	// Contract, unless empty, is called in place of a service. It takes only a Body.
	Contract string
	// Inputs give a document as its XML.
	Inputs url.Values
	// Files are more inputs.
	Files []File
	// Body, unless empty, is XML, SOAP or JSON. The inputs are then like a query string beside it.
	Body   []byte
	Format codec.Format
	// Unwrap is as on a route.
	Unwrap bool
	// AlsoJSON asks for the outcome's JSON, whatever the format.
	AlsoJSON bool
	// Header is that of the client's request, for the placeholders of header settings.
	Header http.Header
	// Placeholders are more of those, such as http.auth.user.id. They need a Header, which may be empty.
	Placeholders map[string]string
	// Now, unless zero, is the time that scripts see.
	Now time.Time
	// Rows, unless nil, is given the reply as rows, and the outcome then has no body.
	Rows table.Sink
	// Recorder, unless nil, watches the call, which must run under the recorder's context.
	Recorder *recorder.Recorder
}

// File is a binary value, with the name of the input or output that it is.
type File struct {
	Field string
	types.File
}

// Outcome is what a client would have been sent.
type Outcome struct {
	codec.Response
	// Fault, unless nil, has the cause that a client is not told.
	Fault *service.Fault
	// JSON is the body as a client that accepts JSON would have had it, if the trial has asked for that.
	JSON []byte
	// Files are the binary values in the body, if a recorder has watched the call.
	Files []File
}

// Run makes the call. Its error is about the trial itself; a failed call is an outcome.
func (t Trial) Run(ctx context.Context, g *gateway.Gateway) (*Outcome, error) {
	if t.Contract != "" {
		return t.runContract(ctx, g)
	}
	operations := g.Operations([]string{t.Service}, t.Views)
	op := operations.Sole
	if op == nil || op.Signature().Name != t.Service {
		return nil, fault.New(http.StatusNotFound, "unknown service %.80s%s", t.Service, g.Catalog.Snapshot().Hint(t.Service))
	}
	if err := checkSpelling(t.Inputs, op.Signature()); err != nil {
		return nil, err
	}
	given, err := listOf(t.Inputs, op.Signature())
	if err != nil {
		return nil, err
	}
	for _, file := range t.Files {
		given = append(given, inputs.FromFile(file.Field, file.File))
	}

	req := t.receive(ctx, g)
	defer req.End()
	c := &codec.Codec{Format: t.Format, Namespace: codec.DefaultNamespace, Unwrap: t.Unwrap}
	o := new(Outcome)
	o.Fault = req.Run(func(ctx context.Context) error { return t.call(ctx, c, operations, given, o) })
	if o.Fault != nil {
		o.Response = c.Fault(o.Fault, req.TraceID())
		o.JSON = t.jsonCodec().Fault(o.Fault, req.TraceID()).Body
	}
	return o, nil
}

func (t Trial) receive(ctx context.Context, g *gateway.Gateway) *gateway.Request {
	return g.Receive(ctx, gateway.Arrival{ByAuthor: true, Recorder: t.Recorder, HTTP: t.request(), Placeholders: t.Placeholders, Now: t.Now})
}

// request returns the one that stands in for a client's, or nil if it would have nothing.
func (t Trial) request() *http.Request {
	if t.Header == nil {
		return nil
	}
	return &http.Request{Method: http.MethodPost, URL: &url.URL{Path: "/"}, Host: t.Header.Get("Host"), Header: t.Header}
}

func (t Trial) jsonCodec() *codec.Codec { return &codec.Codec{Format: codec.JSON, Unwrap: t.Unwrap} }

// contentType goes by the first character, as a body comes from a file or a test case with no type.
func (t Trial) contentType() string {
	text, _ := charsets.Decode(t.Body, "") // only a label can be wrong
	if strings.IndexAny(strings.TrimSpace(text), "{[") == 0 {
		return codec.JSON.MediaType()
	}
	return "text/xml"
}

// call fills in the outcome, unless it fails.
func (t Trial) call(ctx context.Context, c *codec.Codec, operations *gateway.Operations, given inputs.List, o *Outcome) error {
	budget := request.From(ctx).Budget
	if int64(len(t.Body)) > budget.RequestBody {
		return budget.BodyTooLarge()
	}
	call, err := c.Decode(ctx, operations, codec.Body{Data: t.Body, ContentType: t.contentType()})
	if err != nil {
		return err
	}
	call.Inputs = append(given, call.Inputs...)
	if t.Rows != nil {
		reply, err := call.InvokeForRows(ctx, t.Rows)
		o.Response = codec.ResponseTo(reply)
		return err
	}
	reply, err := call.Invoke(ctx)
	if err != nil {
		return err
	}
	if t.Recorder != nil {
		if o.Files, err = filesIn(reply, call.Operation.Signature(), budget); err != nil {
			return err
		}
	}
	if t.AlsoJSON {
		asJSON, err := t.jsonCodec().Reply(&call, reply, nil, budget)
		if err != nil {
			return err
		}
		o.JSON = asJSON.Body
	}
	o.Response, err = c.Reply(&call, reply, nil, budget)
	if err != nil {
		return err
	}
	return o.Complete()
}

func filesIn(reply service.Message, signature service.Signature, meter xmltree.Meter) (files []File, err error) {
	nodes, err := xmltree.Fragment(reply.Contents).Nodes(meter)
	for _, n := range codec.BinariesIn(nodes, signature.Outputs) {
		files = append(files, File{Field: n.Data, File: types.FileAt(n, xmltree.Text(n))})
	}
	return files, err
}

// checkSpelling is stricter than a route, which lets undeclared inputs pass. Here a slip would
// try the default, and the author would not notice.
func checkSpelling(given url.Values, signature service.Signature) error {
	if signature.Name == sql.QueryName { // whose other inputs are its statement's parameters
		return nil
	}
	var declared []string
	for _, input := range signature.Inputs {
		declared = append(declared, input.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if slices.Contains(declared, name) {
			continue
		}
		if hint := spelling.Hint(name, slices.Values(declared)); hint != "" {
			return fault.Input("%s has no input %s%s", signature.Name, name, hint)
		}
	}
	return nil
}

// listOf parses the inputs that are any XML. One that has fields is parsed when it is checked.
func listOf(given url.Values, signature service.Signature) (inputs.List, error) {
	var list inputs.List
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field := jsonxml.FieldNamed(signature.Inputs, name)
		isXML := field != nil && field.Type == service.Document && len(field.Fields) == 0
		for _, value := range given[name] {
			if !isXML {
				list = append(list, inputs.Input{Name: name, Value: value})
				continue
			}
			document, err := xmltree.ParseString(strings.TrimSpace(value), xmltree.Limits{})
			if err != nil {
				return nil, fault.Input("the input %s must be XML: %v", name, err)
			}
			list = append(list, inputs.Input{Name: name, IsDocument: true, Content: document.Fragment()})
		}
	}
	return list, nil
}
