package codec

import (
	"encoding/json"
	"net/http"

	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Problem is a fault as RFC 9457 writes it.
type Problem struct {
	Title   string `json:"title,omitempty"`
	Status  int    `json:"status"`
	Detail  string `json:"detail"`
	Code    string `json:"code"`
	Service string `json:"service,omitempty"`
	Task    string `json:"task,omitempty"`
	TraceID string `json:"traceId,omitempty"`
	// Data is the fault's own detail.
	Data json.RawMessage `json:"data,omitempty"`
}

// ProblemOf takes a fault that has been masked.
func ProblemOf(f *service.Fault, traceID string) Problem {
	p := Problem{
		Title:   http.StatusText(f.Status),
		Status:  f.Status,
		Detail:  f.Message,
		Code:    f.Code,
		Service: f.Service,
		Task:    f.Task,
		TraceID: traceID,
	}
	if detail := xmltree.Fragment(f.Detail); !detail.IsEmpty() {
		if data, err := (jsonxml.Style{Keep: true}).Marshal(detail, nil, xmltree.Unmetered); err == nil {
			p.Data = data
		}
	}
	return p
}

// Fault writes a fault that has been masked. That cannot fail: nothing is metered, and such a
// fault has its own nodes.
func (c *Codec) Fault(f *service.Fault, traceID string) Response {
	r := Response{Status: f.Status}
	if f.HTTPHeader != nil {
		r.Header = *f.HTTPHeader
	}
	switch {
	case c.SOAP != "":
		// SOAP has a place of its own for the detail.
		return c.SOAPFault(f, faultElement(f, traceID, xmltree.Fragment{}))
	case c.Format == JSON, c.Format == NDJSON:
		r.ContentType = "application/problem+json"
		r.Body, _ = json.Marshal(ProblemOf(f, traceID))
		r.Body = append(r.Body, '\n')
	default:
		r.ContentType = contentTypeXML
		r.Body, _ = AppendDocument(nil, faultElement(f, traceID, xmltree.Fragment(f.Detail)), xmltree.Unmetered)
	}
	return r
}

// SOAPFault is Fault for a client that speaks SOAP, with some more nodes for the detail.
func (c *Codec) SOAPFault(f *service.Fault, extra xmltree.Fragment) Response {
	m, status := soap.FaultMessage(c.SOAP, f, extra)
	r := Response{Status: status}
	if f.HTTPHeader != nil {
		r.Header = *f.HTTPHeader
	}
	_ = c.WriteSOAP(&r, m.InPackage(soap.Package{IsMTOM: c.Package.IsMTOM}), nil, xmltree.Unmetered)
	_ = r.Complete()
	return r
}

func faultElement(f *service.Fault, traceID string, detail xmltree.Fragment) xmltree.Fragment {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(xmltree.Name{Local: "fault"})
	b.Leaf("code", f.Code)
	b.Leaf("message", f.Message)
	b.Leaf("service", f.Service)
	b.Leaf("task", f.Task)
	b.Leaf("traceId", traceID)
	if !detail.IsEmpty() {
		b.Start(xmltree.Name{Local: "detail"})
		b.Append(detail)
		b.End()
	}
	b.End()
	element, _ := b.Fragment()
	return element
}
