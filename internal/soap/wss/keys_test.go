package wss_test

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/soap/wss/wsstest"
)

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func der(text string) string {
	block, _ := pem.Decode([]byte(text))
	return string(block.Bytes)
}

// olderForm returns a key as OpenSSL wrote it before PKCS#8.
func olderForm(text string) string {
	block := &pem.Block{Type: "RSA PRIVATE KEY"}
	switch parsed, _ := x509.ParsePKCS8PrivateKey([]byte(der(text))); key := parsed.(type) {
	case *rsa.PrivateKey:
		block.Bytes = x509.MarshalPKCS1PrivateKey(key)
	case *ecdsa.PrivateKey:
		block.Type = "EC PRIVATE KEY"
		block.Bytes, _ = x509.MarshalECPrivateKey(key)
	default:
		return text
	}
	return string(pem.EncodeToMemory(block))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	authority := wsstest.New(t, "authority", wsstest.Options{ECDSA: true})
	for _, isECDSA := range []bool{false, true} {
		party := wsstest.New(t, "party", wsstest.Options{ECDSA: isECDSA, Issuer: authority})
		for name, change := range map[string]func(string) string{
			"from Notepad": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"from PowerShell": func(text string) string {
				encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return encoded
			},
			"in DER":           der,
			"in an older form": olderForm,
			"all in one, from PKCS#12": func(string) string {
				return "Bag Attributes\n" + contentOf(t, authority.Certificate) + contentOf(t, party.Key) + "subject=party\n" + contentOf(t, party.Certificate)
			},
		} {
			t.Run(name, func(t *testing.T) {
				certificate := saved(t, change(contentOf(t, party.Certificate)))
				signer, err := wss.NewSigner(wss.Signing{Certificate: certificate, Key: saved(t, change(contentOf(t, party.Key)))})
				if err != nil {
					t.Fatal(err)
				}
				verified, err := verify(t, verifierOf(t, false, certificate), wsstest.Secure(t, wss.Policy{Signer: signer}, order), time.Now())
				if err != nil || verified.Subject != "CN=party" {
					t.Error(verified, err)
				}
			})
		}
	}
}

func TestFilesThatCannotBeUsed(t *testing.T) {
	party := wsstest.New(t, "party", wsstest.Options{ECDSA: true})
	other := wsstest.New(t, "other", wsstest.Options{ECDSA: true, Issuer: party})
	expired := wsstest.New(t, "old", wsstest.Options{ECDSA: true, Change: func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Minute) }})
	key := contentOf(t, party.Key)
	for want, config := range map[string]wss.Signing{
		"does not match the certificate":    {Certificate: party.Certificate, Key: other.Key},
		"the certificate of CN=old expired": {Certificate: expired.Certificate, Key: expired.Key},
		"holds no certificate":              {Certificate: party.Key, Key: party.Certificate},
		"holds no RSA or ECDSA private key": {Certificate: party.Certificate, Key: party.Certificate},
		"not a certificate in PEM or DER":   {Certificate: saved(t, ""), Key: party.Key},
		"has a passphrase":                  {Certificate: party.Certificate, Key: saved(t, strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"))},
		"has a damaged PEM block":           {Certificate: saved(t, strings.Replace(contentOf(t, other.Certificate), "\nM", "\n?", 1)+contentOf(t, party.Certificate)), Key: party.Key},
		"no such file":                      {Certificate: party.Certificate, Key: party.Key + "x"},
		"want the path of a file":           {Certificate: party.Certificate, Key: key},
		"has no subject key identifier":     {Certificate: other.Certificate, Key: other.Key, Reference: wss.KeyIdentifier},
		"the reference must be":             {Certificate: party.Certificate, Key: party.Key, Reference: "name"},
	} {
		_, err := wss.NewSigner(config)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), strings.Fields(key)[3]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := wss.NewVerifier([]string{party.Certificate, expired.Certificate}, false); err == nil || !strings.Contains(err.Error(), "CN=old expired") {
		t.Error("got", err)
	}
	verifierOf(t, false, saved(t, contentOf(t, expired.Certificate)+contentOf(t, party.Certificate)))
}
