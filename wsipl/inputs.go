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
	noteInput    = "input"
	noteBinary   = "binary input"
	noteDocument = "document input"
)

var (
	inputNotes    = xmltree.Notes{}.OfElement(noteInput)
	binaryNotes   = inputNotes.OfElement(noteBinary)
	documentNotes = inputNotes.OfElement(noteDocument)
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

// set gives the variable an element for each of its values. Those are named after the input, so
// that copy-of can put them in a body.
func (v *inputVariable) set(f *frame, all inputs.List) error {
	field := v.field
	given := all.Named(field.Name)
	notes := inputNotes
	switch field.Type {
	case service.Binary:
		notes = binaryNotes
	case service.Document:
		notes = documentNotes
	default:
	}
	b := xmltree.NewBuilder(f.run.budget)
	for _, in := range given {
		b.Start(xmltree.Name{Local: field.Name})
		b.Note(notes)
		b.Note(jsonxml.NotesFor(types.IsLiteral(field.Type), field.Repeated))
		in.Fill(b)
		b.End()
	}
	elements, err := b.Fragment()
	if err != nil {
		return err
	}
	nodesOf := xpath.Nodes
	if field.Type == service.Boolean && len(given) == 1 && given[0].Value == "false" {
		nodesOf = xpath.FalseNodes
	}
	f.variables[v.slot], err = nodesOf(elements, f.run.budget)
	return err
}
