package wsipl

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// httpCall is a call of style HTTP: a plain request, whose reply is read as XML.
type httpCall struct {
	callParts
	target target
	method string
	format string          // of the body: "xml", "json", "multipart", or "" for a form or a query
	shape  []service.Field // of a JSON body
	style  jsonxml.Style
	// accepted are the statuses that are replies, and not errors.
	accepted []int
	// wantsFile means that the reply is binary, whatever its type.
	wantsFile bool
}

// httpCall also marks the script as unsafe to repeat, unless the method is GET.
func (c *compiler) httpCall(n *xmltree.Node, parts callParts) *httpCall {
	h := &httpCall{callParts: parts, target: c.target(n), shape: c.fields(parts.fields)}
	h.method = c.Choice(optional(n, "method"),
		http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead)
	if format := optional(n, "body"); format.Given() {
		h.format = c.Choice(format, "xml", "json", "multipart")
	}
	h.style.Keep = c.keepsJSON(n)
	h.accepted = c.statuses(optional(n, "accept"))
	if kind := optional(n, "reply"); kind.Given() {
		h.wantsFile = c.Choice(kind, "binary") == "binary"
	}
	c.bodyFields = append(c.bodyFields, h.shape...)
	switch {
	case h.format != "" && (h.method == http.MethodGet || h.method == http.MethodHead):
		c.Errorf(n, `a %s has no body; add method="POST"`, h.method)
	case (h.format == "" || h.format == "multipart") && parts.body.given:
		c.Errorf(n, `a call with a body child needs body="xml" or body="json"`)
	case h.format != "json" && len(parts.fields) > 0:
		c.Errorf(parts.fields[0], `field shapes a JSON body, and needs body="json"`)
	case h.format != "json" && h.style.Keep:
		c.Errorf(n, `json shapes a JSON body, and needs body="json"`)
	}
	if h.method != http.MethodGet {
		c.script.signature.Safe = false
	}
	return h
}

// statuses reads a list such as "404 409".
func (c *compiler) statuses(v source.Value) (all []int) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(v.Text, ",", " ")) {
		status, _ := strconv.Atoi(word) // zero if it is no number
		if status < http.StatusOK || status > 599 {
			c.ValueErrorf(v, strings.Index(v.Text, word), "accept takes statuses such as 404, not %.40s", word)
		}
		all = append(all, status)
	}
	return all
}

// send fails on an error status that is not accepted. An empty reply gives empty contents.
func (h *httpCall) send(ctx context.Context, f *frame) (reply, error) {
	req, err := h.request(f)
	if err != nil {
		return reply{}, err
	}
	answer, err := f.run.client.Do(ctx, req)
	if err != nil {
		return reply{}, err
	}
	if !slices.Contains(h.accepted, answer.Status) {
		if err := answer.StatusFault(); err != nil {
			return reply{}, err
		}
	}
	r := reply{status: answer.Status, httpHeader: answer.Header, degraded: answer.Degraded()}
	mediaType, _ := answer.MediaType()
	// A GET that answers 200 with nothing has more likely broken than succeeded.
	needsBody := h.method == http.MethodGet && answer.Status == http.StatusOK && mediaType != "text/plain"
	switch {
	case h.wantsFile && answer.Status < http.StatusMultipleChoices && answer.Status != http.StatusNoContent:
		r.contents, err = readFile(answer, f.run.budget)
	case len(answer.Body) > 0 || needsBody:
		r.contents, err = readReply(ctx, answer)
	}
	return r, err
}

// request puts the params in the URL, unless the method takes a body and the call has no other.
func (h *httpCall) request(f *frame) (r backend.Request, err error) {
	r = backend.Request{Method: h.method, Operation: h.target.site, Accepted: h.accepted}
	if r.URL, err = h.target.eval(f); err != nil {
		return r, err
	}
	if r.Header, err = evalHeaders(f, h.headers); err != nil {
		return r, err
	}
	if h.format == "multipart" {
		err = h.addForm(f, &r)
		return r, err
	}
	params, err := evalParams(f, h.params, inputs.Input.IsNull)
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
		data, err = h.style.Marshal(contents, h.shape, f.run.budget)
		return data, "application/json", err
	}
	root, isDocument := contents.SoleElement()
	if !isDocument {
		return nil, "", errors.New(`body="xml" needs contents that are exactly one element`)
	}
	data, err = xmltree.Append([]byte(xmltree.Declaration), root, f.run.budget)
	return data, "application/xml; charset=utf-8", err
}
