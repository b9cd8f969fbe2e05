package schema

import (
	"github.com/weft/weft/internal/xml/schema/pattern"
	"github.com/weft/weft/internal/xml/schema/simple"
	"github.com/weft/weft/internal/xml/xmltree"
)

// Namespaces whose types need no schema.
const (
	NamespaceEncoding   = "http://schemas.xmlsoap.org/soap/encoding/"
	namespaceEncoding12 = "http://www.w3.org/2003/05/soap-encoding"
	namespaceSwA        = "http://ws-i.org/profiles/basic/1.1/xsd"
	namespaceApache     = "http://xml.apache.org/xml-soap"
	namespaceXMIME      = "http://www.w3.org/2005/05/xmlmime"
	namespaceWSDL       = "http://schemas.xmlsoap.org/wsdl/"
)

// isXSD reports whether a namespace is XML Schema's. It accepts the drafts too,
// which early SOAP stacks still name.
func isXSD(namespace string) bool {
	switch namespace {
	case xmltree.NamespaceXSD, "http://www.w3.org/2000/10/XMLSchema", "http://www.w3.org/1999/XMLSchema":
		return true
	}
	return false
}

// IsEncoding reports whether a namespace is that of SOAP's encoding, in either version.
func IsEncoding(namespace string) bool {
	return namespace == NamespaceEncoding || namespace == namespaceEncoding12
}

// IsBuiltIn reports whether a namespace needs no schema to be imported.
func IsBuiltIn(namespace string) bool {
	switch namespace {
	case xmltree.NamespaceXML, xmltree.NamespaceXSI, namespaceWSDL, namespaceSwA:
		return true
	}
	return isXSD(namespace) || IsEncoding(namespace)
}

func builtinName(local string) xmltree.Name {
	return xmltree.Name{Prefix: "xsd", Local: local, Namespace: xmltree.NamespaceXSD}
}

var (
	anything = &Wildcard{Except: true, Process: Lax}

	// AnyType is the type of an element that may hold anything.
	AnyType = &Type{
		Name:         builtinName("anyType"),
		IsComplex:    true,
		Content:      &Particle{Kind: Any, Max: Unbounded, Wildcard: anything, size: 1},
		Mixed:        true,
		AnyAttribute: anything,
		Open:         true,
		state:        read,
	}

	builtins = builtinTypes()

	// SwARef is the type of a text that refers to an attachment.
	SwARef = &Type{
		Name:   xmltree.Name{Prefix: "swa", Local: "swaRef", Namespace: namespaceSwA},
		Base:   builtins["anyURI"],
		Method: Restriction,
		Text:   simple.Builtin("anyURI"),
		state:  read,
	}

	anyArray = arrayOf(AnyType, 1)
)

func builtinTypes() map[string]*Type {
	all := map[string]*Type{"anyType": AnyType}
	for name := range simple.Builtins {
		all[name] = &Type{Name: builtinName(name), Method: Restriction, Text: simple.Builtin(name), state: read}
	}
	for name, base := range simple.Builtins {
		all[name].Base = all[base]
	}
	// SOAP's encoding and the drafts of XML Schema have these names.
	all["base64"] = all["base64Binary"]
	all["timeInstant"] = &Type{Name: builtinName("timeInstant"), Base: all["string"], Method: Restriction, Text: all["string"].Text, state: read}
	all["ur-type"] = AnyType
	all["Struct"] = AnyType
	return all
}

// predefinedType returns one that needs no declaration, or nil.
func predefinedType(name qualified) *Type {
	switch {
	case name.namespace == namespaceApache: // Axis and PHP name Map and DataHandler without declaring them
		return AnyType
	case name == qualified{namespaceSwA, "swaRef"}:
		return SwARef
	case IsEncoding(name.namespace) && name.local == "Array":
		return anyArray
	case isXSD(name.namespace), IsEncoding(name.namespace):
		return builtins[name.local]
	}
	return nil
}

// arrayOf returns the type of a SOAP-encoded array. With two dimensions, its items are the rows.
func arrayOf(item *Type, dimensions int) *Type {
	if dimensions > 1 {
		item = arrayOf(item, dimensions-1)
	}
	return &Type{
		Name:      xmltree.Name{Prefix: "enc", Local: "Array", Namespace: NamespaceEncoding},
		Base:      AnyType,
		Method:    Restriction,
		IsComplex: true,
		Array:     &Array{Item: &Element{Name: xmltree.Name{Local: "item"}, Type: item, Nillable: true}, Dimensions: dimensions},
		state:     read,
	}
}

// xmlAttributes are the types of xml:lang and its like.
var xmlAttributes = map[string]*Type{
	"base":  builtins["anyURI"],
	"id":    builtins["ID"],
	"lang":  tokenLike(`([a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*)?`),
	"space": tokenLike(`default|preserve`),
}

func tokenLike(source string) *Type {
	token := builtins["token"]
	restriction := token.Text.Restrict()
	restriction.AddPattern(pattern.New(source))
	return &Type{Base: token, Method: Restriction, Text: restriction.Type(), state: read}
}

// predefinedAttribute returns the type of one that needs no declaration, or nil.
func predefinedAttribute(name qualified) *Type {
	switch {
	case name.namespace == xmltree.NamespaceXML:
		return xmlAttributes[name.local]
	case IsBuiltIn(name.namespace), name == qualified{namespaceXMIME, "contentType"}:
		return builtins["string"]
	}
	return nil
}
