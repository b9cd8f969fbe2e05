package wss

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/xml/charsets"
)

// KeyReference is how a signature tells its receiver which certificate to check it with.
type KeyReference string

// The ways. With the zero value, the certificate itself is in the message.
const (
	IssuerSerial  KeyReference = "issuer_serial"
	Thumbprint    KeyReference = "thumbprint"
	KeyIdentifier KeyReference = "key_identifier"
)

// IsKnown reports whether it is one of those.
func (r KeyReference) IsKnown() bool {
	return slices.Contains([]KeyReference{"", IssuerSerial, Thumbprint, KeyIdentifier}, r)
}

// Signing is what a sign line says.
type Signing struct {
	// Certificate and Key are the paths of files.
	Certificate, Key string
	Reference        KeyReference
	SHA1             bool
}

// Signer has a private key. It is safe for concurrent use.
type Signer struct {
	algorithms
	certificate *x509.Certificate
	key         crypto.Signer
	reference   KeyReference
}

// NewSigner refuses whatever would make every receiver refuse its signatures.
func NewSigner(config Signing) (*Signer, error) {
	if !config.Reference.IsKnown() {
		return nil, fmt.Errorf("the reference must be %s, %s or %s, not %s", IssuerSerial, Thumbprint, KeyIdentifier, config.Reference)
	}
	certificates, err := readCertificates(config.Certificate)
	if err != nil {
		return nil, err
	}
	key, err := readKey(config.Key)
	if err != nil {
		return nil, err
	}
	// The file may have a whole chain, in any order.
	public := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	i := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return public.Equal(c.PublicKey) })
	if i < 0 {
		return nil, fmt.Errorf("the key %s does not match the certificate %s", config.Key, config.Certificate)
	}
	s := &Signer{algorithms: algorithmsOf(crypto.SHA256), certificate: certificates[i], key: key, reference: config.Reference}
	if config.SHA1 {
		s.algorithms = algorithmsOf(crypto.SHA1)
	}
	if err := checkValidity(s.certificate, time.Now()); err != nil {
		return nil, fmt.Errorf("%s: %w", config.Certificate, err)
	}
	if s.reference == KeyIdentifier && len(s.certificate.SubjectKeyId) == 0 {
		return nil, fmt.Errorf("the certificate %s has no subject key identifier; use %s or %s", config.Certificate, Thumbprint, IssuerSerial)
	}
	if _, err := s.signDigest(s.hash.New().Sum(nil)); err != nil {
		return nil, fmt.Errorf("the key %s cannot sign: %w", config.Key, err)
	}
	return s, nil
}

func algorithmsOf(hash crypto.Hash) algorithms {
	return knownAlgorithms[slices.IndexFunc(knownAlgorithms, func(a algorithms) bool { return a.hash == hash })]
}

// NewVerifier trusts the certificates in some files, and those that they have issued.
func NewVerifier(paths []string, allowsSHA1 bool) (*Verifier, error) {
	v := &Verifier{issuers: x509.NewCertPool(), allowsSHA1: allowsSHA1}
	now := time.Now()
	for _, path := range paths {
		certificates, err := readCertificates(path)
		if err != nil {
			return nil, err
		}
		// A bundle may well keep an old certificate beside its successor.
		if !slices.ContainsFunc(certificates, func(c *x509.Certificate) bool { return now.Before(c.NotAfter) }) {
			return nil, fmt.Errorf("%s: %w", path, checkValidity(certificates[0], now))
		}
		for _, c := range certificates {
			v.trusted = append(v.trusted, c)
			v.issuers.AddCert(c)
		}
	}
	return v, nil
}

func checkValidity(c *x509.Certificate, now time.Time) error {
	switch {
	case now.After(c.NotAfter):
		return fmt.Errorf("the certificate of %s expired at %s", c.Subject, c.NotAfter.Format(time.RFC3339))
	case now.Before(c.NotBefore):
		return fmt.Errorf("the certificate of %s is not valid until %s", c.Subject, c.NotBefore.Format(time.RFC3339))
	}
	return nil
}

// readBlocks returns those of a PEM file. Any other file counts as DER, which is one block of no type.
func readBlocks(path string) ([]*pem.Block, error) {
	data, err := os.ReadFile(path)
	// The error would quote it.
	if err != nil && strings.Contains(path, "-----BEGIN") {
		return nil, errors.New("want the path of a file, not what is in it")
	}
	if err != nil {
		return nil, err
	}
	text, _ := charsets.Decode(data, "") // only a label can be wrong
	var blocks []*pem.Block
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	// Decode passes over such a block without a word.
	if strings.Count(text, "-----BEGIN") > len(blocks) {
		return nil, fmt.Errorf("%s has a damaged PEM block; each BEGIN and END needs a line of its own, with no indent, and only base64 between", path)
	}
	if blocks == nil {
		return []*pem.Block{{Bytes: data}}, nil
	}
	return blocks, nil
}

// readCertificates returns at least one.
func readCertificates(path string) (certificates []*x509.Certificate, err error) {
	blocks, err := readBlocks(path)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		if block.Type != "" && block.Type != "CERTIFICATE" {
			continue
		}
		c, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s is not a certificate in PEM or DER (%w); PKCS#12 has to be converted, by: openssl pkcs12 -nodes -in FILE", path, err)
		}
		certificates = append(certificates, c)
	}
	if certificates == nil {
		return nil, fmt.Errorf("%s holds no certificate: it has BEGIN %.40s, and not BEGIN CERTIFICATE", path, blocks[0].Type)
	}
	return certificates, nil
}

// readKey returns an RSA or an ECDSA key.
func readKey(path string) (crypto.Signer, error) {
	blocks, err := readBlocks(path)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		if block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "" {
			return nil, fmt.Errorf("the key %s has a passphrase; save it without one, by: openssl pkey -in FILE", path)
		}
		if key := parseKey(block.Bytes); key != nil {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s holds no RSA or ECDSA private key in PEM or DER", path)
}

// parseKey returns nil for anything but a key of those two kinds.
func parseKey(der []byte) crypto.Signer {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	switch parsed, _ := x509.ParsePKCS8PrivateKey(der); key := parsed.(type) {
	case *rsa.PrivateKey:
		return key
	case *ecdsa.PrivateKey:
		return key
	}
	return nil
}
