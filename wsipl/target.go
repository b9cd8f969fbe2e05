package wsipl

import (
	"net/url"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/xml/xmltree"
)

// target is the url of a call. An origin that is written out is added to those that the
// script may reach. One that is computed has to be allowed by whoever runs the script.
type target struct {
	template valueTemplate
	address  *backend.Address // nil if the url is one whole expression
	site     string           // where the call is written
}

func (c *compiler) target(n *xmltree.Node) target {
	written := c.required(n, "url")
	t := target{template: c.valueTemplate(written), site: c.Place(n).String()}
	isOneExpression := len(t.template.expressions) == 1 && strings.Join(t.template.texts, "") == ""
	if !written.Given() || isOneExpression {
		return t
	}
	var err error
	t.address, err = backend.NewAddress(t.template.texts)
	switch {
	case err != nil && strings.HasPrefix(written.Text, "{"):
		c.ValueErrorf(written, 0, "a part of a url is percent-encoded; to compute all of it, write one {concat(...)}")
	case err != nil:
		c.ValueErrorf(written, 0, "url: %v", err)
	case t.address.Origin != nil:
		c.script.origins = append(c.script.origins, t.address.Origin)
	}
	return t
}

// eval percent-encodes the value of each expression, unless one expression is the
// whole url.
func (t *target) eval(f *frame) (*url.URL, error) {
	values, err := t.template.values(f)
	if err != nil {
		return nil, err
	}
	if t.address != nil {
		return t.address.Fill(values)
	}
	u, err := url.Parse(xmltree.TrimSpace(values[0]))
	if err != nil {
		return nil, fault.Backend("the computed url is not a URL, so it cannot be under allow")
	}
	return u, nil
}
