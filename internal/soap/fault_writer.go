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
	if v == V12 && namesOf(V12, code)[0].Local == "Sender" {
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

// namesOf returns a code as it is written in a version, followed by any subcodes.
func namesOf(v Version, code envelope.Code) []xmltree.Name {
	if exact := code.Exact[v]; len(exact) > 0 {
		return exact
	}
	if v == V11 {
		return []xmltree.Name{cmp.Or(code.Subcode, className(V11, code.Prefix, code.Class))}
	}
	class, rest, _ := strings.Cut(code.Class, ".")
	names := []xmltree.Name{className(V12, code.Prefix, class12(class))}
	if subcode := cmp.Or(code.Subcode, xmltree.Name{Local: rest}); subcode.Local != "" {
		names = append(names, subcode)
	}
	return names
}

func class12(class string) string {
	switch class {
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
	addCode(b, xmltree.Name{Local: "faultcode"}, namesOf(V11, code)[0])
	b.Leaf("faultstring", text)
	if code.Actor != "" {
		b.Leaf("faultactor", code.Actor)
	}
}

func addReason12(b *xmltree.Builder, code envelope.Code, text string) {
	names := namesOf(V12, code)
	b.Start(V12.Name("Code"))
	addCode(b, V12.Name("Value"), names[0])
	// Each subcode is inside the one before it.
	for _, subcode := range names[1:] {
		b.Start(V12.Name("Subcode"))
		addCode(b, V12.Name("Value"), subcode)
	}
	for range names {
		b.End()
	}

	b.Start(V12.Name("Reason"))
	b.Start(V12.Name("Text"))
	b.Attr(xmltree.Name{Prefix: "xml", Local: "lang", Namespace: xmltree.NamespaceXML}, "en")
	b.Text(text)
	b.End()
	b.End()

	if code.Node != "" {
		b.TextElement(V12.Name("Node"), code.Node)
	}
	if code.Actor != "" {
		b.TextElement(V12.Name("Role"), code.Actor)
	}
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
