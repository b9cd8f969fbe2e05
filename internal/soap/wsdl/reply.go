package wsdl

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
)

const namespaceRPC = "http://www.w3.org/2003/05/soap-rpc"

// replyBody returns what the schema describes of a reply: all that is in its Body or, in the RPC style, in its wrapper.
func (op *operation) replyBody(reply *soap.Reply, meter xmltree.Meter) (xmltree.Fragment, error) {
	if first := firstIn(reply); first != nil && op.output.rpc {
		return op.rpcResults(first, meter)
	}
	return xmltree.ElementsInside(reply.Body), nil
}

// firstIn returns nil if the reply has no Body, or nothing in it.
func firstIn(reply *soap.Reply) *xmltree.Node {
	if reply.Body == nil {
		return nil
	}
	return xmltree.FirstElement(reply.Body)
}

// rpcResults gives the return value the name that the WSDL has for it. SOAP says
// that its name does not matter, and servers differ.
func (op *operation) rpcResults(wrapper *xmltree.Node, meter xmltree.Meter) (xmltree.Fragment, error) {
	b := xmltree.NewBuilder(meter)
	outputs := op.signature.Outputs
	isFirst := true
	for n := range xmltree.Elements(wrapper) {
		if n.NamespaceURI == namespaceRPC {
			continue // SOAP 1.2's rpc:result only names the return value
		}
		mayBeReturnValue := isFirst && len(outputs) > 0 && jsonxml.FieldNamed(outputs, n.Data) == nil
		if mayBeReturnValue && xmltree.Child(wrapper, outputs[0].Name) == nil {
			b.Start(xmltree.Name{Local: outputs[0].Name})
			inputs.Input{Element: n, Content: xmltree.Inside(n)}.Fill(b)
			b.End()
		} else {
			b.Share(n)
		}
		isFirst = false
	}
	return b.Fragment()
}

// contents returns the children of the reply's wrapper, and then its attachments. The body is that of replyBody.
func (op *operation) contents(reply *soap.Reply, body xmltree.Fragment, meter xmltree.Meter) (xmltree.Fragment, error) {
	first := firstIn(reply)
	expected := op.output.wrapper.Name.Local // empty if the parts stand directly in the Body
	outputs := op.signature.Outputs
	b := xmltree.NewBuilder(meter)
	switch {
	case first == nil && len(outputs) > len(op.output.attachments):
		return xmltree.Fragment{}, reply.HTTP.Fault("the backend's reply has nothing in its Body")
	case first == nil:
	case op.output.rpc, expected == "" && (len(outputs) == 0 || jsonxml.FieldNamed(outputs, first.Data) != nil):
		b.Append(body)
	case first.Data == expected:
		op.unwrap(b, first)
	default:
		const message = "the backend answered with %.80s, which is not the reply that its WSDL describes"
		return xmltree.Fragment{}, reply.HTTP.Fault(message, first.Data)
	}
	op.addAttachments(b, reply.Attachments, body)
	return b.Fragment()
}

// unwrap adds what is in a wrapper. Its attributes become children, as they are in the signature.
func (op *operation) unwrap(b *xmltree.Builder, wrapper *xmltree.Node) {
	t := op.output.wrapper.Type
	if subtype := new(types.Runtime).Subtype(wrapper, op.signature.Subtypes); subtype != nil {
		types.NoteSubtype(b, subtype)
		t = op.set.Type(subtype.Namespace, subtype.Name)
	}
	for _, a := range t.Attributes {
		value, has := xmltree.Attribute(wrapper, a.Name.Namespace, a.Name.Local)
		if !has {
			value = a.Default.Value()
		}
		if (has || value != "") && xmltree.Child(wrapper, a.Name.Local) == nil {
			b.Leaf(a.Name.Local, value)
		}
	}
	b.Append(xmltree.ElementsInside(wrapper))
}

// addAttachments adds those that the binding declares, unless the body has referred to them and so has them.
func (op *operation) addAttachments(b *xmltree.Builder, received []soap.Attachment, body xmltree.Fragment) {
	if len(received) == 0 {
		return
	}
	isInBody := map[string]bool{}
	for n := range body.Top() {
		isInBody[n.Data] = true
	}
	for part, file := range op.output.attached(received, func(part string) bool { return isInBody[part] }) {
		b.Start(xmltree.Name{Local: part})
		file.Label(b)
		b.Text(file.Base64)
		b.End()
	}
}

// attached yields the file for each of the message's MIME parts that has one, and is not given in another way.
func (m *message) attached(received []soap.Attachment, isGiven func(part string) bool) iter.Seq2[string, types.File] {
	isNameless := func(a soap.Attachment) bool { return m.attachment(a.PartName()) == nil }
	return func(yield func(string, types.File) bool) {
		left := slices.Clone(received)
		for _, part := range m.attachments {
			i := slices.IndexFunc(left, func(a soap.Attachment) bool { return a.PartName() == part.name })
			if i < 0 {
				i = slices.IndexFunc(left, isNameless) // older toolkits go by the order alone
			}
			if i < 0 || isGiven(part.name) {
				continue
			}
			file := left[i].File
			file.Name = file.BaseName()
			left = slices.Delete(left, i, i+1)
			if !yield(part.name, file) {
				return
			}
		}
	}
}
