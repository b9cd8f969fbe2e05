package wss

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"

	"github.com/weft/weft/internal/xml/c14n"
	"github.com/weft/weft/internal/xml/xmltree"
)

// canonical is the method that Weft signs with. What it gives does not depend on what is around an element.
var canonical c14n.Method

// digested is an element that a signature is to cover.
type digested struct {
	id     string
	digest []byte
}

func digestOf(element xmltree.Fragment, method c14n.Method, hash crypto.Hash) ([]byte, error) {
	h := hash.New()
	err := method.Write(h, element)
	return h.Sum(nil), err
}

func attribute(local string) xmltree.Name { return xmltree.Name{Local: local} }

// addSignature adds it to the open Security block, after the certificate if that is sent.
func (s *securing) addSignature(b *xmltree.Builder) {
	signer := s.signer
	signedInfo := s.build(s.addSignedInfo)
	digest, err := digestOf(signedInfo, canonical, signer.hash)
	s.fail(err)
	value, err := signer.signDigest(digest)
	s.fail(err)

	tokenID := newID()
	if signer.reference == "" {
		b.Start(wsse("BinarySecurityToken"))
		b.Attr(wsu("Id"), tokenID)
		addEncoded(b, certificateType, signer.certificate.Raw)
		b.End()
	}
	b.Start(ds("Signature"))
	b.Append(signedInfo)
	b.TextElement(ds("SignatureValue"), base64.StdEncoding.EncodeToString(value))
	b.Start(ds("KeyInfo"))
	b.Start(wsse("SecurityTokenReference"))
	signer.addKeyReference(b, tokenID)
	b.End()
	b.End()
	b.End()
}

func (s *securing) addSignedInfo(b *xmltree.Builder) {
	algorithm := func(element, name string) {
		b.Start(ds(element))
		b.Attr(attribute("Algorithm"), name)
		b.End()
	}
	signatureMethod := s.signer.rsa
	if _, isECDSA := s.signer.key.(*ecdsa.PrivateKey); isECDSA {
		signatureMethod = s.signer.ecdsa
	}
	b.Start(ds("SignedInfo"))
	algorithm("CanonicalizationMethod", exclusiveC14N)
	algorithm("SignatureMethod", signatureMethod)
	for _, r := range s.references {
		b.Start(ds("Reference"))
		b.Attr(attribute("URI"), "#"+r.id)
		b.Start(ds("Transforms"))
		algorithm("Transform", exclusiveC14N)
		b.End()
		algorithm("DigestMethod", s.signer.digest)
		b.TextElement(ds("DigestValue"), base64.StdEncoding.EncodeToString(r.digest))
		b.End()
	}
	b.End()
}

// signDigest gives an ECDSA signature as XML Signature has it: the two numbers side by side, and not in ASN.1.
func (s *Signer) signDigest(digest []byte) ([]byte, error) {
	key, isECDSA := s.key.(*ecdsa.PrivateKey)
	if !isECDSA {
		return s.key.Sign(rand.Reader, digest, s.hash)
	}
	first, second, err := ecdsa.Sign(rand.Reader, key, digest)
	if err != nil {
		return nil, err
	}
	size := (key.Params().BitSize + 7) / 8
	value := make([]byte, 2*size)
	first.FillBytes(value[:size])
	second.FillBytes(value[size:])
	return value, nil
}

// addKeyReference fills the open SecurityTokenReference.
func (s *Signer) addKeyReference(b *xmltree.Builder, tokenID string) {
	switch s.reference {
	case IssuerSerial:
		b.Start(ds("X509Data"))
		b.Start(ds("X509IssuerSerial"))
		b.TextElement(ds("X509IssuerName"), issuerName(s.certificate))
		b.TextElement(ds("X509SerialNumber"), s.certificate.SerialNumber.String())
		b.End()
	case Thumbprint:
		thumbprint := sha1.Sum(s.certificate.Raw)
		b.Start(wsse("KeyIdentifier"))
		addEncoded(b, thumbprintType, thumbprint[:])
	case KeyIdentifier:
		b.Start(wsse("KeyIdentifier"))
		addEncoded(b, subjectKeyType, s.certificate.SubjectKeyId)
	default:
		b.Start(wsse("Reference"))
		b.Attr(attribute("URI"), "#"+tokenID)
		b.Attr(attribute("ValueType"), certificateType)
	}
	b.End()
}

// addEncoded fills the open element with bytes, and says what they are.
func addEncoded(b *xmltree.Builder, valueType string, value []byte) {
	b.Attr(attribute("EncodingType"), base64Encoding)
	b.Attr(attribute("ValueType"), valueType)
	b.Text(base64.StdEncoding.EncodeToString(value))
}

// The attributes of a name that are ASCII by definition.
var (
	emailAddress    = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}
	domainComponent = asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}
)

// issuerName returns it as RFC 2253 has it. Package pkix would put the attributes in an order of
// its own, and encode the ASCII ones as another type. Java then finds no such issuer.
func issuerName(c *x509.Certificate) string {
	var name pkix.RDNSequence
	_, _ = asn1.Unmarshal(c.RawIssuer, &name) // it has been parsed once
	for _, set := range name {
		for i, a := range set {
			text, isText := a.Value.(string)
			if isText && (a.Type.Equal(emailAddress) || a.Type.Equal(domainComponent)) {
				set[i].Value = asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte(text)}
			}
		}
	}
	return name.String()
}
