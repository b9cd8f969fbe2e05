package envelope

import (
	"slices"

	"github.com/weft/weft/internal/xml/xmltree"
)

// Version is a version of SOAP, as the namespace of its envelope.
type Version string

// The versions.
const (
	V11 Version = "http://schemas.xmlsoap.org/soap/envelope/"
	V12 Version = "http://www.w3.org/2003/05/soap-envelope"
)

// The namespaces of SOAP encoding.
const (
	Encoding11 = "http://schemas.xmlsoap.org/soap/encoding/"
	Encoding12 = "http://www.w3.org/2003/05/soap-encoding"
)

// IsNamespace reports whether a namespace is that of the envelope, in either version.
func IsNamespace(namespace string) bool { return namespace == string(V11) || namespace == string(V12) }

// VersionOf returns the version of an Envelope element, or "" for any other element.
func VersionOf(root *xmltree.Node) Version {
	if root.Data == "Envelope" && IsNamespace(root.NamespaceURI) {
		return Version(root.NamespaceURI)
	}
	return ""
}

// ContentType returns the type of a message in this version.
func (v Version) ContentType() string {
	if v == V12 {
		return "application/soap+xml; charset=utf-8"
	}
	return "text/xml; charset=utf-8"
}

// Encoding returns the namespace of SOAP encoding in this version.
func (v Version) Encoding() string {
	if v == V12 {
		return Encoding12
	}
	return Encoding11
}

// Name returns a name in the envelope's namespace.
func (v Version) Name(local string) xmltree.Name {
	return xmltree.Name{Prefix: "soap", Local: local, Namespace: string(v)}
}

// ownRoles are those that the receiver of a message always plays.
var ownRoles = []string{"", "http://schemas.xmlsoap.org/soap/actor/next", string(V12) + "/role/next", string(V12) + "/role/ultimateReceiver"}

// IsForReceiver is false of a header block that names some other node as its actor or role.
func (v Version) IsForReceiver(block *xmltree.Node) bool {
	role, _ := xmltree.Attribute(block, string(v), v.RoleAttribute().Local)
	return slices.Contains(ownRoles, xmltree.TrimSpace(role))
}

// RoleAttribute returns the one that says whom a header block is for.
func (v Version) RoleAttribute() xmltree.Name {
	if v == V12 {
		return v.Name("role")
	}
	return v.Name("actor")
}

// IsMandatory reports whether the receiver has to understand a header block.
func (v Version) IsMandatory(block *xmltree.Node) bool {
	value, _ := xmltree.Attribute(block, string(v), "mustUnderstand")
	value = xmltree.TrimSpace(value)
	return (value == "1" || value == "true") && v.IsForReceiver(block)
}
