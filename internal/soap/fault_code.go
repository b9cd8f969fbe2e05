package soap

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// This file reads the code of a fault that is to be sent, from a script or from a backend's fault.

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

// mostCodes bounds how deep a fault's subcodes nest.
const mostCodes = 16

// ReadExactCode is for a script that spells a code for one version. In SOAP 1.2, subcodes follow it after spaces.
func ReadExactCode(v Version, text string, scope *xmltree.Scope) (names []xmltree.Name) {
	codes := strings.Fields(text)
	if v == V11 && len(codes) > 1 {
		codes = []string{xmltree.TrimSpace(text)}
	}
	for _, code := range codes[:min(len(codes), mostCodes)] {
		names = append(names, exactName(code, scope))
	}
	return names
}

// exactName keeps the namespace of a declared prefix. Any other code is only text.
func exactName(code string, scope *xmltree.Scope) xmltree.Name {
	if name, isName := scope.Resolve(code); isName && name.Prefix != "" {
		return name
	}
	return xmltree.Name{Local: code}
}

// SOAPCode returns the code with its namespace, for a fault that is to have the same. It never returns nil.
func (f Fault) SOAPCode() *envelope.Code {
	code := new(envelope.Code)
	var scopes xmltree.Scopes
	for _, n := range []*xmltree.Node{f.code, xmltree.Child(f.code, "Subcode")} {
		n = cmp.Or(xmltree.Child(n, "Value"), n)
		if read := ReadCode(xmltree.TrimSpace(xmltree.Text(n)), scopes.At(n)); read != nil {
			code.Class = cmp.Or(code.Class, read.Class)
			code.Prefix = cmp.Or(code.Prefix, read.Prefix)
			code.Subcode = read.Subcode
		}
	}
	return code
}

// ExactCode is SOAPCode for a gateway that stands in for the fault's sender. Each text of the sender's goes through mask.
func (f Fault) ExactCode(mask func(string) string) *envelope.Code {
	code := f.SOAPCode()
	if f.code == nil {
		return code
	}
	version := V11
	if childNamed(f.code, "Value") != nil {
		version = V12
	}
	var scopes xmltree.Scopes
	var names []xmltree.Name
	for n := f.code; n != nil && len(names) < mostCodes; n = childNamed(n, "Subcode") {
		value := cmp.Or(childNamed(n, "Value"), n)
		text := mask(xmltree.TrimSpace(xmltree.Text(value)))
		name := exactName(text, scopes.At(value))
		if version == V12 && xmltree.IsName(text) { // a faultcode has no room for a default namespace
			name.Namespace = scopes.At(value).Lookup("")
		}
		names = append(names, name)
	}
	code.Exact = map[Version][]xmltree.Name{version: names}
	return code
}

// Origin returns who the fault says that it arose at. Both may be empty.
func (f Fault) Origin() (actor, node string) {
	if f.code == nil {
		return "", ""
	}
	fault := f.code.Parent
	return xmltree.Text(childNamed(fault, "faultactor", "Role")), xmltree.Text(childNamed(fault, "Node"))
}
