package soap

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// resolver copies a Body with references replaced by what they refer to.
type resolver struct {
	body      *xmltree.Node
	ids       map[string]*xmltree.Node
	referrers []*xmltree.Node
	encoded   bool // the message says that it uses SOAP encoding
	// followsPHP is as for WithSharedValues.
	followsPHP bool

	targets  map[*xmltree.Node]*xmltree.Node // by referrer
	changed  map[*xmltree.Node]bool          // referrers and their ancestors
	entered  map[*xmltree.Node]bool          // targets being copied
	maxDepth int
	b        *xmltree.Builder
}

// resolve returns the body itself if it has no references, which is the usual case.
func resolve(body *xmltree.Node, limits xmltree.Limits) (*xmltree.Node, error) {
	r := &resolver{body: body, maxDepth: limits.Depth}
	r.survey(body.Parent)
	if len(r.referrers) == 0 {
		return body, nil
	}
	referred, err := r.link()
	if err != nil || len(r.changed) == 0 {
		return body, err
	}

	r.b = xmltree.NewBuilder(limits.Meter)
	r.entered = map[*xmltree.Node]bool{}
	r.b.Start(xmltree.NameOf(body))
	for n := range xmltree.Elements(body) {
		// A value that is only there to be referred to is left out.
		root, _ := xmltree.Attribute(n, envelope.Encoding11, "root")
		if root == "0" || root != "1" && referred[n] {
			continue
		}
		if err := r.copy(n, 1); err != nil {
			return nil, err
		}
	}
	r.b.End()
	nodes, err := r.b.Nodes()
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// sharedByPHP matches the ids that PHP makes.
var sharedByPHP = regexp.MustCompile(`^#ref\d+$`)

// WithSharedValues returns the elements of a literal Body, with a value that PHP's client has written only once in all
// its places. That writes a reference for an object which it is given twice, whatever the binding says.
func WithSharedValues(elements []*xmltree.Node, limits xmltree.Limits) ([]*xmltree.Node, error) {
	r := &resolver{maxDepth: limits.OrDefault().Depth, followsPHP: true}
	for _, n := range elements {
		r.survey(n)
	}
	if _, err := r.link(); err != nil || len(r.changed) == 0 {
		return elements, err
	}
	r.b = xmltree.NewBuilder(limits.Meter)
	r.entered = map[*xmltree.Node]bool{}
	for _, n := range elements {
		if err := r.copy(n, 1); err != nil {
			return nil, err
		}
	}
	return r.b.Nodes()
}

func isID(a xmltree.Attr) bool {
	return a.Name.Local == "id" && (a.NamespaceURI == "" || a.NamespaceURI == envelope.Encoding12)
}

func isReference(a xmltree.Attr) bool {
	if a.Name.Local == "href" && a.NamespaceURI == "" {
		return strings.HasPrefix(a.Value, "#") || strings.HasPrefix(a.Value, "cid:")
	}
	return a.Name.Local == "ref" && a.NamespaceURI == envelope.Encoding12
}

func referenceOf(n *xmltree.Node) (a xmltree.Attr) {
	for _, a = range n.Attr {
		if isReference(a) {
			break
		}
	}
	return a
}

// survey finds the ids and the referrers under n.
func (r *resolver) survey(n *xmltree.Node) {
	for i := range n.Attr {
		switch a := n.Attr[i]; {
		case isID(a):
			if r.ids == nil {
				r.ids = map[string]*xmltree.Node{}
			}
			r.ids[a.Value] = n
		case isReference(a) && xmltree.FirstElement(n) == nil && xmltree.TrimSpace(xmltree.Text(n)) == "":
			r.referrers = append(r.referrers, n)
		case a.Name.Local == "encodingStyle" && a.Value != "":
			r.encoded = true
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		r.survey(child)
	}
}

// link finds each referrer's target, and returns the set of targets.
func (r *resolver) link() (map[*xmltree.Node]bool, error) {
	r.targets = map[*xmltree.Node]*xmltree.Node{}
	r.changed = map[*xmltree.Node]bool{}
	referred := map[*xmltree.Node]bool{}
	for _, n := range r.referrers {
		a := referenceOf(n)
		target := r.ids[strings.TrimPrefix(a.Value, "#")]
		encoded := r.encoded || a.NamespaceURI != ""
		switch {
		case n.NamespaceURI == namespaceXOP || encoded && target == nil:
			return nil, missingPart(a.Value)
		case encoded || target != nil && r.isValue(target, a):
			r.targets[n] = target
			referred[target] = true
		default:
			continue
		}
		for ; n != nil && !r.changed[n]; n = n.Parent {
			r.changed[n] = true
		}
	}
	return referred, nil
}

// isValue is for a literal message, which may hold <a href="#top"/> as plain data. So as a rule only
// a target that stands directly in the Body counts.
func (r *resolver) isValue(target *xmltree.Node, reference xmltree.Attr) bool {
	if r.followsPHP {
		return sharedByPHP.MatchString(reference.Value)
	}
	return target.Parent == r.body && target != xmltree.FirstElement(r.body)
}

// copy adds n to the new body. A subtree with no references is shared as it is.
func (r *resolver) copy(n *xmltree.Node, depth int) error {
	if !r.changed[n] {
		r.b.Share(n)
		return r.b.Err()
	}
	if depth > r.maxDepth {
		return fmt.Errorf("its references nest deeper than the depth limit of %d", r.maxDepth)
	}
	r.b.Start(xmltree.NameOf(n))
	defer r.b.End()
	return r.fill(n, depth, false)
}

// fill copies the attributes and content of n, or of what it refers to.
func (r *resolver) fill(n *xmltree.Node, depth int, isTarget bool) error {
	target := r.targets[n]
	for _, a := range n.Attr {
		isResolved := isReference(a) && target != nil
		marksTarget := isTarget && (isID(a) || a.Name.Local == "root" && a.NamespaceURI == envelope.Encoding11)
		isPlumbing := isResolved || marksTarget || a.Name.Local == "encodingStyle"
		if !isPlumbing {
			r.b.CopyAttr(n, a)
		}
	}
	switch {
	case r.entered[target] || len(r.entered) > r.maxDepth:
		return fmt.Errorf("its reference %.80s leads back to itself, or through too many others", referenceOf(n).Value)
	case target != nil:
		r.entered[target] = true
		defer delete(r.entered, target)
		return r.fill(target, depth, true)
	default:
		for child := range xmltree.Children(n) {
			if err := r.copy(child, depth+1); err != nil {
				return err
			}
		}
	}
	return r.b.Err()
}
