package soap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/backend"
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
	// Faults are the local names of the detail elements that the operation declares.
	Faults []string
}

// Reply is the answer to a call that did not fault.
type Reply struct {
	// Header and Body are nil if a one-way operation was merely accepted.
	Header, Body *xmltree.Node
	HTTP         *backend.Reply
}

// Call sends a request. A SOAP Fault is an error whatever its HTTP status.
func Call(ctx context.Context, client *backend.Client, request Request) (*Reply, error) {
	budget := limits.From(ctx)
	message, err := request.marshal(client.Credentials(ctx, request.URL), budget)
	if err != nil {
		return nil, err
	}
	reply, err := client.Do(ctx, backend.Request{
		Method: http.MethodPost, URL: request.URL, Header: request.httpHeader(), Body: message, Operation: request.Operation,
	})
	if err != nil {
		return nil, err
	}
	if len(reply.Body) == 0 && (reply.Status == http.StatusAccepted || reply.Status == http.StatusNoContent) {
		return &Reply{HTTP: reply}, nil
	}
	var envelope *Envelope
	document, err := Parse(reply.Header.Get("Content-Type"), reply.Body, budget.ReplyXML())
	if err == nil {
		envelope, err = document.Open(budget.XML())
	}
	if err != nil {
		return nil, cmp.Or(reply.StatusFault(), reply.Unreadable("SOAP", err))
	}
	if said, is := envelope.Fault(); is {
		return nil, said.explained(request.Faults).from(reply)
	}
	if err := reply.StatusFault(); err != nil {
		return nil, err
	}
	return &Reply{envelope.Header, envelope.Body, reply}, nil
}

func (r Request) marshal(credentials *backend.Credentials, meter xmltree.Meter) (message []byte, err error) {
	if credentials != nil && (credentials.Scheme == backend.WSSEText || credentials.Scheme == backend.WSSEDigest) {
		b := xmltree.NewBuilder(meter)
		addUsernameToken(b, r.Version, credentials)
		b.Append(r.Header)
		if r.Header, err = b.Fragment(); err != nil {
			return nil, err
		}
	}
	return Marshal(r.Version, r.Header, r.Body, meter)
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

// from passes on the backend's words, less its stack trace and its own address.
func (said Fault) from(reply *backend.Reply) error {
	f := reply.Fault("%s", webAddress.ReplaceAllStringFunc(said.Summary(), func(address string) string {
		if strings.Contains(address, "//"+reply.URL.Hostname()) {
			return "[backend]"
		}
		return address
	}))
	f.Code, f.Transient = cmp.Or(said.Code, f.Code), !said.blamesSender() && !said.declared
	f.Cause = fmt.Errorf("%w: %s", f.Cause, said.Text)
	return f
}
