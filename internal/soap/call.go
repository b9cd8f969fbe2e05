package soap

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Request is one call of an operation.
type Request struct {
	URL          *url.URL
	Version      Version
	Action       string
	HTTPHeader   http.Header
	Header, Body xmltree.Fragment
	Operation    string // as in backend.Request
	Faults       []DeclaredFault
	// ReadsParts means that the caller looks at each child of the reply's first element.
	ReadsParts bool
	// IsOneWay means that any empty reply of success will do.
	IsOneWay bool
	// IsEncoded asks for the arrays of the reply as plain lists.
	IsEncoded bool
	// SwARefs is for the reply.
	SwARefs SwARefs
	// Package is overruled by the service's setting for MTOM, if it has one.
	Package Package
	// Frame, unless zero, is the envelope of a request that is handed on.
	Frame envelope.Frame
	// NeedsTimestamp means that the WSDL's policy asks for one.
	NeedsTimestamp bool
}

// DeclaredFault is one that an operation's WSDL lists.
type DeclaredFault struct {
	Name string
	// Details are the local names that the element in its detail may have.
	Details []string
}

// Reply is the answer to a call that did not fault.
type Reply struct {
	// Header and Body are nil if a one-way operation was merely accepted. They are skimmed,
	// like the Root of a [Document].
	Header, Body *xmltree.Node
	HTTP         *backend.Reply
	// Attachments are those that the XML does not refer to.
	Attachments []Attachment
}

// Call sends a request. A SOAP Fault is an error whatever its HTTP status.
func Call(ctx context.Context, client *backend.Client, r Request) (*Reply, error) {
	reply, document, err := r.send(ctx, client)
	if err != nil {
		return nil, err
	}
	if document == nil {
		return &Reply{HTTP: reply}, nil
	}
	opened, err := document.openAs(r.IsEncoded, request.From(ctx).Budget)
	if err != nil {
		return nil, notSOAP(reply, err)
	}
	if err := r.faultIn(opened, reply); err != nil {
		return nil, err
	}
	return &Reply{Header: opened.Header, Body: opened.Body, HTTP: reply, Attachments: document.Package.Attachments}, nil
}

// Forward is Call for a request that is handed on, and returns the reply as it came. That has no frame if the
// request was merely accepted. If the backend has answered with a Fault, it returns both that and an error.
func Forward(ctx context.Context, client *backend.Client, r Request) (Message, *backend.Reply, error) {
	reply, document, err := r.send(ctx, client)
	if err != nil || document == nil {
		return Message{}, reply, err
	}
	m, err := document.Whole()
	if err != nil {
		return Message{}, reply, notSOAP(reply, err)
	}
	return m, reply, r.faultIn(&Envelope{Body: m.Frame.Body()}, reply)
}

// send returns the reply, whose document has been verified. That is nil if the request was merely accepted.
func (r Request) send(ctx context.Context, client *backend.Client) (*backend.Reply, *Document, error) {
	budget := request.From(ctx).Budget
	policy := backend.WSSOf(ctx)
	r.Package.IsMTOM = backend.SendsMTOM(ctx, r.Package.IsMTOM)
	header, body, err := r.marshal(client.Credentials(ctx, r.URL), policy, budget)
	if err != nil {
		return nil, nil, err
	}
	reply, err := client.Do(ctx, backend.Request{
		Method:     http.MethodPost,
		URL:        r.URL,
		Header:     header,
		Body:       body,
		Operation:  r.Operation,
		PostsAgain: true,
	})
	if err != nil {
		return nil, nil, err
	}
	// An empty reply has nothing to sign, and will do only where no more is expected.
	if r.isMerelyAccepted(reply) && (r.IsOneWay || policy.Verifier == nil) {
		return reply, nil, nil
	}
	document, err := r.parseReply(reply, budget)
	if err != nil {
		return reply, nil, notSOAP(reply, err)
	}
	if policy.Verifier != nil {
		err = verifyReply(document, reply, policy.Verifier)
	}
	return reply, document, err
}

func notSOAP(reply *backend.Reply, err error) error {
	return cmp.Or(reply.StatusFault(), reply.Unreadable("SOAP", err))
}

// faultIn returns nil if the reply is a success.
func (r Request) faultIn(opened *Envelope, reply *backend.Reply) error {
	if said, is := opened.fault(); is {
		return said.explained(r.Faults).from(reply)
	}
	return reply.StatusFault()
}

// isMerelyAccepted is false of an empty 200 to any but a one-way call, as that is also how a crashed script answers.
func (r Request) isMerelyAccepted(reply *backend.Reply) bool {
	isAccepted := reply.Status == http.StatusAccepted || reply.Status == http.StatusNoContent
	isSuccess := reply.Status < http.StatusMultipleChoices
	return (isAccepted || r.IsOneWay && isSuccess) && len(bytes.TrimSpace(reply.Body)) == 0
}

// parseReply returns a document whose root is an Envelope.
func (r Request) parseReply(reply *backend.Reply, budget *limits.Budget) (*Document, error) {
	document := &Document{swaRefs: r.SwARefs, survey: survey{keepsParts: r.ReadsParts}}
	if err := document.parse(reply.Header.Get("Content-Type"), reply.Body, budget.ReplyXML()); err != nil {
		return nil, err
	}
	return document, checkEnvelope(document.Root)
}

// marshal returns the HTTP headers and the body of the request.
func (r Request) marshal(credentials *backend.Credentials, policy wss.Policy, meter xmltree.Meter) (http.Header, []byte, error) {
	blocks, err := withUsernameToken(r.Header, r.Version, usernameTokenOf(credentials), meter)
	if err != nil {
		return nil, nil, err
	}
	frame := cmp.Or(r.Frame, envelope.New(r.Version))
	root, err := policy.Secure(wss.Outgoing{Frame: frame, Header: blocks, Body: r.Body, NeedsTimestamp: r.NeedsTimestamp}, meter)
	if err != nil {
		return nil, nil, err
	}
	r.Package.IsSigned = r.Package.IsSigned || policy.Signer != nil
	header := r.httpHeader()
	contentType, body, err := r.Package.Marshal(root, header.Get("Content-Type"), meter)
	header.Set("Content-Type", contentType)
	return header, body, err
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (r Request) httpHeader() http.Header {
	action := `"` + quoter.Replace(r.Action) + `"`
	header := http.Header{"Content-Type": {r.Version.ContentType()}}
	if r.Version == V11 {
		header["SOAPAction"] = []string{action} // some servers know only this spelling
	} else if r.Action != "" {
		header["Content-Type"][0] += "; action=" + action
	}
	if r.HTTPHeader.Get("SOAPAction") != "" {
		delete(header, "SOAPAction")
	}
	maps.Copy(header, r.HTTPHeader)
	return header
}
