package soap

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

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
	reported := reply.Fault("%s", webAddress.ReplaceAllStringFunc(f.summary(), hideBackend))
	reported.Code = cmp.Or(f.Code, reported.Code)
	reported.Transient = !f.blamesSender() && f.declared == nil
	reported.Cause = fmt.Errorf("%w: %s", reported.Cause, f.Text)
	return reply.Refusal(reported, backend.Refusal{IsSOAP: true, Names: f.names()})
}

// PartsOfFault returns the header blocks of a reply that is a SOAP fault, and what is inside its detail.
func PartsOfFault(reply *backend.Reply, budget *limits.Budget) (header, detail xmltree.Fragment, err error) {
	opened, err := openFault(reply, budget)
	if err != nil {
		return header, detail, err
	}
	said, _ := opened.fault()
	return xmltree.ElementsInside(opened.Header), said.Detail(), nil
}

// FaultIn returns what a reply that is a SOAP fault says.
func FaultIn(reply *backend.Reply, budget *limits.Budget) (Fault, error) {
	opened, err := openFault(reply, budget)
	if err != nil {
		return Fault{}, err
	}
	said, _ := opened.fault()
	return said, nil
}

func openFault(reply *backend.Reply, budget *limits.Budget) (*Envelope, error) {
	document, err := Request{}.parseReply(reply, budget)
	if err != nil {
		return nil, err
	}
	return document.Open(budget.XML())
}
