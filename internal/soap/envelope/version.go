package envelope

import "github.com/weft/weft/internal/xml/xmltree"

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

// VersionOf returns the version of an Envelope element, or "" for any other element.
func VersionOf(root *xmltree.Node) Version {
	v := Version(root.NamespaceURI)
	if root.Data == "Envelope" && (v == V11 || v == V12) {
		return v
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
