package soap

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
	"github.com/weft/weft/internal/xml/xmltree"
)

const wss = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"

// usernameTokenOf returns nil unless the credentials are of the scheme wsse.
func usernameTokenOf(credentials *backend.Credentials) *auth.WSSE {
	if credentials == nil {
		return nil
	}
	if scheme, is := credentials.Authenticator.(interface{ UsernameToken() *auth.WSSE }); is {
		return scheme.UsernameToken()
	}
	return nil
}

// withUsernameToken returns the blocks as they are for a nil token.
func withUsernameToken(blocks xmltree.Fragment, v Version, token *auth.WSSE, meter xmltree.Meter) (xmltree.Fragment, error) {
	if token == nil {
		return blocks, nil
	}
	b := xmltree.NewBuilder(meter)
	addUsernameToken(b, v, token)
	b.Append(blocks)
	return b.Fragment()
}

// addUsernameToken adds a header block as the WS-Security UsernameToken Profile
// describes. The profile fixes SHA-1 for the digest.
func addUsernameToken(b *xmltree.Builder, v Version, token *auth.WSSE) {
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

	nonce := []byte(rand.Text())
	created := time.Now().UTC().Format("2006-01-02T15:04:05Z")
	kind := "PasswordText"
	password := token.Secret
	if token.Digest {
		digest := sha1.Sum(slices.Concat(nonce, []byte(created), []byte(token.Secret)))
		kind = "PasswordDigest"
		password = base64.StdEncoding.EncodeToString(digest[:])
	}

	b.Start(wsse("Security"))
	b.Attr(v.Name("mustUnderstand"), "1")
	b.Start(wsse("UsernameToken"))
	leaf(wsse("Username"), "", "", token.User)
	leaf(wsse("Password"), "Type", wss+"username-token-profile-1.0#"+kind, password)
	leaf(wsse("Nonce"), "EncodingType", wss+"soap-message-security-1.0#Base64Binary", base64.StdEncoding.EncodeToString(nonce))
	leaf(xmltree.Name{Prefix: "wsu", Local: "Created", Namespace: wss + "wssecurity-utility-1.0.xsd"}, "", "", created)
	b.End()
	b.End()
}
