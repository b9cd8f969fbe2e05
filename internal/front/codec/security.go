package codec

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Security is the wss block of a route or a filter. The zero value asks for nothing.
type Security struct {
	wss.Policy
	// Replays is needed if the policy verifies.
	Replays *wss.Replays
}

// Verifies reports whether only signed requests are taken.
func (s Security) Verifies() bool { return s.Verifier != nil }

// Verify holds a request to the codec's Security, and notes its signer.
func (c *Codec) Verify(document *soap.Document) error {
	if !c.Security.Verifies() {
		return nil
	}
	verified, err := document.Verify(c.Security.Verifier)
	if err != nil {
		return fault.Or(err, wss.Refusal(err))
	}
	if err := c.Security.Replays.Admit(verified, time.Now()); err != nil {
		return err
	}
	c.isVerified = true
	c.Signer = verified.Subject
	return nil
}

// Unsigned returns a request's header blocks without a signature that has been verified, which is of no more use.
func (c *Codec) Unsigned(header xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	if !c.isVerified {
		return header, nil
	}
	return wss.WithoutSignature(header, c.SOAP, meter)
}

// Secured returns the root element of an answer, with the timestamp and the signature that it is to have. It
// marks the package if that must keep to a signature.
func (c *Codec) Secured(m soap.Message, parts *soap.Package, meter xmltree.Meter) (xmltree.Fragment, error) {
	// Or anybody could have Weft sign things, as often as they liked.
	isStranger := c.Security.Verifies() && !c.isVerified
	if isStranger || m.Frame.Version() == "" {
		return m.Root(meter)
	}
	parts.IsSigned = c.Security.Signer != nil
	return c.Security.Secure(wss.Outgoing{Frame: m.Frame, Header: m.Header, Body: m.Body, NeedsTimestamp: c.NeedsTimestamp}, meter)
}

// WriteSOAP makes a whole message the body of a response, in its own package. The buffer is as for Reply.
func (c *Codec) WriteSOAP(r *Response, m soap.Message, buffer []byte, meter xmltree.Meter) error {
	parts := m.Package()
	root, err := c.Secured(m, &parts, meter)
	if err != nil {
		return err
	}
	r.ContentType = cmp.Or(m.Frame.Version(), c.SOAP).ContentType()
	if !parts.IsMultipart() {
		return r.render(buffer, root, "", meter)
	}
	r.ContentType, r.Body, err = parts.Marshal(root, r.ContentType, meter)
	return err
}
