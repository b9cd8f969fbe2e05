package wsipl

import (
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/service"
)

// inputVariable is a declared input, as the variable of its name.
type inputVariable struct {
	field service.Field
	slot  int
	// isRead means that some expression mentions it. The others cost a run nothing.
	isRead bool
}

// These notes tell a call that a param's element is an input's, and what sort.
const (
	noteInput  = "input"
	noteBinary = "binary input"
)

var (
	inputNotes  = xmltree.Notes{}.OfElement(noteInput)
	binaryNotes = inputNotes.OfElement(noteBinary)
)

// declareInputs gives a slot to each input whose name no global has.
func (c *compiler) declareInputs() {
	for _, field := range c.script.signature.Inputs {
		if _, isGlobal := c.globals[field.Name]; isGlobal {
			continue
		}
		v := &inputVariable{field: field, slot: c.script.slots}
		c.script.slots++
		c.inputs[field.Name] = v
		c.script.inputs = append(c.script.inputs, v)
	}
}

// value has an element for each value given, named after the input, so that copy-of can put it in a body.
func (v *inputVariable) value(all inputs.List, meter xmltree.Meter) (xpath.Value, error) {
	field := v.field
	given := all.Named(field.Name)
	// As a node, a false one would pass every test.
	if field.Type == service.Boolean && !field.Repeated && !field.Nillable && len(given) > 0 {
		return xpath.Flag(given[0].Value == "true"), nil
	}
	notes := inputNotes
	if field.Type == service.Binary {
		notes = binaryNotes
	}
	b := xmltree.NewBuilder(meter)
	for _, in := range given {
		b.Start(xmltree.Name{Local: field.Name})
		b.Note(notes)
		b.Note(jsonxml.NotesFor(types.IsLiteral(field.Type), field.Repeated))
		in.Fill(b)
		b.End()
	}
	elements, err := b.Fragment()
	if err != nil {
		return nil, err
	}
	return xpath.Nodes(elements, meter)
}
