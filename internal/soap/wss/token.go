package wss

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"time"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// UsernameToken is a user and a password, as the UsernameToken Profile sends them.
type UsernameToken struct {
	User, Password string
	// Digest means that a digest is sent in place of the password.
	Digest bool
}

// AddTo adds a Security header block that holds the token.
func (t UsernameToken) AddTo(b *xmltree.Builder, v envelope.Version) {
	nonce := []byte(rand.Text())
	created := time.Now().UTC().Format("2006-01-02T15:04:05Z")
	kind := "PasswordText"
	password := t.Password
	if t.Digest {
		digest := sha1.Sum(slices.Concat(nonce, []byte(created), []byte(t.Password))) // the profile fixes SHA-1
		kind = "PasswordDigest"
		password = base64.StdEncoding.EncodeToString(digest[:])
	}

	b.Start(wsse("Security"))
	b.Attr(v.Name("mustUnderstand"), "1")
	b.Start(wsse("UsernameToken"))
	b.TextElement(wsse("Username"), t.User)

	b.Start(wsse("Password"))
	b.Attr(attribute("Type"), oasis+"username-token-profile-1.0#"+kind)
	b.Text(password)
	b.End()

	b.Start(wsse("Nonce"))
	b.Attr(attribute("EncodingType"), base64Encoding)
	b.Text(base64.StdEncoding.EncodeToString(nonce))
	b.End()

	b.TextElement(wsu("Created"), created)
	b.End()
	b.End()
}
