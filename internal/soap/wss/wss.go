// Package wss signs and verifies SOAP messages as WS-Security has it, with X.509 certificates.
//
// A [Policy] is one wss block of the config. [Policy.Secure], in secure.go, gives an outgoing message its
// Security block, and sign.go the signature in that. [Verifier.Verify], in verify.go, holds an incoming
// one to the rules: signature.go reads and checks the signature, coverage.go what it must cover, trust.go
// who may have made it, and timestamp.go when. keys.go reads the files, and token.go writes a UsernameToken.
//
// A signature is checked on the tree that Weft goes on to use. With two parses of one
// message, an attacker can have one Body verified and another acted on.
package wss

import (
	"crypto"
	_ "crypto/sha1" // only for a policy that asks for it
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"time"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Policy says what outgoing messages get, and what incoming ones must have. The zero value asks for nothing.
type Policy struct {
	// Timestamp is how long a message is good for. Zero gives it no timestamp, and nil leaves that to its WSDL.
	Timestamp *time.Duration
	// Either of these may be nil.
	Signer   *Signer
	Verifier *Verifier
}

// AddsAnything reports whether the policy itself asks for a timestamp or a signature.
func (p Policy) AddsAnything() bool { return p.Signer != nil || p.Timestamp != nil && *p.Timestamp > 0 }

// Version is equal for policies that have the same effect. It has nothing of a private key.
func (p Policy) Version() string {
	version := "as the WSDL has it"
	if p.Timestamp != nil {
		version = p.Timestamp.String()
	}
	if s := p.Signer; s != nil {
		version += fmt.Sprintf(" sign %x %s %s", s.certificate.Signature, s.reference, s.hash)
	}
	if v := p.Verifier; v != nil {
		version += fmt.Sprint(" verify ", v.allowsSHA1)
		for _, c := range v.trusted {
			version += fmt.Sprintf(" %x", c.Signature)
		}
	}
	return version
}

const (
	oasis = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"

	namespaceSecurity = oasis + "wssecurity-secext-1.0.xsd"
	namespaceUtility  = oasis + "wssecurity-utility-1.0.xsd"
	namespaceDSig     = "http://www.w3.org/2000/09/xmldsig#"

	exclusiveC14N = "http://www.w3.org/2001/10/xml-exc-c14n#"
	inclusiveC14N = "http://www.w3.org/TR/2001/REC-xml-c14n-20010315"

	base64Encoding  = oasis + "soap-message-security-1.0#Base64Binary"
	certificateType = oasis + "x509-token-profile-1.0#X509v3"
	pathType        = oasis + "x509-token-profile-1.0#X509PKIPathv1"
	subjectKeyType  = oasis + "x509-token-profile-1.0#X509SubjectKeyIdentifier"
	thumbprintType  = "http://docs.oasis-open.org/wss/oasis-wss-soap-message-security-1.1#ThumbprintSHA1"
)

func wsse(local string) xmltree.Name {
	return xmltree.Name{Prefix: "wsse", Local: local, Namespace: namespaceSecurity}
}

func wsu(local string) xmltree.Name {
	return xmltree.Name{Prefix: "wsu", Local: local, Namespace: namespaceUtility}
}

func ds(local string) xmltree.Name {
	return xmltree.Name{Prefix: "ds", Local: local, Namespace: namespaceDSig}
}

// is reports whether an element has a name, under any prefix.
func is(n *xmltree.Node, name xmltree.Name) bool {
	return n.Data == name.Local && n.NamespaceURI == name.Namespace
}

// childrenNamed takes a parent that may be nil.
func childrenNamed(parent *xmltree.Node, name xmltree.Name) (children []*xmltree.Node) {
	if parent == nil {
		return nil
	}
	for n := range xmltree.Elements(parent) {
		if is(n, name) {
			children = append(children, n)
		}
	}
	return children
}

// IsOwnBlock reports whether a header block is the Security of a message's receiver.
func IsOwnBlock(block *xmltree.Node, v envelope.Version) bool {
	return is(block, wsse("Security")) && v.IsForReceiver(block)
}

// HasSignature reports whether a Security block holds one.
func HasSignature(block *xmltree.Node) bool { return len(childrenNamed(block, ds("Signature"))) > 0 }

// isOfSignature is true of those parts of a Security block that a signature brings with it.
func isOfSignature(part *xmltree.Node) bool {
	isConfirmation := part.Data == "SignatureConfirmation"
	return is(part, ds("Signature")) || is(part, wsu("Timestamp")) || isCertificateToken(part) || isConfirmation
}

func isCertificateToken(n *xmltree.Node) bool {
	valueType := valueTypeOf(n)
	return is(n, wsse("BinarySecurityToken")) && (valueType == certificateType || valueType == pathType)
}

// algorithms are the names that XML Signature has for the uses of one hash.
type algorithms struct {
	hash               crypto.Hash
	digest, rsa, ecdsa string
}

const (
	dsigMore = "http://www.w3.org/2001/04/xmldsig-more#"
	xmlenc   = "http://www.w3.org/2001/04/xmlenc#"
)

var knownAlgorithms = []algorithms{
	{hash: crypto.SHA1, digest: namespaceDSig + "sha1", rsa: namespaceDSig + "rsa-sha1", ecdsa: dsigMore + "ecdsa-sha1"},
	{hash: crypto.SHA256, digest: xmlenc + "sha256", rsa: dsigMore + "rsa-sha256", ecdsa: dsigMore + "ecdsa-sha256"},
	{hash: crypto.SHA384, digest: dsigMore + "sha384", rsa: dsigMore + "rsa-sha384", ecdsa: dsigMore + "ecdsa-sha384"},
	{hash: crypto.SHA512, digest: xmlenc + "sha512", rsa: dsigMore + "rsa-sha512", ecdsa: dsigMore + "ecdsa-sha512"},
}
