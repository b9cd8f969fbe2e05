package soap

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
)

const oasis = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"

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
		return xmltree.Name{Prefix: "wsse", Local: local, Namespace: oasis + "wssecurity-secext-1.0.xsd"}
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
	leaf(wsse("Password"), "Type", oasis+"username-token-profile-1.0#"+kind, password)
	leaf(wsse("Nonce"), "EncodingType", oasis+"soap-message-security-1.0#Base64Binary", base64.StdEncoding.EncodeToString(nonce))
	leaf(xmltree.Name{Prefix: "wsu", Local: "Created", Namespace: oasis + "wssecurity-utility-1.0.xsd"}, "", "", created)
	b.End()
	b.End()
}

// SendsUsernameToken reports whether a request to u will be given one.
func SendsUsernameToken(ctx context.Context, client *backend.Client, u *url.URL) bool {
	return usernameTokenOf(client.Credentials(ctx, u)) != nil
}

// Verify checks the document's signature. It must come before anything else reads or changes the document.
func (d *Document) Verify(verifier *wss.Verifier) (*wss.Verified, error) {
	if err := d.Build(); err != nil {
		return nil, err
	}
	// What MTOM has sent apart is in the XML by now, and is covered.
	if len(d.Package.Attachments) > 0 {
		return nil, errors.New("it has an attachment, which its signature does not cover")
	}
	return verifier.Verify(d.Root, time.Now())
}

// verifyReply believes nothing of a reply that fails, even if it is a Fault. That often tells why the
// backend has refused Weft's own signature, so the log has its text.
func verifyReply(document *Document, reply *backend.Reply, verifier *wss.Verifier) error {
	_, err := document.Verify(verifier)
	if err == nil {
		return nil
	}
	if body := xmltree.Child(document.Root, "Body"); body != nil {
		if said, isFault := (&Envelope{Body: body}).fault(); isFault {
			err = fmt.Errorf("%w; it is the fault %.100s: %.500s", err, said.Code, said.summary())
		}
	}
	f := reply.Fault("the security of the backend's reply could not be verified")
	f.Cause = fmt.Errorf("%w: %w", f.Cause, err)
	return fault.Or(err, f)
}
