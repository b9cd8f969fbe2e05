package wss

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// Verifier knows whose signatures count. It is safe for concurrent use.
type Verifier struct {
	trusted    []*x509.Certificate
	issuers    *x509.CertPool
	allowsSHA1 bool
	// own, unless nil, is the certificate that Weft signs with in the other direction.
	own *x509.Certificate
}

// Beside tells the verifier of the signer in its block. If they have one authority, a message of Weft's
// own could otherwise be sent back to it. It must come before the first Verify.
func (v *Verifier) Beside(s *Signer) { v.own = s.certificate }

// Verified is a message that has passed.
type Verified struct {
	// Subject is that of the signer's certificate.
	Subject string
	// fingerprint is the same whenever the message is sent, and expires is when it stops being accepted.
	fingerprint fingerprint
	expires     time.Time
}

// Verify checks an Envelope, all of whose tree must be built. Its error says which rule is broken, and so is for
// the log alone.
func (v *Verifier) Verify(root *xmltree.Node, now time.Time) (*Verified, error) {
	m, err := readMessage(root)
	if err != nil {
		return nil, err
	}
	signature, err := v.readSignature(m)
	if err != nil {
		return nil, err
	}
	if err := m.checkCoverage(signature); err != nil {
		return nil, err
	}
	expires, err := expiryOf(m.timestamp, now)
	if err != nil {
		return nil, err
	}
	// The signer comes before the digests, so that a stranger cannot ask for that work.
	signer, err := v.findSigner(signature, m, now)
	if err != nil {
		return nil, err
	}
	if err := signature.checkDigests(); err != nil {
		return nil, err
	}
	return &Verified{Subject: signer.Subject.String(), fingerprint: fingerprintOf(signature, signer), expires: expires}, nil
}

// message is the parts of an incoming one that the rules are about.
type message struct {
	header, body        *xmltree.Node
	security, signature *xmltree.Node
	// timestamp may be nil.
	timestamp *xmltree.Node
	ids       ids
}

func readMessage(root *xmltree.Node) (*message, error) {
	frame, err := envelope.Open(root)
	if err != nil {
		return nil, err
	}
	if frame.Version() == "" {
		return nil, errors.New("it is not SOAP")
	}
	m := &message{header: frame.Header(), body: frame.Body()}
	for _, block := range childrenNamed(m.header, wsse("Security")) {
		if !IsOwnBlock(block, frame.Version()) {
			continue
		}
		if m.security != nil {
			return nil, errors.New("it has two Security blocks")
		}
		m.security = block
	}
	if !HasSignature(m.security) {
		return nil, errors.New("it is not signed")
	}
	if m.signature, err = onlyChild(m.security, ds("Signature")); err != nil {
		return nil, err
	}
	if m.timestamp, err = optionalChild(m.security, wsu("Timestamp")); err != nil {
		return nil, err
	}
	m.ids = ids{}
	for part := range xmltree.Elements(root) {
		if err := m.ids.add(part, part == m.body); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// optionalChild returns nil if there is none, and fails if there are several.
func optionalChild(parent *xmltree.Node, name xmltree.Name) (*xmltree.Node, error) {
	switch found := childrenNamed(parent, name); len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("its %s has more than one %s", parent.Data, name.Local)
}

func onlyChild(parent *xmltree.Node, name xmltree.Name) (*xmltree.Node, error) {
	child, err := optionalChild(parent, name)
	if child == nil && err == nil {
		err = fmt.Errorf("its %s has no %s", parent.Data, name.Local)
	}
	return child, err
}

// Refusal returns the fault for a request that has not passed. It is the same whatever the reason, since
// that would guide a forger. The log has the reason.
func Refusal(reason error) *service.Fault {
	f := fault.New(http.StatusForbidden, "the message's security could not be verified")
	f.Code = "InvalidSecurity"
	f.Cause = &envelope.Code{Subcode: wsse(f.Code), Reason: fmt.Errorf("%w: %w", ErrRefused, reason)}
	return f
}

// ErrRefused is among the causes of a [Refusal].
var ErrRefused = errors.New("wss refused the request")

// WithoutSignature returns the header blocks of a message that has been verified. Its Security keeps only
// what is left for others to check, such as a UsernameToken, and goes if that is nothing.
func WithoutSignature(header xmltree.Fragment, v envelope.Version, meter xmltree.Meter) (xmltree.Fragment, error) {
	blocks, err := header.Nodes(meter)
	if err != nil {
		return header, err
	}
	b := xmltree.NewBuilder(meter)
	for _, block := range blocks {
		if !IsOwnBlock(block, v) {
			b.Share(block)
			continue
		}
		var left []*xmltree.Node
		for part := range xmltree.Elements(block) {
			if !isOfSignature(part) {
				left = append(left, part)
			}
		}
		if left != nil {
			b.StartLike(block)
			b.Append(xmltree.Of(left...))
			b.End()
		}
	}
	return b.Fragment()
}
