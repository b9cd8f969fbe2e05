package codec

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"slices"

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
	if err := c.renderReply(&r, call, reply, buffer, meter); err != nil {
		return Response{}, call.Blame(err)
	}
	return r, nil
}

func (c *Codec) renderReply(r *Response, call *gateway.Call, reply service.Message, buffer []byte, meter xmltree.Meter) error {
	signature := call.Operation.Signature()
	contents := xmltree.Fragment(reply.Contents)
	faultStatus := 0
	var err error
	if signature.Verbatim {
		if faultStatus, err = soap.StatusOfFault(contents, meter); err != nil {
			return err
		}
	}
	if c.SOAP != "" {
		r.Status = cmp.Or(faultStatus, http.StatusOK) // SOAP toolkits take any other for a failure
		return c.renderSOAP(r, call, reply, buffer, meter)
	}
	r.Status = cmp.Or(faultStatus, r.Status)

	switch {
	case !HasBody(r.Status):
		return nil
	case c.Format == Raw:
		return renderFile(r, signature, contents, meter)
	}
	if contents, err = withHeaderBlocks(reply, signature.HeaderBlocks, meter); err != nil {
		return err
	}
	if c.Format != JSON {
		r.ContentType = narrowed(contentTypeXML, r.Header, mediatype.IsXML)
		return renderXML(r, signature, contents, buffer, meter)
	}
	r.ContentType = narrowed(JSON.MediaType(), r.Header, mediatype.IsJSON)
	r.Body, err = jsonxml.Style{Unwrap: c.Unwrap, Keep: signature.KeepsJSON}.MarshalReply(contents, signature, meter)
	r.Body = append(r.Body, '\n')
	return err
}

// withHeaderBlocks returns a reply's contents with its declared header blocks after them, for a client that has no header.
func withHeaderBlocks(reply service.Message, declared []service.Field, meter xmltree.Meter) (xmltree.Fragment, error) {
	if len(declared) == 0 {
		return xmltree.Fragment(reply.Contents), nil
	}
	blocks, err := xmltree.Fragment(reply.Header).Nodes(meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	b := xmltree.NewBuilder(meter)
	b.Append(xmltree.Fragment(reply.Contents))
	for _, field := range declared {
		if i := slices.IndexFunc(blocks, func(n *xmltree.Node) bool { return n.Data == field.Name }); i >= 0 {
			b.Share(blocks[i])
		}
	}
	return b.Fragment()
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
