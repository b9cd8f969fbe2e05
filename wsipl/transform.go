package wsipl

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt"
)

// transformation replaces the contents with what a stylesheet makes of them.
type transformation struct {
	stylesheet *xslt.Stylesheet
	params     []stylesheetParam
}

type stylesheetParam struct {
	name  xmltree.Name
	value valueSource
}

func (c *compiler) transform(n *xmltree.Node) instruction {
	t := new(transformation)
	if href := c.required(n, "href"); href.Given() {
		t.stylesheet = c.stylesheets.Read(n, xmltree.TrimSpace(href.Text))
		c.noteCall("xslt:" + href.Text)
	}
	for _, child := range c.children(n, "param") {
		c.checkAttributes(child, []string{"name", "select", "value"})
		written := c.required(child, "name")
		name, _ := resolve(written.Text, c.namespaces.At(child))
		name.Prefix = ""
		if written.Given() && t.stylesheet != nil && !slices.Contains(t.stylesheet.Params(), name) {
			c.ValueErrorf(written, 0, "%v", t.stylesheet.NoParam(written.Text))
		}
		t.params = append(t.params, stylesheetParam{name: name, value: c.valueSource(child)})
	}
	return t
}

func (t *transformation) run(f *frame) error {
	in := xslt.Input{Children: f.contents, WasGiven: f.WasGiven}
	if len(t.params) > 0 {
		in.Params = map[xmltree.Name]xpath.Value{}
	}
	for _, p := range t.params {
		value, err := p.value.eval(f)
		if err != nil {
			return err
		}
		in.Params[p.name] = value
	}
	result, err := t.stylesheet.Transform(f.ctx, in)
	if err != nil {
		return err
	}
	contents, err := result.Contents(f.Limits())
	if err != nil {
		return err
	}
	f.setContents(contents)
	return nil
}
