package contract

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/soap/wss"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// maxNotUnderstood bounds the blocks that one fault names.
const maxNotUnderstood = 20

func (x *Exchange) checkBlocks(m soap.Message) error {
	if x.handler.IsImplemented {
		return x.checkForScript(m)
	}
	// A backend has its own say on the blocks, but cannot know any more which of them were signed.
	if !x.Security.Verifies() {
		return nil
	}
	if named := x.handler.AlsoNamedIn(m); named != nil {
		return wss.Refusal(fmt.Errorf("it has an element that the old service might take for a call of %s", named[0].Name()))
	}
	return nil
}

// checkForScript refuses a request that a script would answer otherwise than its header asks.
func (x *Exchange) checkForScript(m soap.Message) error {
	var unknown []xmltree.Name
	for block := range m.Header.Top() {
		if x.codec.SOAP.IsMandatory(block) && !x.understands(block) && len(unknown) < maxNotUnderstood {
			unknown = append(unknown, xmltree.NameOf(block))
		}
	}
	if unknown != nil {
		return x.notUnderstood(unknown)
	}
	if x.handler.IsOneWay() {
		return nil
	}
	return x.addressing.CheckAnswerable()
}

func (x *Exchange) understands(block *xmltree.Node) bool {
	name := xmltree.Name{Local: block.Data, Namespace: block.NamespaceURI}
	isWefts := envelope.IsAddressing(name.Namespace) || x.Security.Verifies() && wss.IsOwnBlock(block, x.codec.SOAP)
	return isWefts || x.handler.Declares(name) || slices.Contains(x.Understood, name)
}

func (x *Exchange) notUnderstood(blocks []xmltree.Name) error {
	f := fault.Input("the header block {%.200s}%.80s must be understood, and is not", blocks[0].Namespace, blocks[0].Local)
	f.Code = envelope.MustUnderstand
	f.Cause = &envelope.Code{Class: envelope.MustUnderstand}
	if x.codec.SOAP != soap.V12 {
		return f
	}
	b := xmltree.NewBuilder(xmltree.Unmetered)
	for _, name := range blocks {
		addNaming(b, "NotUnderstood", name)
	}
	return withHeader(f, b)
}

// mismatch is for a root that is not an Envelope in one of the contract's versions.
func (x *Exchange) mismatch(root *xmltree.Node, versions []soap.Version) error {
	if root.Data != "Envelope" {
		return fault.Input("the body is not SOAP: its root is %.80s, not an Envelope", xmltree.NameOf(root))
	}
	// A client of SOAP 1.1 can read no other.
	if envelope.VersionOf(root) == soap.V11 {
		x.codec.SOAP = soap.V11
	} else if !slices.Contains(versions, x.codec.SOAP) {
		x.codec.SOAP = versions[0]
	}
	f := fault.New(http.StatusBadRequest, "the Envelope is in the namespace %.200q, and must be in %s", root.NamespaceURI, versions[0])
	f.Code = envelope.VersionMismatch
	f.Cause = &envelope.Code{Class: envelope.VersionMismatch}

	b := xmltree.NewBuilder(xmltree.Unmetered)
	b.Start(name12("Upgrade"))
	for _, v := range versions {
		addNaming(b, "SupportedEnvelope", v.Name("Envelope"))
	}
	b.End()
	return withHeader(f, b)
}

// name12 has a prefix of its own, as its element may stand in an envelope of SOAP 1.1.
func name12(local string) xmltree.Name {
	return xmltree.Name{Prefix: "soap12", Local: local, Namespace: string(soap.V12)}
}

// addNaming adds an element of SOAP 1.2 that only names another.
func addNaming(b *xmltree.Builder, local string, named xmltree.Name) {
	named.Prefix = ""
	b.Start(name12(local))
	b.QualifiedAttr(xmltree.Name{Local: "qname"}, named, "")
	b.End()
}

func withHeader(f *service.Fault, b *xmltree.Builder) error {
	header, err := b.Fragment()
	f.Header = service.Contents(header)
	return cmp.Or[error](err, f)
}
