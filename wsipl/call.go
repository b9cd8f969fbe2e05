package wsipl

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/weft/weft/internal/request/limits"
	"github.com/weft/weft/internal/xml/xmltree"
)

type call struct {
	sender
	timeout    time.Duration
	inTemplate bool
}

// sender is one style of call.
type sender interface {
	// send evaluates the request in f, and makes it under ctx.
	send(ctx context.Context, f *frame) (reply, error)
}

type reply struct {
	contents, header xmltree.Fragment
	httpHeader       http.Header
	degraded         []string
}

// styles lists the attributes and children that each style of call has a use for.
// DOC takes urn and operation only because the paper's syntax has them.
var styles = map[string]struct{ attributes, children []string }{
	"RPC":     {[]string{"url", "style", "urn", "operation", "soap", "action"}, []string{"param", "header", "soap-header"}},
	"DOC":     {[]string{"url", "style", "urn", "operation", "soap", "action"}, []string{"body", "header", "soap-header"}},
	"HTTP":    {[]string{"url", "style", "method", "body"}, []string{"param", "header", "body", "field"}},
	"service": {[]string{"service"}, []string{"param", "body", "soap-header"}},
}

// callParts is the children of a call.
type callParts struct {
	params     []param
	headers    []header
	soapHeader block
	body       body
	fields     []*xmltree.Node
}

func (c *compiler) call(n *xmltree.Node) instruction {
	style := "service"
	if !optional(n, "service").Given() {
		style = c.Choice(optional(n, "style"), "RPC", "DOC", "HTTP")
	}
	for _, name := range attributes["call"] {
		if v := optional(n, name); v.Given() && name != "timeout" && !slices.Contains(styles[style].attributes, name) {
			c.ValueErrorf(v, 0, "%s has no meaning in a call of style %s", name, style)
		}
	}
	var parts callParts
	for _, child := range c.children(n, styles[style].children...) {
		switch child.Data {
		case "param":
			parts.params = append(parts.params, c.param(child, style == "RPC"))
		case "header":
			parts.headers = append(parts.headers, c.header(child))
		case "soap-header":
			parts.soapHeader = append(parts.soapHeader, c.template(child)...)
		case "body":
			parts.body = body{true, append(parts.body.template, c.template(child)...)}
		case "field":
			parts.fields = append(parts.fields, child)
		}
	}
	c.describeCall(n, style)
	compiled := &call{timeout: c.Duration(optional(n, "timeout")), inTemplate: c.inTemplate}
	switch style {
	case "service":
		compiled.sender = c.serviceCall(n, parts)
	case "HTTP":
		compiled.sender = c.httpCall(n, parts)
	default:
		compiled.sender = c.soapCall(n, parts, style == "RPC")
	}
	return compiled
}

func (c *call) run(f *frame) error {
	ctx, cancel := limits.Within(f.ctx, c.timeout, "the call")
	defer cancel()
	answer, err := c.send(ctx, f)
	if err != nil {
		return err
	}
	f.lastReply = answer
	f.run.degraded.Add(answer.degraded...)
	if c.inTemplate {
		f.out.Append(answer.contents)
	} else {
		f.setContents(answer.contents)
	}
	return nil
}

// body is what a call sends: its body child, else the task's contents.
type body struct {
	given    bool
	template block
}

func (b body) eval(f *frame) (xmltree.Fragment, error) {
	if !b.given {
		return f.contents, nil
	}
	return f.build(b.template)
}
