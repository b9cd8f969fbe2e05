package wsipl

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/weft/weft/internal/backend/fanout"
	"github.com/weft/weft/internal/xml/xmltree"
)

// call is the instruction that asks a backend or another service. What differs between
// the styles of call is in its sender.
type call struct {
	sender
	timeout    time.Duration
	inTemplate bool // the reply is added to the output, and does not replace the contents
}

// sender is one style of call.
type sender interface {
	// send evaluates the request in f, and makes it under ctx.
	send(ctx context.Context, f *frame) (reply, error)
}

// reply is what a call of any style brings back.
type reply struct {
	contents   xmltree.Fragment
	header     xmltree.Fragment // SOAP header blocks
	httpHeader http.Header
	status     int // zero if no reply came
	degraded   []string
}

// callAttributes are those of all styles together.
var callAttributes = []string{"url", "urn", "operation", "style", "method", "body", "service", "timeout", "soap", "action", "oneway", "accept", "reply", "json"}

// styles lists the attributes and children that each style of call has a use for, beside
// timeout. DOC takes urn and operation only because the paper that defines WSIPL has them.
var styles = map[string]struct{ attributes, children []string }{
	"RPC": {
		attributes: []string{"url", "style", "urn", "operation", "soap", "action", "oneway"},
		children:   []string{"param", "header", "soap-header"},
	},
	"DOC": {
		attributes: []string{"url", "style", "urn", "operation", "soap", "action", "oneway"},
		children:   []string{"body", "header", "soap-header"},
	},
	"HTTP": {
		attributes: []string{"url", "style", "method", "body", "accept", "reply", "json"},
		children:   []string{"param", "header", "body", "field"},
	},
	"service": {
		attributes: []string{"service"},
		children:   []string{"param", "body", "soap-header"},
	},
}

// callParts is the children of a call.
type callParts struct {
	params     []param
	headers    []header
	soapHeader block
	body       body
	fields     []*xmltree.Node
}

// call compiles what all styles share, and leaves the rest to the style's sender.
func (c *compiler) call(n *xmltree.Node) instruction {
	style := c.callStyle(n)
	parts := c.callParts(n, style)
	c.describeCall(n, style)
	c.checkFileParams(n, parts.params)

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

// callStyle returns a key of styles, and reports the attributes that belong to other styles.
func (c *compiler) callStyle(n *xmltree.Node) string {
	style := "service"
	if !optional(n, "service").Given() {
		style = c.Choice(optional(n, "style"), "RPC", "DOC", "HTTP")
	}
	for _, name := range callAttributes {
		applies := name == "timeout" || slices.Contains(styles[style].attributes, name)
		if v := optional(n, name); v.Given() && !applies {
			c.ValueErrorf(v, 0, "%s has no meaning in a call of style %s", name, style)
		}
	}
	return style
}

// callParts sorts out the children of a call. Several body or soap-header children
// are joined into one template.
func (c *compiler) callParts(n *xmltree.Node, style string) (parts callParts) {
	for _, child := range c.children(n, styles[style].children...) {
		switch child.Data {
		case "param":
			parts.params = append(parts.params, c.param(child, style == "RPC"))
		case "header":
			parts.headers = append(parts.headers, c.header(child))
		case "soap-header":
			parts.soapHeader = append(parts.soapHeader, c.template(child)...)
		case "body":
			parts.body.given = true
			parts.body.template = append(parts.body.template, c.template(child)...)
		case "field":
			parts.fields = append(parts.fields, child)
		}
	}
	return parts
}

// run applies the call's timeout, and keeps the reply for reply-status() and reply-header().
func (c *call) run(f *frame) error {
	ctx, cancel := fanout.Within(f.ctx, c.timeout, "the call")
	defer cancel()
	answer, err := c.send(ctx, f)
	f.lastReply = answer
	if err != nil {
		return err
	}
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
