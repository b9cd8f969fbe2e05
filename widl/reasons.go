package widl

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// These keep a REASONREF that selects a whole page out of the fault.
const (
	maxReasons      = 50
	maxReasonLength = 500
)

// fault says why the condition stopped the binding, in the page's words if it can. The
// preamble starts its message.
func (c *condition) fault(p *page.Page, preamble string) *service.Fault {
	reasons := c.reasons(p)
	var words []string
	if c.reasonText != "" {
		words = append(words, c.reasonText)
	}
	if len(reasons) > 0 {
		words = append(words, strings.Join(reasons, "; "))
	}
	verb := "meets"
	if c.kind == onSuccess {
		verb = "does not meet"
	}
	message := cmp.Or(strings.Join(words, ": "), fmt.Sprintf("the page %s the %s condition on %s", verb, c.kind, c.query))

	f := fault.New(cmp.Or(c.status, http.StatusBadGateway), "%s%s", preamble, message)
	// A client that shows the reasons must find them in the same place if there is only one.
	if len(reasons) > 0 && (c.reason.Lists() > 0 || c.status != 0) {
		f.Detail = reasonElements(reasons)
	}
	return f
}

// reasons returns the texts that REASONREF selects.
func (c *condition) reasons(p *page.Page) (reasons []string) {
	if c.reason == nil {
		return nil
	}
	_ = p.Find(c.reason, page.Match{}, func(m page.Match) bool { // the fault can do without them
		if m.IsFound() && p.Text(m) != "" {
			reasons = append(reasons, fmt.Sprintf("%.*s", maxReasonLength, p.Text(m)))
		}
		return len(reasons) < maxReasons
	})
	return reasons
}

func reasonElements(reasons []string) service.Contents {
	b := xmltree.NewBuilder(xmltree.Unmetered)
	for _, reason := range reasons {
		b.Start(xmltree.Name{Local: "reason"})
		b.Note(jsonxml.NotesFor(false, true)) // a list of strings in JSON, however short
		b.Text(reason)
		b.End()
	}
	elements, _ := b.Fragment() // nothing is metered
	return service.Contents(elements)
}
