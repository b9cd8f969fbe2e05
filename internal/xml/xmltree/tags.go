package xmltree

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/antchfx/xmlquery"
)

// word reads a name that has no colon.
func (r *reader) word() string {
	rest := r.rest()
	length := NameLength(rest)
	r.at += length
	return rest[:length]
}

func (r *reader) name() (prefix, local string, err error) {
	if local = r.word(); local != "" && r.peek(0) == ':' {
		r.at++
		prefix, local = local, r.word()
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
		return &SyntaxError{positionAt(r.text, start), fmt.Sprintf("elements nest past the depth limit of %d", r.limits.Depth), true}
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
	if namespace, bound := r.bindings.lookup(prefix); !bound {
		return r.fail(start, "the prefix %q is not declared", prefix)
	} else if namespace != "" {
		n.Prefix, n.NamespaceURI = prefix, namespace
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
		switch {
		case r.skipByte('>'):
			return false, nil
		case r.skip("/>"):
			return true, nil
		}
		start := r.at
		if !r.skipSpace() && r.at < len(r.text) {
			return false, r.fail(r.at, `expected a space, ">" or "/>"`)
		}
		ends := r.peek(0) == '>' || r.peek(0) == '/' && r.peek(1) == '>'
		if ends || r.text[start:r.at] != " " {
			r.respelled = start
		}
		if ends {
			continue
		}
		if err := r.attribute(); err != nil {
			return false, err
		}
	}
}

func (r *reader) attribute() error {
	start := r.at
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	if !r.skip(`="`) {
		r.respelled = start
		r.skipSpace()
		assigned := r.skip("=")
		if r.skipSpace(); !assigned || !r.skip(`"`) && !r.skip(`'`) {
			return r.fail(r.at, "the attribute %s needs a value in straight quotes", local)
		}
	}
	value, err := r.value()
	if err != nil {
		return err
	}
	a := Attr{Name: xml.Name{Space: prefix, Local: local}, Value: value}
	if declared, is := Declares(a); is {
		if declared == "xmlns" || declared != "" && value == "" || (declared == "xml") != (value == NamespaceXML) {
			return r.fail(start, "the prefix %q cannot be bound to %q", declared, value)
		}
		a, r.respelled = declaration(declared, value), start
		r.bindings.bind(declared, value)
	}
	if r.attrs = append(r.attrs, a); len(r.attrs) > fewAttributes {
		return r.limits.Meter.Spend(attrSize) // a tag can be most of a document
	}
	return nil
}

var attributeSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// value reads an attribute's value, from after its opening quote.
func (r *reader) value() (string, error) {
	start, quote := r.at, r.text[r.at-1:r.at]
	if end := start + spanOf(r.rest(), inValue); end < len(r.text) && r.text[end] == quote[0] {
		r.at = end + 1
		return r.text[start:end], nil
	}
	raw, err := r.until(quote, "an attribute value")
	if err != nil {
		return "", err
	}
	if at := strings.IndexByte(raw, '<'); at >= 0 {
		return "", r.fail(start+at, `"<" in an attribute value: write &lt;`)
	}
	if strings.ContainsAny(raw, ">\n\t") {
		r.respelled = start
	}
	return r.unescape(attributeSpaces.Replace(raw), start)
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
		r.attrSlab = r.limits.Pool.takeAttrs(count, len(r.rest())/64)
		if err := r.limits.Meter.Spend(len(r.attrSlab) * attrSize); err != nil {
			return err
		}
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
	start, n := r.at, r.open
	if n.FirstChild == nil {
		r.respelled = start
	} else if content := Order(n.FirstChild); r.respelled < content && start-content <= maxPlain {
		n.LineNumber |= start - content
	}
	r.at += len("</")
	if n.Prefix != "" && (!r.skip(n.Prefix) || !r.skip(":")) || !r.skip(n.Data) || !r.skipByte('>') {
		if err := r.unusualEndTag(start); err != nil {
			return err
		}
	}
	r.depth--
	r.bindings.undo(r.marks[r.depth])
	r.open, r.marks = n.Parent, r.marks[:r.depth]
	return nil
}

// unusualEndTag reads one that has white space in it, or is wrong.
func (r *reader) unusualEndTag(start int) error {
	r.at, r.respelled = start+len("</"), start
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
	return nil
}
