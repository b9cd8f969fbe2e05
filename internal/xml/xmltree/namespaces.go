package xmltree

import (
	"encoding/xml"
	"iter"
	"strings"
)

// IsDeclaration reports whether an attribute is one that a document could use to declare a prefix.
func IsDeclaration(a Attr) (prefix string, is bool) {
	prefix, is = Declares(a)
	return prefix, is && prefix != notePrefix
}

// Declares returns the prefix that an attribute declares, "" for the default
// namespace, and whether it is a declaration at all.
func Declares(a Attr) (prefix string, is bool) {
	if a.Name.Space == "xmlns" {
		return a.Name.Local, true
	}
	return "", a.Name.Space == "" && a.Name.Local == "xmlns"
}

// declaration returns the attribute that binds prefix to namespace.
func declaration(prefix, namespace string) Attr {
	if prefix == "" {
		return Attr{Name: xml.Name{Local: "xmlns"}, Value: namespace}
	}
	return Attr{Name: xml.Name{Space: "xmlns", Local: prefix}, Value: namespace, NamespaceURI: "xmlns"}
}

// inherited returns the declarations that an element must take along when it
// leaves its ancestors: the default namespace, and each of their prefixes that
// it mentions anywhere, since a value such as xsi:type="xsd:int" needs its
// prefix too. Taking all of them would cost declarations times elements.
func (s *Scopes) inherited(n *Node) []binding {
	outer := s.At(n.Parent)
	if n.Prefix == "" && (outer == nil || !outer.prefixed) {
		return nil
	}
	if !isFolded(n) {
		return s.mentioned(n, outer)
	}
	needed, isKnown := s.ofFolded[n]
	if !isKnown {
		needed = s.mentioned(n, outer)
		if s.ofFolded == nil {
			s.ofFolded = map[*Node][]binding{}
		}
		s.ofFolded[n] = needed
	}
	return needed
}

// mentioned returns the bindings of outer that n relies on.
func (s *Scopes) mentioned(n *Node, outer *Scope) []binding {
	// settled are the prefixes that need no declaration, or have been given one.
	settled := map[string]bool{"xml": true, n.Prefix: true}
	for _, a := range n.Attr {
		if prefix, is := Declares(a); is {
			settled[prefix] = true
		}
	}
	var needed []binding
	if !settled[""] {
		needed = append(needed, binding{namespace: outer.Lookup("")})
	}
	s.mentions(n, func(prefix string) {
		namespace := outer.Lookup(prefix)
		if prefix != "" && namespace != "" && !settled[prefix] {
			settled[prefix] = true
			needed = append(needed, binding{prefix: prefix, namespace: namespace})
		}
	})
	return needed
}

// mentions reports every word under n that could be a prefix.
func (s *Scopes) mentions(n *Node, report func(prefix string)) {
	if isFold(n) {
		s.mentionsInFold(n, report)
	}
	if IsText(n) {
		for prefix := range prefixesIn(n.Data) {
			report(prefix)
		}
	}
	if !IsElement(n) {
		return
	}
	report(n.Prefix)
	for _, a := range n.Attr {
		if _, is := Declares(a); is {
			continue
		}
		report(a.Name.Space)
		// Any word counts here: some attributes list bare prefixes.
		for word := range strings.FieldsFuncSeq(a.Value, endsName) {
			report(word)
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		s.mentions(child, report)
	}
}

func (s *Scopes) mentionsInFold(fold *Node, report func(prefix string)) {
	for n := range s.unfoldBriefly(fold) {
		s.mentions(n, report)
	}
}

// prefixesIn yields each name in text that a colon follows.
func prefixesIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			before, after, found := strings.Cut(text, ":")
			if !found {
				return
			}
			head := strings.TrimRightFunc(before, func(r rune) bool { return !endsName(r) })
			if word := before[len(head):]; word != "" && !yield(word) {
				return
			}
			text = after
		}
	}
}

func endsName(r rune) bool { return !IsNameRune(r, false) }
