package wsipl

import (
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/service"
)

// unfinished is a script that implements an operation. Files are compiled apart from each other, so
// Parse cannot know that operation's inputs and faults. Bind compiles the script again, with those.
type unfinished struct {
	operation string
	// file has had no problem noted.
	file  *source.File
	files linked
}

// imported is a service that may be an operation of a WSDL.
type imported interface{ Operation() *wsdl.Origin }

func (u *unfinished) finish(env service.Environment) (*Script, error) {
	place := u.file.Place(u.file.Root)
	named, err := findService(env, u.operation, place)
	if err != nil {
		return nil, err
	}
	s, is := named.(imported)
	if !is || s.Operation() == nil {
		return nil, place.Errorf("a script can implement only an operation of a WSDL, which %s is not", u.operation)
	}
	file := *u.file // for problems of its own
	return compile(&file, u.files, s.Operation())
}

func (c *compiler) awaitsOperation() bool { return c.implements.Given() && c.operation == nil }

// takeSignature adds the operation's to the inputs that the script declares, which are for params to give.
func (c *compiler) takeSignature() {
	if c.implements.Given() && c.implements.Text == "" {
		c.ValueErrorf(c.implements, 0, "implements must name an operation, such as orders.getOrder")
	}
	if c.operation == nil {
		return
	}
	own := c.script.signature.Inputs
	c.script.signature = c.operation.Implemented(c.script.signature)
	all := c.script.signature.Inputs
	for _, input := range own {
		if jsonxml.FieldNamed(all[:len(all)-len(own)], input.Name) != nil {
			c.ValueErrorf(c.implements, 0, "%s has the input %s already, so the script must not declare it", c.implements.Text, input.Name)
		}
	}
}

// declaredFault returns nil for an absent attribute, and until the operation is known.
func (c *compiler) declaredFault(name source.Value) *wsdl.Fault {
	if !name.Given() || c.awaitsOperation() {
		return nil
	}
	if c.operation == nil {
		c.ValueErrorf(name, 0, "fault is for a script that implements an operation; any other gives a code")
		return nil
	}
	declared, err := c.operation.Fault(name.Text)
	if err != nil {
		c.ValueErrorf(name, 0, "%v", err)
	}
	return declared
}
