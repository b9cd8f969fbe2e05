package wsipl

import (
	"context"
	"errors"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
)

// readReply turns a reply into contents. It goes by the Content-Type alone, and never guesses.
func readReply(ctx context.Context, answer *backend.Reply) (contents xmltree.Fragment, err error) {
	budget := request.From(ctx).Budget
	mediaType, charset := answer.MediaType()
	switch {
	case len(answer.Body) == 0:
		return contents, answer.Unreadable("usable", errors.New("it is empty"))
	case mediatype.IsXML(mediaType):
		document, err := xmltree.Skim(answer.Body, charset, budget.ReplyXML(), nil)
		if err != nil {
			return contents, answer.Unreadable("XML", err)
		}
		return document.Fragment(), nil
	case mediaType == "text/html":
		page, err := htmltree.Parse(ctx, answer.Body, charset)
		if err != nil {
			return contents, answer.Unreadable("HTML", err)
		}
		return page.Fragment(budget)
	case mediaType == "":
		return contents, answer.Unreadable("XML, JSON, HTML or text", errors.New("it has no Content-Type"))
	case !mediatype.IsJSON(mediaType) && !strings.HasPrefix(mediaType, "text/"):
		return readFile(answer, budget)
	}
	text, err := charsets.Decode(answer.Body, charset)
	if err != nil {
		return contents, answer.Unreadable("text", err)
	}
	if mediatype.IsJSON(mediaType) {
		if contents, err = jsonxml.Parse(text, budget.XML()); err != nil {
			return contents, answer.Unreadable("JSON", err)
		}
		return contents, nil
	}
	if xmltree.IllegalAt(text) >= 0 {
		cause := errors.New("it holds a control character, or is neither UTF-8 nor in a charset that it names")
		return contents, answer.Unreadable("text", cause)
	}
	b := xmltree.NewBuilder(budget)
	b.Text(text)
	return b.Fragment()
}

// readFile returns a reply's body as one binary element.
func readFile(answer *backend.Reply, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	answer.AddAsFile(b, types.BinaryElement)
	return b.Fragment()
}
