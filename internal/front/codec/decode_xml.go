package codec

import (
	"strings"

	"github.com/weft/weft/internal/gateway"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// ErrMisspeltEnvelope is the fault for a body of which IsMisspeltEnvelope holds.
var ErrMisspeltEnvelope = fault.Input("the Envelope is in the namespace of neither SOAP 1.1 nor SOAP 1.2")

// IsMisspeltEnvelope reports whether an element is shaped like a SOAP envelope, but is none.
func IsMisspeltEnvelope(root *xmltree.Node) bool {
	return root.Data == "Envelope" && xmltree.Child(root, "Body") != nil && envelope.VersionOf(root) == ""
}

func (d *decoder) decodeXML() (gateway.Call, error) {
	document, err := soap.Parse(d.ContentType, d.Data, d.state.Budget.XML())
	if err != nil {
		return gateway.Call{}, fault.Or(err, fault.Input("the body is not XML that can be accepted: %v", err))
	}
	// From here on the body says whether the client speaks SOAP, whatever its headers have said.
	announced := d.SOAP
	d.SOAP = envelope.VersionOf(document.Root)
	d.Package = document.Package
	d.Package.Attachments = nil // they are the request's
	if err := d.Verify(document); err != nil {
		return gateway.Call{}, err
	}
	if d.SOAP != "" {
		call, err := d.decodeSOAP(document)
		if err == nil {
			call.Message.Header, err = d.Unsigned(call.Message.Header, d.state.Budget)
		}
		return call, err
	}
	if announced != "" && IsMisspeltEnvelope(document.Root) {
		return gateway.Call{}, ErrMisspeltEnvelope
	}

	op, err := d.operations.Choose(d.Operation)
	if err != nil {
		return gateway.Call{}, err
	}
	if d.takesWhole(op) {
		return d.whole(op, document)
	}
	given, err := inputs.Read(service.Contents(xmltree.Of(document.Root)))
	return gateway.Call{Operation: op, Inputs: given}, err
}

func (d *decoder) decodeSOAP(document *soap.Document) (call gateway.Call, err error) {
	opened, err := document.Open(d.state.Budget.XML())
	if err != nil {
		return call, notSOAP(err)
	}
	wrapper := xmltree.FirstElement(opened.Body)
	wrapperName := ""
	if wrapper != nil {
		wrapperName = wrapper.Data
	}
	// An action commonly ends with the name of its operation.
	actionName := d.Action[strings.LastIndexAny(d.Action, "/#:")+1:]
	op, err := d.operations.Choose(wrapperName, actionName, d.Operation)
	if err != nil {
		return call, err
	}

	isWrapped := wrapper != nil && d.operations.Named(wrapperName) == op
	// A client of the route's own WSDL expects what that describes, even from a chain.
	followsOurWSDL := isWrapped && wrapper.NamespaceURI == d.Namespace
	if d.takesWhole(op) && !followsOurWSDL {
		return d.whole(op, document)
	}

	if isWrapped {
		if opened, err = d.openBuilt(document, opened); err != nil {
			return call, notSOAP(err)
		}
	}
	call.Operation = op
	call.Message.Header = xmltree.ElementsInside(opened.Header)
	// A verbatim service gets inputs here, and they are not what this envelope was around.
	if !op.Signature().Verbatim {
		call.Message.Frame, _ = envelope.Open(document.Root) // it need not be strict, as it is not handed on
		call.Message.Action = d.Action
	}
	if isWrapped {
		call.Inputs, err = inputs.Unwrap(xmltree.FirstElement(opened.Body), op.Signature())
	} else {
		call.Inputs, err = inputs.Read(service.Contents(xmltree.ElementsInside(opened.Body)))
	}
	call.Inputs = append(call.Inputs, attachedInputs(document.Package.Attachments, op.Signature().Inputs)...)
	return call, err
}

// attachedInputs makes inputs of the attachments that are named after one which holds bytes.
func attachedInputs(attachments []soap.Attachment, declared []service.Field) (given inputs.List) {
	for _, a := range attachments {
		if types.HoldsBytes(jsonxml.FieldNamed(declared, a.PartName())) {
			given = append(given, inputs.FromFile(a.PartName(), a.File))
		}
	}
	return given
}

// openBuilt returns an envelope with all of its tree, from which inputs can be read.
func (d *decoder) openBuilt(document *soap.Document, opened *soap.Envelope) (*soap.Envelope, error) {
	skimmed := document.Root
	if err := document.Build(); err != nil || document.Root == skimmed {
		return opened, err
	}
	return document.Open(d.state.Budget.XML())
}

// takesWhole reports whether the operation is given the message as it came. A route's
// params rule that out, because they have to go among the inputs.
func (d *decoder) takesWhole(op *gateway.Operation) bool {
	return op.Signature().Verbatim && len(d.state.Params) == 0
}

func (d *decoder) whole(op *gateway.Operation, document *soap.Document) (gateway.Call, error) {
	m, err := soap.Whole(document.Root)
	if err != nil {
		return gateway.Call{}, notSOAP(err)
	}
	m.Action = d.Action
	return gateway.Call{Operation: op, Message: m, IsWhole: true}, nil
}

func notSOAP(err error) error {
	return fault.Or(err, fault.Input("the body is not SOAP: %v", err))
}
