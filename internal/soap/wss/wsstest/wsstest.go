// Package wsstest makes keys, certificates and signed messages for tests.
package wsstest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Party is a key and its certificate, each in a file of PEM.
type Party struct {
	Certificate, Key string

	t      testing.TB
	parsed *x509.Certificate
	key    crypto.Signer
}

// Options describe a party. The zero value is one with an RSA key, whose certificate is good for a day and signed by itself.
type Options struct {
	ECDSA  bool
	Issuer *Party
	// Change, unless nil, is given the certificate before it is signed.
	Change func(*x509.Certificate)
}

// New makes a party whose subject has that common name.
func New(t testing.TB, name string, o Options) *Party {
	t.Helper()
	dir := t.TempDir()
	p := &Party{t: t, Certificate: filepath.Join(dir, name+".crt"), Key: filepath.Join(dir, name+".key")}
	var err error
	if o.ECDSA {
		p.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	} else {
		p.key, err = rsa.GenerateKey(rand.Reader, 2048)
	}
	p.check(err)

	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		BasicConstraintsValid: true,
		IsCA:                  o.Issuer == nil,
	}
	if o.Change != nil {
		o.Change(template)
	}
	issuer := o.Issuer
	if issuer == nil {
		issuer = &Party{parsed: template, key: p.key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.parsed, p.key.Public(), issuer.key)
	p.check(err)
	p.parsed, err = x509.ParseCertificate(certificate)
	p.check(err)
	key, err := x509.MarshalPKCS8PrivateKey(p.key)
	p.check(err)
	p.check(os.WriteFile(p.Certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	p.check(os.WriteFile(p.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return p
}

func (p *Party) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Sign returns an envelope with the party's signature, and a timestamp unless the lifetime is zero.
func (p *Party) Sign(message string, lifetime time.Duration) string {
	p.t.Helper()
	signer, err := wss.NewSigner(wss.Signing{Certificate: p.Certificate, Key: p.Key})
	p.check(err)
	return Secure(p.t, wss.Policy{Timestamp: &lifetime, Signer: signer}, message)
}

// Secure returns an envelope as it is sent under a policy.
func Secure(t testing.TB, policy wss.Policy, message string) string {
	t.Helper()
	document, err := xmltree.ParseString(message, xmltree.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	frame, err := envelope.Open(document.Root)
	if err != nil {
		t.Fatal(err)
	}
	m := wss.Outgoing{Frame: frame, Header: xmltree.ElementsInside(frame.Header()), Body: xmltree.Inside(frame.Body())}
	root, err := policy.Secure(m, xmltree.Unmetered)
	if err != nil {
		t.Fatal(err)
	}
	return root.String()
}

// Check returns why a message is not one that the party has signed, or nil.
func (p *Party) Check(message string) error {
	verifier, err := wss.NewVerifier([]string{p.Certificate}, false)
	if err != nil {
		return err
	}
	document, err := xmltree.ParseString(message, xmltree.Limits{})
	if err != nil {
		return err
	}
	_, err = verifier.Verify(document.Root, time.Now())
	return err
}
