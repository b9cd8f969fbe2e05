package wss

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// ids has the elements of a message by what a reference may call them.
type ids map[string]identified

type identified struct {
	element *xmltree.Node
	// isDeclared means that its attribute is an id by definition. Any other in the Body may be just data, which may repeat there.
	isDeclared bool
	isInBody   bool
	isRepeated bool
}

// add takes in an element and all that is under it. It counts an id in any namespace, as some receivers do.
func (all ids) add(n *xmltree.Node, isInBody bool) error {
	for _, a := range n.Attr {
		if _, isDeclaration := xmltree.Declares(a); isDeclaration || !strings.EqualFold(a.Name.Local, "id") {
			continue
		}
		isDeclared := a.NamespaceURI == namespaceUtility || a.NamespaceURI == xmltree.NamespaceXML || n.NamespaceURI == namespaceDSig
		id := xmltree.TrimSpace(a.Value)
		earlier := all[id]
		isOther := earlier.element != nil && earlier.element != n
		if isOther && (isDeclared && earlier.isDeclared || isInBody != earlier.isInBody) {
			return repeatedID(id)
		}
		all[id] = identified{element: n, isDeclared: isDeclared || earlier.isDeclared, isInBody: isInBody, isRepeated: isOther || earlier.isRepeated}
	}
	for child := range xmltree.Elements(n) {
		if err := all.add(child, isInBody); err != nil {
			return err
		}
	}
	return nil
}

func repeatedID(id string) error { return fmt.Errorf("it has the id %.80q more than once", id) }

// find returns the one element that a reference is to.
func (all ids) find(uri string) (*xmltree.Node, error) {
	id, isLocal := strings.CutPrefix(uri, "#")
	found := all[id]
	switch {
	case !isLocal || id == "" || found.element == nil:
		return nil, fmt.Errorf("its signature refers to %.80q, which is no element of the message", uri)
	case found.isRepeated:
		return nil, repeatedID(id)
	}
	return found.element, nil
}

// checkCoverage goes by what the signed elements are, and not by their ids. A digest still holds for an
// element that has been moved aside, with a forgery in its place.
func (m *message) checkCoverage(s *signature) error {
	isSigned := map[*xmltree.Node]bool{}
	for _, r := range s.references {
		isSigned[r.target] = true
	}
	switch {
	case !isSigned[m.body]:
		return errors.New("its Body is not what is signed")
	case m.timestamp != nil && !isSigned[m.timestamp]:
		return errors.New("its Timestamp is not what is signed")
	}

	signedNames := map[string]bool{}
	for _, r := range s.references {
		switch target := r.target; {
		case isWithin(target, m.body), target == m.header, s.namesKeyBy(target):
		case m.isInPlace(target):
			signedNames[target.Data] = true
		default:
			return fmt.Errorf("its signed %.80s is not where it belongs", target.Data)
		}
	}
	// Scripts find blocks by their local names.
	neighbours := slices.AppendSeq(slices.Collect(xmltree.Elements(m.header)), xmltree.Elements(m.security))
	for _, n := range neighbours {
		if signedNames[n.Data] && !isSigned[n] && !isCertificateToken(n) {
			return fmt.Errorf("it has an unsigned %.80s beside the signed one", n.Data)
		}
	}
	return m.checkLinks(m.body, isSigned)
}

// checkLinks refuses a value of SOAP encoding that a signed element only refers to, unless that is signed too.
func (m *message) checkLinks(n *xmltree.Node, isSigned map[*xmltree.Node]bool) error {
	for _, a := range n.Attr {
		id, isLocal := strings.CutPrefix(xmltree.TrimSpace(a.Value), "#")
		isLink := a.Name.Local == "href" && isLocal || a.Name.Local == "ref" && a.NamespaceURI == envelope.Encoding12
		if !isLink {
			continue
		}
		target := m.ids[id]
		if target.element != nil && !target.isInBody && (target.isRepeated || !isSigned[target.element]) {
			return fmt.Errorf("its Body refers to the id %.80q, which is not signed", id)
		}
	}
	for child := range xmltree.Elements(n) {
		if err := m.checkLinks(child, isSigned); err != nil {
			return err
		}
	}
	return nil
}

// securityParts are the signed elements that belong in the Security block, and nowhere else.
var securityParts = []string{"Timestamp", "UsernameToken", "BinarySecurityToken", "SecurityTokenReference", "SignatureConfirmation", "Assertion"}

// isInPlace reports whether an element is a header block, or a part of Security, as its name says that it must be.
func (m *message) isInPlace(n *xmltree.Node) bool {
	isOfOASIS := strings.HasPrefix(n.NamespaceURI, "http://docs.oasis-open.org/wss/") || strings.HasPrefix(n.NamespaceURI, "urn:oasis:")
	if isOfOASIS && slices.Contains(securityParts, n.Data) {
		return n.Parent == m.security
	}
	return n.Parent == m.header
}

// namesKeyBy is true of the signature's KeyInfo, and of the reference in that.
func (s *signature) namesKeyBy(n *xmltree.Node) bool {
	return n == s.keyInfo || n.Parent == s.keyInfo && is(n, wsse("SecurityTokenReference"))
}

// isWithin is also true of an element and itself.
func isWithin(n, ancestor *xmltree.Node) bool {
	for ; n != nil; n = n.Parent {
		if n == ancestor {
			return true
		}
	}
	return false
}
