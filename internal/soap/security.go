package soap

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/xml/xmltree"
)

const wss = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"

// addUsernameToken adds a header block as the WS-Security UsernameToken Profile
// describes. The profile fixes SHA-1 for the digest.
func addUsernameToken(b *xmltree.Builder, v Version, c *backend.Credentials) {
	wsse := func(local string) xmltree.Name {
		return xmltree.Name{Prefix: "wsse", Local: local, Namespace: wss + "wssecurity-secext-1.0.xsd"}
	}
	leaf := func(name xmltree.Name, attribute, value, text string) {
		b.Start(name)
		if attribute != "" {
			b.Attr(xmltree.Name{Local: attribute}, value)
		}
		b.Text(text)
		b.End()
	}
	nonce, created := []byte(rand.Text()), time.Now().UTC().Format("2006-01-02T15:04:05Z")
	kind, password := "PasswordText", c.Secret
	if c.Scheme == backend.WSSEDigest {
		digest := sha1.Sum(slices.Concat(nonce, []byte(created), []byte(c.Secret)))
		kind, password = "PasswordDigest", base64.StdEncoding.EncodeToString(digest[:])
	}
	b.Start(wsse("Security"))
	b.Attr(v.Name("mustUnderstand"), "1")
	b.Start(wsse("UsernameToken"))
	leaf(wsse("Username"), "", "", c.User)
	leaf(wsse("Password"), "Type", wss+"username-token-profile-1.0#"+kind, password)
	leaf(wsse("Nonce"), "EncodingType", wss+"soap-message-security-1.0#Base64Binary", base64.StdEncoding.EncodeToString(nonce))
	leaf(xmltree.Name{Prefix: "wsu", Local: "Created", Namespace: wss + "wssecurity-utility-1.0.xsd"}, "", "", created)
	b.End()
	b.End()
}
