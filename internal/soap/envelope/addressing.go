package envelope

import "strings"

// The namespaces of WS-Addressing.
const (
	Addressing     = "http://www.w3.org/2005/08/addressing"
	Addressing2004 = "http://schemas.xmlsoap.org/ws/2004/08/addressing"
)

// IsAddressing reports whether a namespace is that of WS-Addressing, or of one of its drafts.
func IsAddressing(namespace string) bool {
	isDraft := strings.HasPrefix(namespace, "http://schemas.xmlsoap.org/ws/") && strings.HasSuffix(namespace, "/addressing")
	return isDraft || namespace == Addressing
}
