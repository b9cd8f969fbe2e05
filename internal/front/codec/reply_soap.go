package codec

import (
	"net/http"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// renderSOAP takes a response whose status says whether the reply is a Fault.
func (c *Codec) renderSOAP(r *Response, call *gateway.Call, reply service.Message, buffer []byte, meter xmltree.Meter) error {
	m := soap.MessageOf(reply)
	var err error
	if m.Header, err = blocksForClient(call, m.Header, meter); err != nil {
		return err
	}
	if m.Body, err = call.Operation.Origin().Literal(m.Body, meter); err != nil {
		return err
	}
	if c.Package.IsMTOM {
		nodes, err := m.Body.Nodes(meter)
		if err != nil {
			return err
		}
		for _, n := range BinariesIn(nodes, call.Operation.Signature().Outputs) {
			c.Package.MarkBinary(n.Data, types.FileAt(n, xmltree.Text(n)))
		}
	}
	if !call.IsWhole {
		if m, err = c.inOwnEnvelope(call, m, r.Status != http.StatusOK, meter); err != nil {
			return err
		}
	}
	return c.WriteSOAP(r, m.InPackage(c.Package), buffer, meter)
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

func (c *Codec) inOwnEnvelope(call *gateway.Call, m soap.Message, isFault bool, meter xmltree.Meter) (_ soap.Message, err error) {
	m.Frame = envelope.New(c.SOAP)
	if !isFault {
		// With a prefix, contents in no namespace stay in none without an xmlns="" each.
		wrapper := xmltree.Name{Prefix: "weft", Local: call.Operation.Name + "Response", Namespace: c.Namespace}
		m.Body, err = xmltree.Wrap(wrapper, m.Body, meter)
	}
	return m, err
}
