package wsipl

import (
	"net/http"

	"github.com/weft/weft/internal/xml/schema/validate"
	"github.com/weft/weft/internal/xml/xmltree"
)

// validation throws unless the contents fit a schema. It leaves them as they are.
type validation struct{ schema validate.Schema }

func (c *compiler) validate(n *xmltree.Node) instruction {
	c.expectEmpty(n)
	v := new(validation)
	if path := c.required(n, "schema"); path.Given() {
		v.schema.Set = c.schemas.Read(n, xmltree.TrimSpace(path.Text))
	}
	if !c.inCompensation {
		c.script.signature.Statuses = append(c.script.signature.Statuses, http.StatusBadRequest)
	}
	return v
}

func (v *validation) run(f *frame) error {
	return v.schema.Enforce(f.ctx, f.contents, http.StatusBadRequest, "the XML")
}
