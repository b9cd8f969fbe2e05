package soap

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/request/limits"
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
	budget := request.From(ctx).Budget
	r.Package.IsMTOM = backend.SendsMTOM(ctx, r.Package.IsMTOM)
	header, body, err := r.marshal(client.Credentials(ctx, r.URL), budget)
	if err != nil {
		return nil, err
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
		return nil, err
	}
	if r.isMerelyAccepted(reply) {
		return &Reply{HTTP: reply}, nil
	}
	document, opened, err := r.openReply(reply, budget)
	if err != nil {
		return nil, cmp.Or(reply.StatusFault(), reply.Unreadable("SOAP", err))
	}
	if said, is := opened.Fault(); is {
		return nil, said.explained(r.Faults).from(reply)
	}
	if err := reply.StatusFault(); err != nil {
		return nil, err
	}
	return &Reply{Header: opened.Header, Body: opened.Body, HTTP: reply, Attachments: document.Package.Attachments}, nil
}

// isMerelyAccepted is false of an empty 200 to any but a one-way call, as that is also how a crashed script answers.
func (r Request) isMerelyAccepted(reply *backend.Reply) bool {
	isAccepted := reply.Status == http.StatusAccepted || reply.Status == http.StatusNoContent
	isSuccess := reply.Status < http.StatusMultipleChoices
	return (isAccepted || r.IsOneWay && isSuccess) && len(bytes.TrimSpace(reply.Body)) == 0
}

func (r Request) openReply(reply *backend.Reply, budget *limits.Budget) (*Document, *Envelope, error) {
	document := &Document{swaRefs: r.SwARefs, survey: survey{keepsParts: r.ReadsParts}}
	if err := document.parse(reply.Header.Get("Content-Type"), reply.Body, budget.ReplyXML()); err != nil {
		return nil, nil, err
	}
	opened, err := document.Open(budget.XML())
	if err == nil && r.IsEncoded && (document.survey.hasArrangements || !document.survey.isMade) {
		opened.Body, err = arrange(opened.Body, budget)
	}
	return document, opened, err
}

// marshal returns the HTTP headers and the body of the request.
func (r Request) marshal(credentials *backend.Credentials, meter xmltree.Meter) (http.Header, []byte, error) {
	blocks, err := withUsernameToken(r.Header, r.Version, usernameTokenOf(credentials), meter)
	if err != nil {
		return nil, nil, err
	}
	root, err := Wrap(r.Version, blocks, r.Body, meter)
	if err != nil {
		return nil, nil, err
	}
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

var webAddress = regexp.MustCompile(`https?://[^\s"'<>]+`)

// from returns the fault to report. It has the backend's words, less its stack trace and
// its own address.
func (f Fault) from(reply *backend.Reply) error {
	hideBackend := func(address string) string {
		if strings.Contains(address, "//"+reply.URL.Hostname()) {
			return "[backend]"
		}
		return address
	}
	reported := reply.Fault("%s", webAddress.ReplaceAllStringFunc(f.Summary(), hideBackend))
	reported.Code = cmp.Or(f.Code, reported.Code)
	reported.Transient = !f.blamesSender() && f.declared == nil
	reported.Cause = fmt.Errorf("%w: %s", reported.Cause, f.Text)
	return reply.Refusal(reported, backend.Refusal{IsSOAP: true, Names: f.names()})
}

// PartsOfFault returns the header blocks of a reply that is a SOAP fault, and what is inside its detail.
func PartsOfFault(reply *backend.Reply, budget *limits.Budget) (header, detail xmltree.Fragment, err error) {
	_, opened, err := Request{}.openReply(reply, budget)
	if err != nil {
		return header, detail, err
	}
	said, _ := opened.Fault()
	return xmltree.ElementsInside(opened.Header), xmltree.Inside(said.detail), nil
}
