package soap

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// FaultMessage returns the message that reports a masked fault, and the HTTP status to send it with.
// The extra nodes go after the fault's own detail, since clients look at the first element.
func FaultMessage(v Version, f *service.Fault, extra xmltree.Fragment) (m Message, status int) {
	code := codeFor(f)
	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(v.Name("Fault"))
	detail := xmltree.Name{Local: "detail"}
	if v == V11 {
		addReason11(b, code, f.Message)
	} else {
		addReason12(b, code, f.Message)
		detail = v.Name("Detail")
	}
	if !xmltree.Fragment(f.Detail).IsEmpty() || !extra.IsEmpty() {
		b.Start(detail)
		b.Append(xmltree.Fragment(f.Detail))
		b.Append(extra)
		b.End()
	}
	b.End()

	body, _ := b.Fragment() // nothing is metered, and a masked fault has its own nodes
	m = Message{Frame: envelope.New(v), Header: xmltree.Fragment(f.Header), Body: body}
	if v == V12 && class12(code) == "Sender" {
		return m, http.StatusBadRequest
	}
	return m, http.StatusInternalServerError
}

// codeFor returns one that has a class.
func codeFor(f *service.Fault) (code envelope.Code) {
	if given, has := errors.AsType[*envelope.Code](f.Cause); has {
		code = *given
	}
	byStatus := envelope.Server
	if f.Status < http.StatusInternalServerError {
		byStatus = envelope.Client
	}
	code.Class = cmp.Or(code.Class, byStatus)
	return code
}

func class12(code envelope.Code) string {
	switch class, _, _ := strings.Cut(code.Class, "."); class {
	case envelope.Client:
		return "Sender"
	case envelope.Server:
		return "Receiver"
	default:
		return class
	}
}

// className has the envelope's own prefix, if it is given none.
func className(v Version, prefix, class string) xmltree.Name {
	name := v.Name(class)
	name.Prefix = cmp.Or(prefix, name.Prefix)
	return name
}

func addReason11(b *xmltree.Builder, code envelope.Code, text string) {
	addCode(b, xmltree.Name{Local: "faultcode"}, cmp.Or(code.Subcode, className(V11, code.Prefix, code.Class)))
	b.Leaf("faultstring", text)
}

func addReason12(b *xmltree.Builder, code envelope.Code, text string) {
	b.Start(V12.Name("Code"))
	addCode(b, V12.Name("Value"), className(V12, code.Prefix, class12(code)))
	_, rest, _ := strings.Cut(code.Class, ".")
	if subcode := cmp.Or(code.Subcode, xmltree.Name{Local: rest}); subcode.Local != "" {
		b.Start(V12.Name("Subcode"))
		addCode(b, V12.Name("Value"), subcode)
		b.End()
	}
	b.End()

	b.Start(V12.Name("Reason"))
	b.Start(V12.Name("Text"))
	b.Attr(xmltree.Name{Prefix: "xml", Local: "lang", Namespace: xmltree.NamespaceXML}, "en")
	b.Text(text)
	b.End()
	b.End()
}

// addCode adds an element whose text is a qualified name.
func addCode(b *xmltree.Builder, element, code xmltree.Name) {
	b.Start(element)
	for code.Namespace != "" && !b.Declare(code.Prefix, code.Namespace) {
		code.Prefix += "_" // the element has that one for itself
	}
	b.Text(code.String())
	b.End()
}

// ReadCode returns the code that a script has written, such as Client, Server.Busy or app:Busy. It returns nil for any other text.
func ReadCode(text string, scope *xmltree.Scope) *envelope.Code {
	name, isName := scope.Resolve(text)
	if !isName {
		return nil
	}
	if name.Prefix != "" && !envelope.IsNamespace(name.Namespace) {
		return &envelope.Code{Subcode: name}
	}
	class, _, _ := strings.Cut(name.Local, ".")
	rest := name.Local[len(class):]
	if rest != "" && !xmltree.IsName(rest[1:]) {
		return nil
	}
	switch class {
	case envelope.Client, "Sender":
		return &envelope.Code{Class: envelope.Client + rest, Prefix: name.Prefix}
	case envelope.Server, "Receiver":
		return &envelope.Code{Class: envelope.Server + rest, Prefix: name.Prefix}
	}
	return nil
}
