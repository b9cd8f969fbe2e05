package wsipl

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/service"
)

// head is what a response element adds to the reply's contents.
type head struct {
	status     *valueTemplate // nil for the usual one
	headers    []header
	soapHeader block
	// fromHandler has, by the slot that the head reads, the one in which the handler keeps that variable.
	fromHandler map[int]int
}

// compileResponse reads which task gives the reply, and the reply's shape.
func (c *compiler) compileResponse(responses []*xmltree.Node) {
	if len(responses) == 0 {
		c.Errorf(c.Root, "the script needs a response that names a task")
	}
	for i, n := range responses {
		if i > 0 {
			c.Errorf(n, "a script has only one response")
		}
		name := c.required(n, "name")
		c.script.response = c.findTask(name, name.Text)
		parts := map[string][]*xmltree.Node{}
		for _, child := range c.children(n, "output", "header", "soap-header") {
			parts[child.Data] = append(parts[child.Data], child)
		}
		c.compileShape(n, parts["output"])
		if c.script.response != nil {
			c.compileHead(n, parts["header"], parts["soap-header"])
		}
	}
}

func (c *compiler) compileShape(n *xmltree.Node, outputs []*xmltree.Node) {
	signature := &c.script.signature
	like := optional(n, "like")
	if !c.implements.Given() {
		signature.Outputs = c.fields(outputs)
	} else if len(outputs) > 0 || like.Given() {
		c.Errorf(n, "the script has the outputs of %s, so it needs neither output nor like", c.implements.Text)
	}
	signature.KeepsJSON = c.keepsJSON(n)
	if root := optional(n, "root"); root.Text != "" {
		signature.Root = c.name(root)
	} else {
		signature.Bare = root.Given() // root="" asks for no wrapper
	}
	if like.Given() && like.Text == "" {
		c.ValueErrorf(like, 0, "like must name a service")
	}
	c.script.like = like.Text
	c.script.likePlace = c.Place(n)
}

func (c *compiler) keepsJSON(n *xmltree.Node) bool {
	v := optional(n, "json")
	return v.Given() && c.Choice(v, "keep") == "keep"
}

// compileHead sees the variables of both the task and its handler, as either may be the one that ends.
func (c *compiler) compileHead(n *xmltree.Node, headers, soapHeaders []*xmltree.Node) {
	t := c.script.response
	h := &c.script.head
	c.startBody()
	maps.Copy(c.scope.slots, t.slots)
	if t.handler != nil {
		h.fromHandler = map[int]int{}
		for name, inHandler := range t.handler.slots {
			if _, taken := c.scope.slots[name]; !taken {
				c.scope.slots[name] = inHandler
			}
			h.fromHandler[c.scope.slots[name]] = inHandler
		}
	}

	if status := optional(n, "status"); status.Given() {
		h.status = new(c.valueTemplate(status))
		c.noteStatus(status, *h.status)
	}
	for _, child := range headers {
		compiled := c.replyHeader(child)
		h.headers = append(h.headers, compiled)
		if !slices.Contains(c.script.signature.ReplyHeaders, compiled.name) {
			c.script.signature.ReplyHeaders = append(c.script.signature.ReplyHeaders, compiled.name)
		}
	}
	for _, child := range soapHeaders {
		h.soapHeader = append(h.soapHeader, c.template(child)...)
	}
	if len(c.inclusions) > 0 || len(c.calls) > 0 {
		c.Errorf(n, "a response cannot include or call; do that in its task, and set a variable")
	}
	if t.handler != nil {
		t.handler.readsDetail = t.handler.readsDetail || slices.Contains(c.scope.read, t.handler.detailSlot)
	}
}

// noteStatus checks a status, as far as it is known before a run, and lists it in the signature.
func (c *compiler) noteStatus(written source.Value, status valueTemplate) {
	if !status.isConstant() {
		c.script.signature.ComputesStatus = true
		return
	}
	code, err := parseStatus(written.Text)
	if err != nil {
		c.ValueErrorf(written, 0, "%v", err)
	}
	c.script.signature.Statuses = append(c.script.signature.Statuses, code)
}

func parseStatus(text string) (int, error) {
	status, _ := strconv.Atoi(xmltree.TrimSpace(text)) // zero if it is no number
	if status < http.StatusOK || status >= http.StatusBadRequest {
		return 0, fmt.Errorf("a reply's status must be from 200 to 399, not %.20q; throw-exception gives the others", text)
	}
	return status, nil
}

// replyHeader compiles one that goes to the client, with a reply or a fault.
func (c *compiler) replyHeader(n *xmltree.Node) header {
	name := c.required(n, "name")
	h := header{name: http.CanonicalHeaderKey(name.Text), value: c.valueSource(n)}
	isFraming := backend.IsConnectionHeader(h.name) || h.name == "Content-Encoding"
	if name.Given() && (isFraming || !httpguts.ValidHeaderFieldName(h.name)) {
		c.ValueErrorf(name, 0, "%q is not a header that a reply can set", name.Text)
	}
	return h
}

// eval gives a message with no contents. The frame is that of the task or the handler, at its end.
func (h *head) eval(f *frame, isHandler bool) (m service.Message, err error) {
	if isHandler {
		for slot, inHandler := range h.fromHandler {
			f.variables[slot] = f.variables[inHandler]
		}
	}
	if h.status != nil {
		text, err := h.status.eval(f)
		if err != nil {
			return m, err
		}
		if m.Status, err = parseStatus(text); err != nil {
			return m, err
		}
	}
	m.HTTPHeader, err = evalReplyHeaders(f, h.headers)
	if err != nil {
		return m, err
	}
	if h.soapHeader == nil {
		return m, nil
	}
	blocks, err := f.build(h.soapHeader)
	m.Header = service.Contents(blocks)
	return m, err
}

// evalReplyHeaders leaves out one that is empty, or that needs a variable from a branch which did
// not run.
func evalReplyHeaders(f *frame, headers []header) (all http.Header, err error) {
	for _, h := range headers {
		value, err := h.value.string(f)
		if err != nil && !errors.Is(err, xpath.ErrUnset) {
			return nil, err
		}
		value = oneLine(value)
		if err != nil || value == "" {
			continue
		}
		if len(value) > longestHeader {
			return nil, fmt.Errorf("the header %s is longer than %d bytes", h.name, longestHeader)
		}
		if all == nil {
			all = http.Header{}
		}
		all.Add(h.name, value)
	}
	return all, nil
}

// longestHeader is beyond what clients and proxies take.
const longestHeader = 64 << 10

// oneLine puts a space in place of each run of line breaks and control characters.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "))
}
