package codec

import (
	"cmp"
	"errors"
	"mime"
	"net/http"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

const contentTypeXML = "application/xml; charset=utf-8"

// Reply writes the reply to a call. The body may use the memory of buffer, which may be nil.
// Large XML is written only as it is sent, so the response must be used within its request.
func (c *Codec) Reply(call *gateway.Call, reply service.Message, buffer []byte, meter xmltree.Meter) (Response, error) {
	r := ResponseTo(reply)
	var err error
	switch {
	case c.SOAP != "":
		r.Status = http.StatusOK // SOAP toolkits take any other for a failure
		r.ContentType = c.SOAP.ContentType()
		err = c.renderSOAP(&r, call, reply, buffer, meter)
	case !HasBody(r.Status):
	case c.Format == Raw:
		err = renderFile(&r, call.Operation.Signature(), xmltree.Fragment(reply.Contents), meter)
	case c.Format == JSON:
		signature := call.Operation.Signature()
		style := jsonxml.Style{Unwrap: c.Unwrap, Keep: signature.KeepsJSON}
		r.ContentType = narrowed(JSON.MediaType(), r.Header, mediatype.IsJSON)
		r.Body, err = style.Marshal(xmltree.Fragment(reply.Contents), signature.Outputs, meter)
		r.Body = append(r.Body, '\n')
	default:
		r.ContentType = narrowed(contentTypeXML, r.Header, mediatype.IsXML)
		err = renderXML(&r, call.Operation.Signature(), xmltree.Fragment(reply.Contents), buffer, meter)
	}
	if err != nil {
		return Response{}, call.Blame(err)
	}
	return r, nil
}

// narrowed returns the type that the service has given, such as application/hal+json, if that is
// of the format being written. Otherwise it returns the usual one.
func narrowed(usual string, header http.Header, isOfFormat func(mediaType string) bool) string {
	if len(header) == 0 {
		return usual
	}
	mediaType, params := mediatype.Parse(header.Get("Content-Type"))
	if !isOfFormat(mediaType) {
		return usual
	}
	if params["charset"] != "" {
		params["charset"] = "utf-8"
	}
	return cmp.Or(mime.FormatMediaType(mediaType, params), usual)
}

func (c *Codec) renderSOAP(r *Response, call *gateway.Call, reply service.Message, buffer []byte, meter xmltree.Meter) error {
	root, err := c.envelopeOf(call, reply, meter)
	if err != nil {
		return err
	}
	return r.render(buffer, root, "", meter)
}

func (c *Codec) envelopeOf(call *gateway.Call, reply service.Message, meter xmltree.Meter) (xmltree.Fragment, error) {
	if call.IsWhole {
		return soap.MessageOf(reply).Root(meter)
	}
	// With a prefix, contents in no namespace stay in none without an xmlns="" each.
	wrapper := xmltree.Name{Prefix: "weft", Local: call.Operation.Name + "Response", Namespace: c.Namespace}
	body, err := xmltree.Wrap(wrapper, xmltree.Fragment(reply.Contents), meter)
	if err != nil {
		return body, err
	}
	return soap.Wrap(c.SOAP, xmltree.Fragment(reply.Header), body, meter)
}

func renderXML(r *Response, signature service.Signature, contents xmltree.Fragment, buffer []byte, meter xmltree.Meter) error {
	root, err := rootOf(signature, contents, meter)
	if err != nil {
		return err
	}
	return r.render(buffer, root, "\n", meter)
}

func rootOf(signature service.Signature, contents xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	if !signature.Bare {
		return xmltree.Wrap(xmltree.Name{Local: cmp.Or(signature.Root, "result")}, contents, meter)
	}
	root, isOne := contents.SoleElement()
	if !isOne {
		return root, errors.New(`root="" needs a reply that is exactly one element`)
	}
	return root, nil
}

// AppendDocument writes an element after out as a whole document, with a line break at its end.
func AppendDocument(out []byte, root xmltree.Fragment, meter xmltree.Meter) ([]byte, error) {
	out = append(out, xmltree.Declaration...)
	out, err := xmltree.Append(out, root, meter)
	return append(out, '\n'), err
}
