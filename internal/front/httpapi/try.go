package httpapi

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Trial is a request that an author makes, to a service that no route need bind.
type Trial struct {
	// Service is a name, and Views are as on a route.
	Service string
	Views   []string
	// Inputs give a document as its XML.
	Inputs url.Values
	// Body, unless empty, is XML or SOAP to send in place of the inputs.
	Body   []byte
	Format Format
}

// Outcome is what a client would have been sent.
type Outcome struct {
	Status int
	Header http.Header
	Body   []byte
	// Fault, unless nil, has the cause that a client is not told.
	Fault *service.Fault
}

// outcomeWriter is the client of a trial.
type outcomeWriter struct{ outcome *Outcome }

func (w outcomeWriter) Header() http.Header    { return w.outcome.Header }
func (w outcomeWriter) WriteHeader(status int) { w.outcome.Status = status }

func (w outcomeWriter) Write(data []byte) (int, error) {
	w.outcome.Body = append(w.outcome.Body, data...)
	return len(data), nil
}

// Try answers a trial just as a route would. Its error is about the trial itself.
func (g *Gateway) Try(ctx context.Context, t Trial) (*Outcome, error) {
	route := &Route{Gateway: g, Patterns: []string{t.Service}, Views: t.Views, Format: t.Format, Namespace: DefaultNamespace}
	bound := route.current().list
	if len(bound) != 1 || bound[0].service.Signature().Name != t.Service {
		return nil, fault.New(http.StatusNotFound, "unknown service %.80s%s", t.Service, g.Catalog.Snapshot().Hint(t.Service))
	}
	if err := checkSpelling(t.Inputs, bound[0].service.Signature()); err != nil {
		return nil, err
	}
	address, body := &url.URL{Path: "/", RawQuery: t.Inputs.Encode()}, t.Body
	if len(body) == 0 {
		data, err := asData(t.Inputs, bound[0].service.Signature())
		if err != nil {
			return nil, err
		}
		address.RawQuery, body = "", []byte(data.String())
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "text/xml")
	o := &Outcome{Header: http.Header{}}
	route.Serve(outcomeWriter{o}, request, Particulars{Address: address, onFault: func(f *service.Fault) { o.Fault = f }})
	return o, nil
}

// checkSpelling is stricter than a route, which lets undeclared inputs pass: a slip would try the default.
func checkSpelling(given url.Values, signature service.Signature) error {
	var declared []string
	for _, input := range signature.Inputs {
		declared = append(declared, input.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if hint := spelling.Hint(name, slices.Values(declared)); hint != "" && !slices.Contains(declared, name) {
			return fault.Input("%s has no input %s%s", signature.Name, name, hint)
		}
	}
	return nil
}

func asData(given url.Values, signature service.Signature) (service.Contents, error) {
	var list inputs.List
	for _, name := range slices.Sorted(maps.Keys(given)) {
		for _, value := range given[name] {
			in := inputs.Input{Name: name, Value: value}
			if field := jsonxml.FieldNamed(signature.Inputs, name); field != nil && field.Type == service.Document && len(field.Fields) == 0 {
				document, err := xmltree.ParseString(strings.TrimSpace(value), xmltree.Limits{})
				if err != nil {
					return service.Contents{}, fault.Input("the input %s must be XML: %v", name, err)
				}
				in = inputs.Input{Name: name, IsDocument: true, Content: document.Fragment()}
			}
			list = append(list, in)
		}
	}
	return list.Contents(xmltree.Unmetered)
}
