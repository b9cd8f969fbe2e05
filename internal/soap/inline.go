package soap

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

const (
	namespaceXOP = "http://www.w3.org/2004/08/xop/include"
	mediaTypeXOP = "application/xop+xml"
)

// SwARefs has the local names of the elements and attributes that a schema gives the type swaRef. If it
// is nil there is no schema, and any text that names an attachment is taken for one.
type SwARefs map[string]bool

// inliner puts attachments into the XML that refers to them. It changes a tree that nothing else has yet.
type inliner struct {
	// byReference has each attachment under all that may refer to it.
	byReference map[string]*Attachment
	isUsed      map[*Attachment]bool
	swaRefs     SwARefs
	meter       xmltree.Meter
	err         error
}

func newInliner(attachments []Attachment, meter xmltree.Meter) (*inliner, error) {
	in := &inliner{byReference: map[string]*Attachment{}, isUsed: map[*Attachment]bool{}, meter: meter}
	for i := range attachments {
		a := &attachments[i]
		if a.location != "" {
			in.byReference[a.location] = a
		}
		if a.ID == "" {
			continue
		}
		if in.byReference["cid:"+a.ID] != nil {
			return nil, fmt.Errorf("two of its MIME parts have the id %.80s", a.ID)
		}
		in.byReference["cid:"+a.ID] = a
	}
	return in, nil
}

// take returns the attachment that a text refers to, or nil.
func (in *inliner) take(reference string) *Attachment {
	reference = xmltree.TrimSpace(reference)
	a := in.byReference[reference]
	if unescaped, err := url.PathUnescape(reference); a == nil && err == nil {
		a = in.byReference[unescaped]
	}
	if a == nil {
		return nil
	}
	// Its first use was paid for when it was read.
	if in.isUsed[a] && in.err == nil {
		in.err = in.meter.Spend(len(a.Base64))
	}
	in.isUsed[a] = true
	return a
}

// unused returns those of the attachments that nothing has referred to.
func (in *inliner) unused(all []Attachment) (left []Attachment) {
	for i := range all {
		if !in.isUsed[&all[i]] {
			left = append(left, all[i])
		}
	}
	return left
}

// includes replaces each xop:Include under n, and tells the package which elements have held one.
func (in *inliner) includes(n *xmltree.Node, p *Package) {
	for child := range xmltree.Elements(n) {
		if child.NamespaceURI != namespaceXOP {
			in.includes(child, p)
			continue
		}
		reference, _ := xmltree.Attribute(child, "", "href")
		a := in.take(reference)
		if a == nil {
			in.err = missingPart(reference)
			return
		}
		if _, isAlone := xmltree.Inside(n).SoleElement(); !isAlone {
			in.err = fmt.Errorf("its element %.80s holds more than an xop:Include", n.Data)
		}
		xmltree.SetText(n, a.Base64)
		p.MarkBinary(n.Data, a.File)
		return
	}
}

// references replaces the two that SOAP with Attachments has: an href, and a swaRef, which is a text such as cid:scan.
func (in *inliner) references(n *xmltree.Node) {
	for child := range xmltree.Elements(n) {
		in.references(child)
	}
	text, isLeaf := xmltree.LeafText(n)
	text = xmltree.TrimSpace(text)
	if a := in.takeSwARef(n.Data, text); a != nil && isLeaf {
		xmltree.SetText(n, a.Base64)
	}
	for i, attr := range slices.Backward(n.Attr) {
		isHref := attr.Name.Local == "href" && attr.NamespaceURI == "" && isLeaf && text == ""
		if isHref && !in.swaRefs["href"] {
			in.replaceHref(n, i)
		} else if a := in.takeSwARef(attr.Name.Local, attr.Value); a != nil {
			xmltree.SetValue(n, i, a.Base64)
		}
	}
}

func (in *inliner) replaceHref(n *xmltree.Node, index int) {
	if a := in.take(n.Attr[index].Value); a != nil {
		xmltree.RemoveAttr(n, index)
		xmltree.SetText(n, a.Base64)
	}
}

// takeSwARef is take for the text of an element or an attribute of that name.
func (in *inliner) takeSwARef(name, text string) *Attachment {
	if !strings.HasPrefix(text, "cid:") || in.swaRefs != nil && !in.swaRefs[name] {
		return nil
	}
	a := in.take(text)
	if a == nil && in.swaRefs[name] {
		in.err = missingPart(text)
	}
	return a
}

func missingPart(reference string) error {
	return fmt.Errorf("it refers to %.80s, which it does not hold", reference)
}
