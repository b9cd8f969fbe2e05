package xmltree

import (
	"encoding/xml"
	"strings"

	"github.com/antchfx/xmlquery"
)

func (r *reader) name() (prefix, local string, err error) {
	local = r.rest()[:NameLength(r.rest())]
	r.at += len(local)
	if local != "" && r.at < len(r.text) && r.text[r.at] == ':' {
		r.at++
		prefix, local = local, r.rest()[:NameLength(r.rest())]
		r.at += len(local)
	}
	switch {
	case r.at == len(r.text):
		err = r.fail(r.at, "the document ends inside a tag")
	case local == "":
		err = r.fail(r.at, "expected a name")
	}
	return prefix, local, err
}

func (r *reader) startTag() error {
	start := r.at
	r.at++
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	if r.depth == r.limits.Depth {
		return r.fail(start, "elements nest past the depth limit of %d", r.limits.Depth)
	}
	n, err := r.add(xmlquery.ElementNode, local, start)
	if err != nil {
		return err
	}
	mark := r.bindings.mark()
	empty, err := r.attributes()
	if err != nil {
		return err
	}
	var bound bool
	n.Prefix = prefix
	if n.NamespaceURI, bound = r.bindings.lookup(prefix); !bound {
		return r.fail(start, "the prefix %q is not declared", prefix)
	}
	if len(r.attrs) > 0 {
		if err := r.keepAttributes(n); err != nil {
			return err
		}
	}
	if empty {
		r.bindings.undo(mark)
	} else {
		r.open, r.depth, r.marks = n, r.depth+1, append(r.marks, mark)
	}
	return nil
}

// attributes reads the rest of a start tag into r.attrs.
func (r *reader) attributes() (empty bool, err error) {
	r.attrs = r.attrs[:0]
	for {
		spaced := r.skipSpace()
		switch {
		case r.skip(">"):
			return false, nil
		case r.skip("/>"):
			return true, nil
		case !spaced && r.at < len(r.text):
			return false, r.fail(r.at, `expected a space, ">" or "/>"`)
		}
		if err := r.attribute(); err != nil {
			return false, err
		}
	}
}

var attributeSpaces = strings.NewReplacer("\n", " ", "\t", " ")

func (r *reader) attribute() error {
	start := r.at
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	r.skipSpace()
	assigned := r.skip("=")
	r.skipSpace()
	if !assigned || !r.skip(`"`) && !r.skip(`'`) {
		return r.fail(r.at, "the attribute %s needs a value in straight quotes", local)
	}
	valueStart := r.at
	raw, err := r.until(r.text[r.at-1:r.at], "an attribute value")
	if err != nil {
		return err
	}
	if at := strings.IndexByte(raw, '<'); at >= 0 {
		return r.fail(valueStart+at, `"<" in an attribute value: write &lt;`)
	}
	value, err := r.unescape(attributeSpaces.Replace(raw), valueStart)
	if err != nil {
		return err
	}
	a := Attr{Name: xml.Name{Space: prefix, Local: local}, Value: value}
	if declared, is := Declares(a); is {
		if declared == "xmlns" || declared != "" && value == "" || (declared == "xml") != (value == NamespaceXML) {
			return r.fail(start, "the prefix %q cannot be bound to %q", declared, value)
		}
		a = declaration(declared, value)
		r.bindings.bind(declared, value)
	}
	r.attrs = append(r.attrs, a)
	return r.limits.Meter.Spend(attrSize)
}

// keepAttributes resolves r.attrs and gives them to n.
func (r *reader) keepAttributes(n *Node) error {
	var seen map[Name]bool
	if len(r.attrs) > fewAttributes {
		seen = make(map[Name]bool, len(r.attrs))
	}
	for i := range r.attrs {
		a := &r.attrs[i]
		if prefix := a.Name.Space; prefix != "" && prefix != "xmlns" {
			var bound bool
			if a.NamespaceURI, bound = r.bindings.lookup(prefix); !bound {
				return r.fail(Order(n), "the prefix %q is not declared", prefix)
			}
		}
		var repeated bool
		if key := attrKey(*a); seen != nil {
			repeated, seen[key] = seen[key], true
		} else {
			repeated = findAttr(r.attrs[:i], key) >= 0
		}
		if repeated {
			return r.fail(Order(n), "the attribute %s is given twice", AttrName(*a))
		}
	}
	count := len(r.attrs)
	if len(r.attrSlab) < count {
		r.attrSlab = make([]Attr, max(count, min(len(r.rest())/64, maxSlab/4)))
	}
	n.Attr, r.attrSlab = r.attrSlab[:count:count], r.attrSlab[count:]
	copy(n.Attr, r.attrs)
	return nil
}

// fewAttributes is how many attributes are searched faster in turn than by a map.
const fewAttributes = 16

// attrKey is what two attributes of one element may not share.
func attrKey(a Attr) Name { return Name{Local: a.Name.Local, Namespace: a.NamespaceURI} }

func findAttr(attrs []Attr, key Name) int {
	for i := range attrs {
		if attrKey(attrs[i]) == key {
			return i
		}
	}
	return -1
}

func (r *reader) endTag() error {
	start := r.at
	r.at += len("</")
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	if prefix != r.open.Prefix || local != r.open.Data {
		return r.fail(start, "</%s> closes <%s> of line %d",
			Name{Prefix: prefix, Local: local}, NameOf(r.open), positionAt(r.text, Order(r.open)).Line)
	}
	if r.skipSpace(); !r.skip(">") {
		return r.fail(r.at, `expected ">"`)
	}
	r.depth--
	r.bindings.undo(r.marks[r.depth])
	r.open, r.marks = r.open.Parent, r.marks[:r.depth]
	return nil
}
