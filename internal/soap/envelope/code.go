package envelope

import "github.com/weft/weft/internal/xml/xmltree"

// The classes of fault, as SOAP 1.1 spells them.
const (
	Client          = "Client"
	Server          = "Server"
	MustUnderstand  = "MustUnderstand"
	VersionMismatch = "VersionMismatch"
)

// Code is among the causes of a fault whose SOAP code does not follow from its status.
type Code struct {
	// Class may have more after a dot, as Client.NotFound has. If it is empty, the status gives it.
	Class string
	// Prefix, unless empty, is the one to write the class with. Clients such as zeep and PHP give a code as its text, prefix and all.
	Prefix string
	// Subcode, unless zero, stands under the class in SOAP 1.2, and in its place in SOAP 1.1.
	Subcode xmltree.Name
	// Exact has the code as an old service spells it, which need not be one of SOAP's. For a version that
	// is among its keys, it stands in for the three fields above. In SOAP 1.2, subcodes follow the code.
	Exact map[Version][]xmltree.Name
	// Actor is the faultactor of SOAP 1.1, and the Role of SOAP 1.2. Only the latter has a Node. Both may be empty.
	Actor, Node string
	// Reason is for the log. It may be nil.
	Reason error
}

func (c *Code) Error() string {
	switch {
	case c.Reason != nil:
		return c.Reason.Error()
	case c.Subcode.Local != "":
		return c.Subcode.String()
	}
	return c.Class
}

func (c *Code) Unwrap() error { return c.Reason }
