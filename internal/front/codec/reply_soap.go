package codec

import (
	"net/http"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// renderSOAP takes a response whose status says whether the reply is a Fault.
func (c *Codec) renderSOAP(r *Response, call *gateway.Call, reply service.Message, buffer []byte, meter xmltree.Meter) error {
	r.ContentType = c.SOAP.ContentType()
	m := soap.MessageOf(reply)
	var err error
	if m.Header, err = blocksForClient(call, m.Header, meter); err != nil {
		return err
	}
	if m.Body, err = call.Operation.Origin().Literal(m.Body, meter); err != nil {
		return err
	}
	root, err := c.envelopeOf(call, m, r.Status != http.StatusOK, meter)
	if err != nil {
		return err
	}
	if !c.Package.IsMTOM {
		return r.render(buffer, root, "", meter)
	}

	nodes, err := m.Body.Nodes(meter)
	if err != nil {
		return err
	}
	signature := call.Operation.Signature()
	for _, n := range binariesIn(nodes, signature.Outputs) {
		c.Package.MarkBinary(n.Data, types.FileAt(n, xmltree.Text(n)))
	}
	r.ContentType, r.Body, err = c.Package.Marshal(root, r.ContentType, meter)
	return err
}

// blocksForClient leaves out what was only between a backend and Weft, or between the client and a chain.
func blocksForClient(call *gateway.Call, header xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	if header.IsEmpty() {
		return header, nil
	}
	blocks, err := soap.BlocksToPassOn(header, meter)
	if err == nil && call.Operation.Signature().Verbatim {
		blocks, err = soap.WithoutEchoedSecurity(blocks, call.Message.Header, meter)
	}
	return xmltree.Of(blocks...), err
}

func (c *Codec) envelopeOf(call *gateway.Call, m soap.Message, isFault bool, meter xmltree.Meter) (root xmltree.Fragment, err error) {
	if call.IsWhole {
		return m.Root(meter)
	}
	if !isFault {
		// With a prefix, contents in no namespace stay in none without an xmlns="" each.
		wrapper := xmltree.Name{Prefix: "weft", Local: call.Operation.Name + "Response", Namespace: c.Namespace}
		if m.Body, err = xmltree.Wrap(wrapper, m.Body, meter); err != nil {
			return root, err
		}
	}
	return soap.Wrap(c.SOAP, m.Header, m.Body, meter)
}
