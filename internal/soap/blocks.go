package soap

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// IsForOneHop reports whether a header block is between a sender and its receiver alone. Anybody else
// would refuse it, or be given credentials that are not theirs.
func IsForOneHop(name xmltree.Name) bool {
	return isSecurity(name) || envelope.IsAddressing(name.Namespace)
}

// isSecurity allows for the drafts of WS-Security, whose namespaces all have that word in them.
func isSecurity(name xmltree.Name) bool {
	return name.Local == "Security" && strings.Contains(name.Namespace, "secext")
}

const noteFromBackend = "from a backend"

// Blocks returns the header blocks of the reply. A script may read them all, and
// [BlocksToPassOn] knows them from those that a script has written.
func (r *Reply) Blocks(meter xmltree.Meter) (xmltree.Fragment, error) {
	if r.Header == nil {
		return xmltree.Fragment{}, nil
	}
	b := xmltree.NewBuilder(meter)
	b.Note(xmltree.Notes{}.OfContent(noteFromBackend))
	b.Append(xmltree.ElementsInside(r.Header))
	return b.Fragment()
}

// BlocksToPassOn returns a reply's header blocks, without those that its backend has meant for Weft alone.
func BlocksToPassOn(header xmltree.Fragment, meter xmltree.Meter) ([]*xmltree.Node, error) {
	blocks, err := header.Nodes(meter)
	if err != nil || !header.Notes().Has(noteFromBackend) {
		return blocks, err
	}
	return slices.DeleteFunc(slices.Clone(blocks), func(n *xmltree.Node) bool { return IsForOneHop(xmltree.NameOf(n)) }), nil
}

// WithoutBlocks returns a header, and its notes, without the blocks of some local names.
func WithoutBlocks(header xmltree.Fragment, names []string, meter xmltree.Meter) (xmltree.Fragment, error) {
	if len(names) == 0 {
		return header, nil
	}
	blocks, err := header.Nodes(meter)
	if err != nil {
		return header, err
	}
	b := xmltree.NewBuilder(meter)
	b.Note(header.Notes())
	for _, block := range blocks {
		if !slices.Contains(names, block.Data) {
			b.Share(block)
		}
	}
	return b.Fragment()
}

// WithoutEchoedSecurity takes out of a reply's blocks a Security that has anything of the one that the request came with.
func WithoutEchoedSecurity(blocks []*xmltree.Node, requestHeader xmltree.Fragment, meter xmltree.Meter) ([]*xmltree.Node, error) {
	sent, err := requestHeader.Nodes(meter)
	if err != nil {
		return nil, err
	}
	wasSent := map[securityPart]bool{}
	for _, block := range sent {
		for _, part := range securityParts(block) {
			wasSent[part] = true
		}
	}
	isEchoed := func(block *xmltree.Node) bool {
		return slices.ContainsFunc(securityParts(block), func(part securityPart) bool { return wasSent[part] })
	}
	return slices.DeleteFunc(slices.Clone(blocks), isEchoed), nil
}

// securityPart is a token, a timestamp or a signature, without what a handler's XML library may change.
type securityPart struct{ name, text string }

// securityParts returns none for any other block, and an empty one for a Security with no children.
func securityParts(block *xmltree.Node) (parts []securityPart) {
	if !isSecurity(xmltree.NameOf(block)) {
		return nil
	}
	for n := range xmltree.Elements(block) {
		parts = append(parts, securityPart{name: n.Data, text: strings.Join(strings.Fields(xmltree.Text(n)), "")})
	}
	if parts == nil {
		return []securityPart{{}}
	}
	return parts
}
