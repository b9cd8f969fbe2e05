package soap

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/backend/auth"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
)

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
	wss.UsernameToken{User: token.User, Password: token.Secret, Digest: token.Digest}.AddTo(b, v)
	b.Append(blocks)
	return b.Fragment()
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
