package wss

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/c14n"
	"github.com/weft/weft/internal/xml/xmltree"
)

const (
	// maxReferences bounds the work of one signature, whose references may all be to one large element.
	maxReferences = 32
	// maxSignedInfo bounds the work that a stranger can ask for. A real one takes about 500 bytes for each reference.
	maxSignedInfo = 128 << 10
)

// signature is a Signature element that has been read.
type signature struct {
	hash    crypto.Hash
	isECDSA bool
	// signed is the hash of the SignedInfo, and value what the signer has made of that.
	signed, value []byte
	references    []reference
	// keyInfo may be nil.
	keyInfo *xmltree.Node
}

// reference is what the signer says of one element.
type reference struct {
	target *xmltree.Node
	method c14n.Method
	hash   crypto.Hash
	digest []byte
}

// signatureReader keeps its first error, and then goes on with empty values.
type signatureReader struct {
	*Verifier
	ids ids
	err error
}

func (v *Verifier) readSignature(m *message) (*signature, error) {
	r := &signatureReader{Verifier: v, ids: m.ids}
	signedInfo := r.child(m.signature, "SignedInfo")
	method := r.canonicalisation(r.child(signedInfo, "CanonicalizationMethod"))
	s := &signature{value: r.bytes(r.child(m.signature, "SignatureValue"))}

	name := algorithmOf(r.child(signedInfo, "SignatureMethod"))
	known := r.algorithms(name, func(a algorithms) bool { return a.rsa == name || a.ecdsa == name })
	s.hash = known.hash
	s.isECDSA = known.ecdsa == name

	references := childrenNamed(signedInfo, ds("Reference"))
	if len(references) > maxReferences {
		return nil, fmt.Errorf("its signature has more than %d references", maxReferences)
	}
	for _, n := range references {
		s.references = append(s.references, r.reference(n))
	}
	if r.err != nil {
		return nil, r.err
	}
	var err error
	if s.keyInfo, err = optionalChild(m.signature, ds("KeyInfo")); err != nil {
		return nil, err
	}
	h := s.hash.New()
	err = method.Write(&signedInfoWriter{to: h}, xmltree.Of(signedInfo))
	s.signed = h.Sum(nil)
	return s, err
}

// signedInfoWriter fails past maxSignedInfo.
type signedInfoWriter struct {
	to      io.Writer
	written int
}

func (w *signedInfoWriter) Write(data []byte) (int, error) {
	w.written += len(data)
	if w.written > maxSignedInfo {
		return 0, fmt.Errorf("its SignedInfo is larger than %d KiB", maxSignedInfo>>10)
	}
	return w.to.Write(data)
}

func (r *signatureReader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// child returns the only one of that name.
func (r *signatureReader) child(parent *xmltree.Node, local string) *xmltree.Node {
	child, err := onlyChild(parent, ds(local))
	if err != nil {
		r.fail("%w", err)
		return new(xmltree.Node)
	}
	return child
}

func (r *signatureReader) bytes(n *xmltree.Node) []byte {
	data, err := bytesIn(n)
	if err != nil {
		r.fail("%w", err)
	}
	return data
}

func bytesIn(n *xmltree.Node) ([]byte, error) {
	text, isLeaf := xmltree.LeafText(n)
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil || !isLeaf {
		return nil, fmt.Errorf("its %s is not base64", n.Data)
	}
	return data, nil
}

func algorithmOf(n *xmltree.Node) string {
	name, _ := xmltree.Attribute(n, "", "Algorithm")
	return name
}

// algorithms returns those of the hash that a name is for.
func (r *signatureReader) algorithms(name string, hasName func(algorithms) bool) algorithms {
	i := slices.IndexFunc(knownAlgorithms, hasName)
	if i < 0 {
		r.fail("its signature uses the algorithm %.100q, which is not supported", name)
		return algorithms{}
	}
	if knownAlgorithms[i].hash == crypto.SHA1 && !r.allowsSHA1 {
		r.fail("its signature uses SHA-1, which needs allow_sha1")
	}
	return knownAlgorithms[i]
}

// canonicalisation reads a CanonicalizationMethod or a Transform.
func (r *signatureReader) canonicalisation(n *xmltree.Node) (method c14n.Method) {
	name := algorithmOf(n)
	method.WithComments = strings.HasSuffix(name, "#WithComments")
	switch name {
	case exclusiveC14N, exclusiveC14N + "WithComments":
	case inclusiveC14N, inclusiveC14N + "#WithComments":
		method.IsInclusive = true
	default:
		r.fail("its signature uses the transform %.100q, which is not canonicalisation", name)
	}
	for _, list := range childrenNamed(n, xmltree.Name{Local: "InclusiveNamespaces", Namespace: exclusiveC14N}) {
		prefixes, _ := xmltree.Attribute(list, "", "PrefixList")
		for prefix := range strings.FieldsSeq(prefixes) {
			if prefix == "#default" {
				prefix = ""
			}
			method.Prefixes = append(method.Prefixes, prefix)
		}
	}
	return method
}

func (r *signatureReader) reference(n *xmltree.Node) reference {
	uri, _ := xmltree.Attribute(n, "", "URI")
	target, err := r.ids.find(uri)
	if err != nil {
		r.fail("%w", err)
	}
	ref := reference{target: target, method: c14n.Method{IsInclusive: true}, digest: r.bytes(r.child(n, "DigestValue"))}
	if childrenNamed(n, ds("Transforms")) != nil {
		ref.method = r.canonicalisation(r.child(r.child(n, "Transforms"), "Transform"))
	}
	ref.method.WithComments = false // a reference by id selects none
	name := algorithmOf(r.child(n, "DigestMethod"))
	ref.hash = r.algorithms(name, func(a algorithms) bool { return a.digest == name }).hash
	return ref
}

// isBy reports whether the signature was made with the private half of a key.
func (s *signature) isBy(key crypto.PublicKey) bool {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return !s.isECDSA && rsa.VerifyPKCS1v15(key, s.hash, s.signed, s.value) == nil
	case *ecdsa.PublicKey:
		half := len(s.value) / 2
		first := new(big.Int).SetBytes(s.value[:half])
		second := new(big.Int).SetBytes(s.value[half:])
		return s.isECDSA && ecdsa.Verify(key, s.signed, first, second)
	}
	return false
}

func (s *signature) checkDigests() error {
	for _, r := range s.references {
		digest, err := digestOf(xmltree.Of(r.target), r.method, r.hash)
		if err != nil {
			return err
		}
		if !bytes.Equal(digest, r.digest) {
			return fmt.Errorf("its %.80s has changed since it was signed", r.target.Data)
		}
	}
	return nil
}
