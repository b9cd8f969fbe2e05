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

// name reads "local" or "prefix:local".
func (r *reader) name() (prefix, local string, err error) {
	local = r.word()
	if local != "" && r.peek(0) == ':' {
		r.at++
		prefix = local
		local = r.word()
	}
	switch {
	case r.at == len(r.text):
		err = r.fail(r.at, "the document ends inside a tag")
	case local == "":
		err = r.fail(r.at, "expected a name")
	}
	return prefix, local, err
}

// startTag reads a start tag, and opens its element unless the tag ends with "/>".
func (r *reader) startTag() error {
	start := r.at
	r.at++
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	if r.depth == r.limits.Depth {
		return r.tooDeep(start)
	}
	n, err := r.add(xmlquery.ElementNode, local, start)
	if err != nil {
		return err
	}

	// Prefixes are resolved only after the whole tag, which may declare them, is read.
	mark := r.bindings.Mark()
	empty, err := r.attributes()
	if err != nil {
		return err
	}
	namespace, bound := r.bindings.Lookup(prefix)
	if !bound {
		return r.fail(start, "the prefix %q is not declared", prefix)
	}
	if namespace != "" {
		n.Prefix = prefix
		n.NamespaceURI = namespace
	}
	if len(r.attrs) > 0 {
		if err := r.keepAttributes(n); err != nil {
			return err
		}
	}

	if empty {
		r.close(n, mark)
		return nil
	}
	r.enter(n, mark)
	return nil
}

// enter makes n the open element. The mark is that of the bindings from before it.
func (r *reader) enter(n *Node, mark int) {
	r.open = n
	r.depth++
	r.marks = append(r.marks, mark)
}

// close ends an element, and goes back to the bindings from before it.
func (r *reader) close(n *Node, mark int) {
	r.bindings.Undo(mark)
	if r.skimmer != nil {
		r.skimmer.closed(r, n)
	}
}

func (r *reader) tooDeep(at int) error {
	return &SyntaxError{
		Position: PositionAt(r.text, at),
		Message:  fmt.Sprintf("elements nest past the depth limit of %d", r.limits.Depth),
		TooDeep:  true,
	}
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
		// The writer puts one space before each attribute, and none after the last.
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

// attribute reads one attribute into r.attrs, and binds its prefix if it is a declaration.
func (r *reader) attribute() error {
	start := r.at
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	if !r.skip(`="`) {
		r.respelled = start
		if !r.skipToValue() {
			return r.fail(r.at, "the attribute %s needs a value in straight quotes", local)
		}
	}
	value, err := r.value()
	if err != nil {
		return err
	}

	a := Attr{Name: xml.Name{Space: prefix, Local: local}, Value: value}
	if declared, is := Declares(a); is {
		if !mayBind(declared, value) {
			return r.fail(start, "the prefix %q cannot be bound to %q", declared, value)
		}
		a = declaration(declared, value)
		r.respelled = start
		r.bindings.Bind(declared, value)
	}
	r.attrs = append(r.attrs, a)
	if len(r.attrs) > max(fewAttributes, r.mostAttrs) {
		r.mostAttrs = len(r.attrs)
		return r.limits.Meter.Spend(attrSize) // a tag can be most of a document
	}
	return nil
}

// skipToValue reads "=" and an opening quote of either kind, with any white space.
func (r *reader) skipToValue() bool {
	r.skipSpace()
	assigned := r.skip("=")
	r.skipSpace()
	return assigned && (r.skip(`"`) || r.skip(`'`))
}

// mayBind reports whether Namespaces in XML 1.0 allows a declaration.
func mayBind(prefix, namespace string) bool {
	switch {
	case prefix == "xmlns":
		return false
	case prefix != "" && namespace == "": // only the default namespace can be undeclared
		return false
	}
	return (prefix == "xml") == (namespace == NamespaceXML)
}

// attributeSpaces normalises the white space in an attribute's value, as XML requires.
var attributeSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// value reads an attribute's value, from after its opening quote.
func (r *reader) value() (string, error) {
	start := r.at
	quote := r.text[start-1 : start]
	// Most values need no change, and can be slices of the source.
	end := start + spanOf(r.rest(), inValue)
	if end < len(r.text) && r.text[end] == quote[0] {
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

// keepAttributes resolves r.attrs and gives n a copy of them.
func (r *reader) keepAttributes(n *Node) error {
	var seen map[Name]bool
	if len(r.attrs) > fewAttributes {
		seen = make(map[Name]bool, len(r.attrs))
	}
	for i := range r.attrs {
		a := &r.attrs[i]
		if prefix := a.Name.Space; prefix != "" && prefix != "xmlns" {
			namespace, bound := r.bindings.Lookup(prefix)
			if !bound {
				return r.fail(Order(n), "the prefix %q is not declared", prefix)
			}
			a.NamespaceURI = namespace
		}
		var repeated bool
		key := attrKey(*a)
		if seen != nil {
			repeated = seen[key]
			seen[key] = true
		} else {
			repeated = findAttr(r.attrs[:i], key) >= 0
		}
		if repeated {
			return r.fail(Order(n), "the attribute %s is given twice", AttrName(*a))
		}
	}

	if r.skimmer != nil {
		return r.skimmer.keepAttributes(n, r.attrs, r.limits.Meter)
	}
	count := len(r.attrs)
	if len(r.attrSlab) < count {
		r.attrSlab = r.limits.Pool.takeAttrs(count, len(r.rest())/64)
		if err := r.limits.Meter.Spend(len(r.attrSlab) * attrSize); err != nil {
			return err
		}
	}
	n.Attr = r.attrSlab[:count:count]
	r.attrSlab = r.attrSlab[count:]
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

// endTag closes the open element, and records whether its content is plain.
func (r *reader) endTag() error {
	start := r.at
	n := r.open
	if n.FirstChild == nil {
		r.respelled = start // the writer spells <a></a> as <a/>
	} else if content := Order(n.FirstChild); r.respelled < content && start-content <= maxPlain {
		n.LineNumber |= start - content
	}

	// Comparing with the name that must come is quicker than reading a name.
	r.at += len("</")
	prefixMatches := n.Prefix == "" || r.skip(n.Prefix) && r.skip(":")
	if !prefixMatches || !r.skip(n.Data) || !r.skipByte('>') {
		if err := r.unusualEndTag(start); err != nil {
			return err
		}
	}

	r.depth--
	r.open = n.Parent
	r.close(n, r.marks[r.depth])
	r.marks = r.marks[:r.depth]
	return nil
}

// unusualEndTag reads again, from its start, an end tag that has white space in it, or is wrong.
func (r *reader) unusualEndTag(start int) error {
	r.at = start + len("</")
	r.respelled = start
	prefix, local, err := r.name()
	if err != nil {
		return err
	}
	if prefix != r.open.Prefix || local != r.open.Data {
		return r.fail(start, "</%s> closes <%s> of line %d",
			Name{Prefix: prefix, Local: local}, NameOf(r.open), PositionAt(r.text, Order(r.open)).Line)
	}
	r.skipSpace()
	if !r.skip(">") {
		return r.fail(r.at, `expected ">"`)
	}
	return nil
}
