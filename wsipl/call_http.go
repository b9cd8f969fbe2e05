package wsipl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/charsets"
	"github.com/weft/weft/internal/xml/htmltree"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/mediatype"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// httpCall is a call of style HTTP: a plain request, whose reply is read as XML.
type httpCall struct {
	callParts
	target target
	method string
	format string          // of the body: "xml", "json", or "" for params alone
	shape  []service.Field // of a JSON body
}

// httpCall also marks the script as unsafe to repeat, unless the method is GET.
func (c *compiler) httpCall(n *xmltree.Node, parts callParts) *httpCall {
	h := &httpCall{callParts: parts, target: c.target(n), shape: c.fields(parts.fields)}
	h.method = c.Choice(optional(n, "method"),
		http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead)
	if format := optional(n, "body"); format.Given() {
		h.format = c.Choice(format, "xml", "json")
	}
	switch {
	case h.format != "" && (h.method == http.MethodGet || h.method == http.MethodHead):
		c.Errorf(n, `a %s has no body; add method="POST"`, h.method)
	case h.format == "" && parts.body.given:
		c.Errorf(n, `a call with a body child needs body="xml" or body="json"`)
	case h.format != "json" && len(parts.fields) > 0:
		c.Errorf(parts.fields[0], `field shapes a JSON body, and needs body="json"`)
	}
	if h.method != http.MethodGet {
		c.script.signature.Safe = false
	}
	return h
}

// send fails on an error status. An empty reply gives empty contents.
func (h *httpCall) send(ctx context.Context, f *frame) (reply, error) {
	req, err := h.request(f)
	if err != nil {
		return reply{}, err
	}
	answer, err := f.run.client.Do(ctx, req)
	if err != nil {
		return reply{}, err
	}
	if err := answer.StatusFault(); err != nil {
		return reply{}, err
	}
	r := reply{httpHeader: answer.Header, degraded: answer.Degraded()}
	mediaType, charset := answer.MediaType()
	// A GET that answers 200 with nothing has more likely broken than succeeded.
	needsBody := h.method == http.MethodGet && answer.Status == http.StatusOK && mediaType != "text/plain"
	if len(answer.Body) > 0 || needsBody {
		r.contents, err = readReply(ctx, answer, mediaType, charset)
	}
	return r, err
}

// request puts the params in the URL, unless the method takes a body and the call has no other.
func (h *httpCall) request(f *frame) (r backend.Request, err error) {
	r = backend.Request{Method: h.method, Operation: h.target.site}
	if r.URL, err = h.target.eval(f); err != nil {
		return r, err
	}
	if r.Header, err = evalHeaders(f, h.headers); err != nil {
		return r, err
	}
	params, err := evalParams(f, h.params)
	if err != nil {
		return r, err
	}

	query := encodeForm(params)
	var contentType string
	switch {
	case h.format != "":
		if r.Body, contentType, err = h.marshal(f); err != nil {
			return r, err
		}
	case h.method == http.MethodPost || h.method == http.MethodPut || h.method == http.MethodPatch:
		r.Body = []byte(query)
		contentType = "application/x-www-form-urlencoded"
		query = ""
	}
	r.URL = backend.AddQuery(r.URL, query)
	if contentType != "" {
		// A header child of the call overrides the format's own type.
		r.Header.Set("Content-Type", cmp.Or(r.Header.Get("Content-Type"), contentType))
	}
	return r, nil
}

// encodeForm keeps the order of the params, which url.Values would not.
func encodeForm(params inputs.List) string {
	pairs := make([]string, len(params))
	for i, in := range params {
		if in.IsDocument {
			in.Value = in.Content.String()
		}
		pairs[i] = url.QueryEscape(in.Name) + "=" + url.QueryEscape(in.Value)
	}
	return strings.Join(pairs, "&")
}

// marshal writes the body in the call's format.
func (h *httpCall) marshal(f *frame) (data []byte, contentType string, err error) {
	contents, err := h.body.eval(f)
	if err != nil {
		return nil, "", err
	}
	if h.format == "json" {
		data, err = jsonxml.Marshal(contents, h.shape, f.run.budget)
		return data, "application/json", err
	}
	root, isDocument := contents.SoleElement()
	if !isDocument {
		return nil, "", errors.New(`body="xml" needs contents that are exactly one element`)
	}
	data, err = xmltree.Append([]byte(xmltree.Declaration), root, f.run.budget)
	return data, "application/xml; charset=utf-8", err
}

// readReply turns a reply into contents. It goes by the Content-Type alone, and never guesses.
func readReply(ctx context.Context, answer *backend.Reply, mediaType, charset string) (contents xmltree.Fragment, err error) {
	budget := request.From(ctx).Budget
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
	case !mediatype.IsJSON(mediaType) && !strings.HasPrefix(mediaType, "text/"):
		return contents, answer.Unreadable("XML, JSON, HTML or text", fmt.Errorf("its Content-Type is %.60q", mediaType))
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
