package wss

import (
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/xml/xmltree"
)

// findSigner returns the trusted certificate that has made a signature.
func (v *Verifier) findSigner(s *signature, m *message, now time.Time) (*x509.Certificate, error) {
	sent, err := m.sentCertificate(s.keyInfo)
	if err != nil {
		return nil, err
	}
	if sent == nil {
		return v.findAmongTrusted(s, now)
	}
	if err := v.checkTrusted(sent, now); err != nil {
		return nil, err
	}
	if !s.isBy(sent.PublicKey) {
		return nil, fmt.Errorf("its signature was not made by %.200s, or has changed", sent.Subject)
	}
	return sent, nil
}

// findAmongTrusted is for a message that only names its certificate. The name is not signed, and toolkits
// spell it in many ways, so the keys are tried instead.
func (v *Verifier) findAmongTrusted(s *signature, now time.Time) (*x509.Certificate, error) {
	err := errors.New("it holds no certificate, and is not signed by one that verify lists")
	for _, c := range v.trusted {
		if !s.isBy(c.PublicKey) {
			continue
		}
		// A renewed one may have the same key.
		if err = checkValidity(c, now); err == nil {
			return c, nil
		}
	}
	return nil, err
}

func (v *Verifier) checkTrusted(c *x509.Certificate, now time.Time) error {
	if slices.ContainsFunc(v.trusted, c.Equal) {
		return checkValidity(c, now)
	}
	if c.Equal(v.own) {
		return fmt.Errorf("it is signed by %.200s, as Weft's own messages are; if a partner has that certificate too, list it in verify", c.Subject)
	}
	_, err := c.Verify(x509.VerifyOptions{Roots: v.issuers, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}})
	if err != nil {
		return fmt.Errorf("the certificate of %.200s is not trusted: %w", c.Subject, err)
	}
	const signs = x509.KeyUsageDigitalSignature | x509.KeyUsageContentCommitment
	if c.KeyUsage != 0 && c.KeyUsage&signs == 0 {
		return fmt.Errorf("the certificate of %.200s is not for signing", c.Subject)
	}
	return nil
}

// sentCertificate returns nil if the message does not hold the one that a KeyInfo, which may be nil, is about.
func (m *message) sentCertificate(keyInfo *xmltree.Node) (*x509.Certificate, error) {
	tokenReference := xmltree.Child(keyInfo, "SecurityTokenReference")
	if reference := xmltree.Child(tokenReference, "Reference"); reference != nil {
		uri, _ := xmltree.Attribute(reference, "", "URI")
		token, err := m.ids.find(uri)
		if err != nil {
			return nil, err
		}
		if !isCertificateToken(token) {
			return nil, errors.New("it is signed with a token that is not an X.509 certificate")
		}
		return certificateIn(token)
	}
	if identifier := xmltree.Child(tokenReference, "KeyIdentifier"); identifier != nil && valueTypeOf(identifier) == certificateType {
		return certificateIn(identifier)
	}
	for _, parent := range []*xmltree.Node{tokenReference, keyInfo} {
		if n := xmltree.Child(xmltree.Child(parent, "X509Data"), "X509Certificate"); n != nil {
			return certificateIn(n)
		}
	}
	return nil, nil
}

func valueTypeOf(n *xmltree.Node) string {
	valueType, _ := xmltree.Attribute(n, "", "ValueType")
	return valueType
}

// maxCertificate is far more than a real one takes, or a path of them.
const maxCertificate = 64 << 10

func certificateIn(n *xmltree.Node) (*x509.Certificate, error) {
	der, err := bytesIn(n)
	if err != nil {
		return nil, err
	}
	if len(der) > maxCertificate {
		return nil, fmt.Errorf("its certificate is larger than %d KiB", maxCertificate>>10)
	}
	if valueTypeOf(n) == pathType {
		var path []asn1.RawValue
		if _, err := asn1.Unmarshal(der, &path); err != nil || len(path) == 0 {
			return nil, errors.New("its path of certificates cannot be read")
		}
		der = path[len(path)-1].FullBytes // the signer's comes last
	}
	c, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("its certificate cannot be read: %w", err)
	}
	return c, nil
}
